package io.penstock.broker.coordinator;

import io.penstock.broker.partition.DataAgent;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.Verification;
import io.penstock.broker.thread.Runner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.utils.internals.LogContext;
import org.apache.kafka.coordinator.common.runtime.CoordinatorEvent;
import org.apache.kafka.coordinator.common.runtime.CoordinatorEventProcessor;
import org.apache.kafka.coordinator.common.runtime.CoordinatorLoader;
import org.apache.kafka.coordinator.common.runtime.CoordinatorPlayback;
import org.apache.kafka.coordinator.common.runtime.CoordinatorResult;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRuntime;
import org.apache.kafka.coordinator.common.runtime.CoordinatorShard;
import org.apache.kafka.coordinator.common.runtime.PartitionWriter;
import org.apache.kafka.server.util.timer.SystemTimer;
import org.apache.kafka.server.util.timer.SystemTimerReaper;
import org.apache.kafka.server.util.timer.Timer;
import org.apache.kafka.server.util.timer.TimerTask;
import org.apache.kafka.storage.internals.log.LogConfig;
import org.apache.kafka.storage.internals.log.VerificationGuard;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Kafka's runtime, and the terms whose logs it loads and writes. On the coordinator's thread,
 * unless a method says otherwise.
 *
 * <p>The runtime takes the end of any load for the end of the partition's latest. Here loads run on
 * the same thread as elections, so one that was overtaken never ends.
 */
final class Shards<S extends CoordinatorShard<U>, U> {
  private static final Logger LOG = LoggerFactory.getLogger(Shards.class);
  private static final int MIN_RETRY_MS = 2;
  private static final int MAX_RETRY_MS = 250;
  private static final int UNREADABLE_RETRY_MS = 30_000;
  private static final int CACHED_BUFFER_BYTES = 1 << 20;

  final CoordinatorRuntime<S, U> runtime;
  private final Machine<S, U> machine;
  private final TaskLoop loop;
  private final int writeTimeoutMs;
  private final Runnable onLoaded;
  private final Consumer<Throwable> logFailure;
  private final Timer timer;

  /** The terms that this broker is in. Concurrent, because callers look for their agents. */
  private final Map<TopicPartition, TermLog> elected = new ConcurrentHashMap<>();

  /** The term that each shard was loaded from. Its writes go there, even if a later has begun. */
  private final Map<TopicPartition, TermLog> loadedFrom = new HashMap<>();

  private final Map<TopicPartition, TermLog.Load<U>> loads = new HashMap<>();

  /** Concurrent, because agents look for whom to tell of a watermark. */
  private final Map<TopicPartition, Serving> serving = new ConcurrentHashMap<>();

  private record Serving(TermLog term, PartitionWriter.Listener listener) {}

  Shards(String name, Machine<S, U> machine, TaskLoop loop, int timeoutMs, Runnable onLoaded) {
    this.machine = machine;
    this.loop = loop;
    this.writeTimeoutMs = timeoutMs;
    this.onLoaded = onLoaded;
    logFailure = MachineHost.logUnlessStopped(name);
    timer = new SystemTimerReaper(name + "-clock", new SystemTimer(name));
    runtime =
        new CoordinatorRuntime.Builder<S, U>()
            .withLogPrefix(name)
            .withLogContext(new LogContext("[" + name + "] "))
            .withEventProcessor(new Events())
            .withPartitionWriter(new Writer())
            .withLoader(new Loader())
            .withCoordinatorShardBuilderSupplier(machine::newShard)
            .withSerializer(machine.serializer())
            .withTimer(timer)
            .withWriteTimeout(Duration.ofMillis(timeoutMs))
            .withCoordinatorRuntimeMetrics(new NoMetrics())
            .withCoordinatorMetrics(machine.metrics())
            .withExecutorService(
                Executors.newSingleThreadExecutor(
                    Thread.ofPlatform().name(name + "-background").daemon().factory()))
            .withCachedBufferMaxBytesSupplier(() -> CACHED_BUFFER_BYTES)
            .build();
    machine.onStart(runtime, timer);
  }

  void onElected(Partition partition, int leaderEpoch) {
    TopicPartition id = partition.topicPartition();
    onResigned(partition);
    elected.put(id, new TermLog(partition, leaderEpoch));
    machine.onElected(id, leaderEpoch);
    runtime.scheduleLoadOperation(id, leaderEpoch);
  }

  void onResigned(Partition partition) {
    TopicPartition id = partition.topicPartition();
    if (elected.remove(id) != null) {
      if (loads.remove(id) != null) {
        machine.onUnloaded(id);
      }
      machine.onResigned(id);
      runtime.scheduleUnloadOperation(id, OptionalInt.empty());
    }
  }

  /** Any thread. A later term's watermark may cover other records at the same offsets. */
  void onWatermark(Partition partition, int leaderEpoch, long offset) {
    Serving shard = serving.get(partition.topicPartition());
    if (shard != null
        && shard.term().partition.equals(partition)
        && shard.term().leaderEpoch == leaderEpoch) {
      shard.listener().onHighWatermarkUpdated(partition.topicPartition(), offset);
    }
  }

  /**
   * Any thread: the agent that should run a task for the partition, if any should. What the
   * coordinator's own thread schedules stays there, since it may be part of a load or a scan.
   */
  @Nullable DataAgent agentFor(TopicPartition id) {
    TermLog term = machine.runsOnAgents() && !loop.inOwnThread() ? elected.get(id) : null;
    return term == null ? null : term.partition.agent();
  }

  boolean isLoaded(TopicPartition id) {
    Serving shard = serving.get(id);
    return shard != null && shard.term().equals(elected.get(id));
  }

  /** Runs work on the coordinator's thread after a delay. */
  void after(long delayMs, Runnable work) {
    timer.add(
        new TimerTask(delayMs) {
          @Override
          public void run() {
            loop.addLast(work, logFailure);
          }
        });
  }

  /** Completes once all that was asked so far is stored, or has failed. */
  CompletableFuture<?> settle() {
    List<CompletableFuture<?>> writes =
        new ArrayList<>(
            runtime.scheduleWriteAllOperation("settle", _ -> new CoordinatorResult<>(List.of())));
    return CompletableFuture.allOf(writes.toArray(CompletableFuture<?>[]::new));
  }

  /** On another thread, once the coordinator's has stopped. */
  void close() {
    try {
      runtime.close();
    } catch (Exception e) {
      logFailure.accept(e);
    }
    machine.onStop();
  }

  private TermLog termOf(TopicPartition id) {
    TermLog term = loadedFrom.get(id);
    if (term == null) {
      throw Errors.NOT_LEADER_OR_FOLLOWER.exception();
    }
    return term;
  }

  private final class Events implements CoordinatorEventProcessor {
    @Override
    public void enqueueLast(CoordinatorEvent event) {
      loop.addLast(agentFor(event.key()), event::run, event::complete);
    }

    @Override
    public void enqueueFirst(CoordinatorEvent event) {
      loop.addFirst(agentFor(event.key()), event::run, event::complete);
    }

    @Override
    public void close() {}
  }

  private final class Loader implements CoordinatorLoader<U> {
    @Override
    public CompletableFuture<LoadSummary> load(TopicPartition id, CoordinatorPlayback<U> state) {
      CompletableFuture<LoadSummary> done = new CompletableFuture<>();
      TermLog term = elected.get(id);
      if (term != null) {
        TermLog.Load<U> load = term.new Load<>(machine, state);
        loads.put(id, load);
        loop.addLast(() -> advance(term, load, done, MIN_RETRY_MS), logFailure);
      }
      return done;
    }

    private void advance(
        TermLog term, TermLog.Load<U> load, CompletableFuture<LoadSummary> done, int retryMs) {
      TopicPartition id = term.partition.topicPartition();
      if (!load.equals(loads.get(id))) {
        return;
      }
      var progress =
          Runner.<TermLog.@Nullable Progress>attemptGet(
              load::advance, cause -> onUnreadable(term, cause));
      if (progress == TermLog.Progress.MORE) {
        loop.addLast(() -> advance(term, load, done, MIN_RETRY_MS), logFailure);
      } else if (progress == TermLog.Progress.WAITING) {
        after(retryMs, () -> advance(term, load, done, Math.min(2 * retryMs, MAX_RETRY_MS)));
      } else if (progress == TermLog.Progress.DONE) {
        loads.remove(id);
        loadedFrom.put(id, term);
        done.complete(null);
      }
    }

    /** Serving what could be read would silently take back what clients were told is stored. */
    private TermLog.@Nullable Progress onUnreadable(TermLog term, Throwable cause) {
      LOG.error("Could not load {}, so it coordinates nothing for now", term.partition, cause);
      after(
          UNREADABLE_RETRY_MS,
          () -> {
            if (term.equals(elected.get(term.partition.topicPartition()))) {
              onElected(term.partition, term.leaderEpoch);
            }
          });
      return null;
    }

    @Override
    public void close() {}
  }

  private final class Writer implements PartitionWriter {
    private static final int EPOCH_BUMP_VERSION = 2;

    // Of TxnOffsetCommit, the only request that a coordinator writes in a client's transaction.
    private static final int ABORTABLE_VERSION = 4;
    private static final int ADDS_PARTITION_VERSION = 5;

    /** Weak, because the runtime drops the guard of a request that it refuses. */
    private final Map<VerificationGuard, Verification> verifications =
        Collections.synchronizedMap(new WeakHashMap<>());

    /** Making one parses every topic setting that Kafka has. */
    private @Nullable LogConfig config;

    @Override
    public void registerListener(TopicPartition id, Listener listener) {
      serving.put(id, new Serving(termOf(id), listener));
      machine.onLoaded(id);
      loop.addLast(onLoaded, logFailure);
    }

    @Override
    public void deregisterListener(TopicPartition id, Listener listener) {
      serving.remove(id);
      loadedFrom.remove(id);
      machine.onUnloaded(id);
    }

    @Override
    public LogConfig config(TopicPartition id) {
      int maxBytes = termOf(id).partition.maxBatchBytes();
      if (config == null || config.maxMessageSize() != maxBytes) {
        config = new LogConfig(Map.of(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, maxBytes));
      }
      return config;
    }

    @Override
    public long append(
        TopicPartition id, VerificationGuard guard, MemoryRecords batch, short transactionVersion) {
      TermLog term = termOf(id);
      Verification verification = verifications.remove(guard);
      boolean isMarker = batch.firstBatch().isControlBatch();
      return term.append(
          batch.buffer(),
          writeTimeoutMs,
          produce -> {
            if (isMarker) {
              term.partition.appendMarker(produce, transactionVersion >= EPOCH_BUMP_VERSION);
            } else if (verification != null) {
              term.partition.produce(produce, verification);
            } else {
              term.partition.produce(produce);
            }
          });
    }

    @Override
    public CompletableFuture<VerificationGuard> maybeStartTransactionVerification(
        TopicPartition id, String transactionalId, long producerId, short epoch, int apiVersion) {
      return termOf(id)
          .partition
          .verifyTransaction(
              transactionalId, producerId, epoch, apiVersion >= ADDS_PARTITION_VERSION)
          .handle(
              (verification, failure) -> {
                if (failure != null) {
                  throw asProducerKnowsIt(Errors.forException(failure), apiVersion).exception();
                }
                VerificationGuard guard = new VerificationGuard();
                verifications.put(guard, verification);
                return guard;
              });
    }

    private static Errors asProducerKnowsIt(Errors error, int apiVersion) {
      return switch (error) {
        case PRODUCER_FENCED -> Errors.INVALID_PRODUCER_EPOCH;
        case TRANSACTION_ABORTABLE ->
            apiVersion < ABORTABLE_VERSION ? Errors.INVALID_TXN_STATE : error;
        // It is the transaction's coordinator that is away, so there is nobody new to look for.
        case NOT_COORDINATOR, COORDINATOR_NOT_AVAILABLE, CONCURRENT_TRANSACTIONS ->
            Errors.COORDINATOR_LOAD_IN_PROGRESS;
        default -> error;
      };
    }

    @Override
    public CompletableFuture<Void> deleteRecords(TopicPartition id, long beforeOffset) {
      return termOf(id).partition.deleteRecords(beforeOffset).thenAccept(_ -> {});
    }
  }
}
