package io.penstock.client.produce;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.penstock.client.cluster.Metadata;
import io.penstock.client.transaction.Transactor;
import io.penstock.client.write.CompressionQueue;
import io.penstock.client.write.WriteEngine;
import io.penstock.client.write.WriteSettings;
import io.penstock.link.Parker;
import io.penstock.link.network.Daemons;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Shares a write engine among the application's threads and one background thread.
 *
 * <p>A record that fits its partition's open batch needs only that batch's lock. For the rest,
 * whoever holds the dispatcher's lock does the work: a sender puts a ready batch on the link
 * itself, and a thread that waits for an answer polls for it briefly. The background thread covers
 * the rest: linger, retries and callbacks. Its {@link SleepPlan} says when.
 */
public final class Dispatcher {
  private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

  /** A sender that begins a batch services the engine if none has for this long. */
  private static final long SERVICE_NS = MICROSECONDS.toNanos(50);

  final MemoryWaits memoryWaits;

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition progress = lock.newCondition();
  private final Parker parker = new Parker();
  private final AtomicInteger sleepers = new AtomicInteger();
  private final WriteEngine engine;
  private final WriteSettings settings;
  private final @Nullable Transactor transactor;
  private final ActiveTopics topics;
  private final SleepPlan plan;
  private final Thread thread;

  private final Receipts receipts = new Receipts();
  private long servicedNs = System.nanoTime();
  private boolean wakeWanted;
  private volatile boolean closing;
  private boolean aborting;

  /** {@code engines} makes the engine, given its wake-up. */
  public Dispatcher(
      Function<Runnable, WriteEngine> engines, Metadata metadata, ProducerConfig config) {
    this.engine = engines.apply(parker);
    this.settings = engine.settings();
    this.transactor = engine.transactor();
    this.memoryWaits = new MemoryWaits(engine.counts().sampling);
    this.plan = new SleepPlan(engine);
    this.topics = new ActiveTopics(engine, metadata, config);
    String name = "penstock-producer | " + config.getString("client.id");
    this.thread = Daemons.unstarted(name, this::run);
  }

  public void start() {
    thread.start();
  }

  /** Keeps a topic's metadata current until it has been unused for {@code metadata.max.idle.ms}. */
  public void watch(String topic) {
    if (!topics.isWatched(topic)) {
      locked(() -> topics.watch(topic));
    }
  }

  /** Applies a function to the engine under the lock. */
  public <R extends @Nullable Object> R read(Function<WriteEngine, R> reader) {
    lock.lock();
    try {
      return reader.apply(engine);
    } finally {
      lock.unlock();
    }
  }

  void locked(Runnable action) {
    lock.lock();
    try {
      action.run();
    } finally {
      lock.unlock();
    }
  }

  /** As {@link #read}, and then sends what the function has made due. */
  <R> R start(Function<WriteEngine, R> action) {
    return read(
        unused -> {
          R result = action.apply(engine);
          service(System.nanoTime());
          return result;
        });
  }

  /** The batches that are unanswered, or whose callbacks have yet to run. Under the lock. */
  List<Receipt> unfinished() {
    return receipts.unfinished();
  }

  void wake() {
    parker.run();
  }

  /** Adds a record to a batch, waiting up to {@code maxWaitNs} for memory. */
  public Future<RecordMetadata> append(Outgoing record, long maxWaitNs) {
    // A record that races a commit may still join an open batch. The commit then waits for it.
    boolean refused = transactor != null && !transactor.isOpen();
    TopicLanes topic = refused ? null : topics.find(record.topic());
    Slot slot = topic == null ? null : topic.find(record);
    RecordFuture future = slot == null ? null : slot.append(record);
    if (slot == null || future == null) {
      return appendUnderLock(record, maxWaitNs);
    } else if (settings.lingerNs() == 0 && lock.tryLock()) {
      // The batch was open only because it had to wait, and there may be room for it by now.
      try {
        pump(slot, System.nanoTime());
      } finally {
        unlockAfterSending();
      }
    }
    return future;
  }

  private Future<RecordMetadata> appendUnderLock(Outgoing record, long maxWaitNs) {
    lock.lock();
    try {
      Future<RecordMetadata> future = tryAppend(record);
      return future != null ? future : memoryWaits.count(() -> appendOnceFree(record, maxWaitNs));
    } finally {
      unlockAfterSending();
    }
  }

  /** Null if there is no memory for another batch. */
  private @Nullable RecordFuture tryAppend(Outgoing record) {
    if (closing) {
      throw new KafkaException("Producer closed while send in progress");
    }
    int sizeBytes = settings.checkedSize(record.keyBytes(), record.valueBytes(), record.headers());
    if (transactor != null) {
      transactor.checkOpen();
    }
    TopicLanes topic = topics.get(record.topic());
    long nowNs = System.nanoTime();
    Slot slot = topic.slotFor(record);
    // Each round enlarges or seals a batch, and no other thread can begin one meanwhile.
    for (; slot.lane.hasOpenBatch(); slot = topic.slotFor(record)) {
      RecordFuture future = slot.append(record);
      if (future != null) {
        return onAppended(slot, future, nowNs);
      } else if (!slot.lane.open().grow()) {
        servicedNs = nowNs;
        slot.lane.sealAndSend(nowNs);
      }
    }
    RecordFuture future =
        receipts.hasTooManyCallbacks() && !isInCallback()
            ? null
            : slot.begin(record, sizeBytes, this, nowNs);
    if (future == null) {
      replan(nowNs);
      return null;
    }
    receipts.add(future.receipt());
    plan.onBatchBegun();
    return onAppended(slot, future, nowNs);
  }

  private RecordFuture onAppended(Slot slot, RecordFuture future, long nowNs) {
    if (settings.lingerNs() == 0 || nowNs - servicedNs >= SERVICE_NS) {
      pump(slot, nowNs);
    } else {
      replan(nowNs);
    }
    return future;
  }

  private void pump(Slot slot, long nowNs) {
    servicedNs = nowNs;
    engine.pump(slot.lane, nowNs);
    replan(nowNs);
  }

  /** Has the background thread woken if its plan does not cover what a sender has done. */
  private void replan(long nowNs) {
    wakeWanted |= plan.isOutdated(nowNs);
  }

  private void unlockAfterSending() {
    boolean wake;
    try {
      compress();
    } finally {
      wake = wakeWanted;
      wakeWanted = false;
      lock.unlock();
    }
    if (wake) {
      parker.run(); // Last, so that the batch is on its way before this system call.
    }
  }

  private int service(long nowNs) {
    int answers = engine.service(nowNs);
    compress();
    return answers;
  }

  /** Compresses the batches that are sealed so far, and lets go of the lock while it does. */
  private void compress() {
    if (!engine.hasCompression()) {
      return;
    }
    CompressionQueue.Job job = engine.takeCompression();
    lock.unlock();
    try {
      job.run();
    } finally {
      lock.lock();
    }
    long nowNs = System.nanoTime();
    engine.onCompressed(job, nowNs);
    if (!isInCallback() && (!plan.isTicking() || engine.hasCompression())) {
      parker.run();
    }
  }

  private Future<RecordMetadata> appendOnceFree(Outgoing record, long maxWaitNs) {
    long startNs = System.nanoTime();
    long progressNs = startNs;
    while (true) {
      long nowNs = System.nanoTime();
      progressNs = service(nowNs) > 0 ? nowNs : progressNs;
      Future<RecordMetadata> future = tryAppend(record);
      long leftNs = maxWaitNs - (nowNs - startNs);
      if (future != null) {
        return future;
      } else if (leftNs <= 0) {
        throw new BufferExhaustedException(
            "Failed to allocate memory for a batch within max.block.ms (%d); buffer.memory is %d"
                .formatted(settings.maxBlockMs(), settings.bufferBytes()));
      } else if (nowNs - progressNs < Parker.SPIN_NS && engine.hasOneSidedLink()) {
        lock.unlock();
        Parker.yieldCore();
        lock.lock();
      } else {
        // A callback that sends has no background thread to wake it.
        sleepUntilProgress(isInCallback() ? Math.min(leftNs, SleepPlan.TICK_NS) : leftNs);
      }
    }
  }

  @SuppressWarnings("WaitNotInLoop") // The loop is the caller's.
  private void sleepUntilProgress(long timeoutNs) {
    sleepers.incrementAndGet();
    parker.run();
    try {
      var unused = progress.awaitNanos(timeoutNs);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    } finally {
      sleepers.decrementAndGet();
    }
  }

  /** Waits for an answer, and first polls for it. Returns false at the timeout. */
  boolean await(Awaited awaited, long timeoutNs) throws InterruptedException {
    long startNs = System.nanoTime();
    long waitedNs = 0;
    while (waitedNs < Math.min(timeoutNs, awaited.spinNs()) && pollFor(awaited)) {
      Parker.yieldCore();
      waitedNs = System.nanoTime() - startNs;
    }
    if (awaited.isDone()) {
      return true;
    }
    sleepers.incrementAndGet();
    parker.run();
    try {
      return awaited.sleepUntilDone(timeoutNs - waitedNs);
    } finally {
      sleepers.decrementAndGet();
    }
  }

  /** Returns whether it is worth polling again. */
  private boolean pollFor(Awaited awaited) {
    lock.lock();
    try {
      if (awaited.isDone() || !engine.hasOneSidedLink()) {
        return false;
      } else if (!awaited.isReported()) {
        service(System.nanoTime());
      }
      // Callbacks may be all that is left, or can run while a coordinator is asked.
      wakeWanted |= (awaited.isReported() || engine.isIdle()) && receipts.announceDue();
      return !awaited.isDone();
    } finally {
      unlockAfterSending();
    }
  }

  /** Sends every batch at once, and waits for those begun so far and for their callbacks. */
  public void flush() {
    if (isInCallback()) {
      throw new KafkaException("flush() inside a callback is not permitted: it would deadlock");
    }
    List<Receipt> awaited =
        start(
            unused -> {
              engine.flush(System.nanoTime());
              return unfinished();
            });
    try {
      for (Receipt receipt : awaited) {
        receipt.await(Long.MAX_VALUE);
      }
    } catch (InterruptedException e) {
      throw new InterruptException("Flush interrupted.", e);
    }
  }

  /** Runs under the lock, on whichever thread took the answer. */
  void onReported(Receipt receipt) {
    if (!receipts.onReported(receipt) && !plan.isTicking() && !isInCallback()) {
      parker.run();
    }
    progress.signalAll();
  }

  boolean isInCallback() {
    return thread.equals(Thread.currentThread());
  }

  private void run() {
    try {
      boolean open = true;
      while (open) {
        open = runOnce();
      }
    } catch (RuntimeException | Error e) {
      // Senders would otherwise wait for ever on futures that nobody completes.
      LOG.error("The producer's thread failed, so the producer is closing", e);
      requestClose(true);
      runOnce();
    }
  }

  /** Returns false once the producer is closed and every callback has run. */
  private boolean runOnce() {
    List<Receipt> ready;
    long sleepNs = 0;
    boolean ended;
    lock.lock();
    try {
      long nowNs = System.nanoTime();
      if (closing) {
        engine.flush(nowNs);
      }
      int answers = aborting ? 0 : service(nowNs);
      ended = aborting || (closing && engine.windDown(nowNs));
      if (ended) {
        engine.close();
      }
      if (answers > 0) {
        plan.onAnswers(nowNs);
        progress.signalAll();
      }
      ready = receipts.takeDue();
      if (ready.isEmpty() && !ended) {
        topics.retireIdle(nowNs);
        sleepNs = plan.renew(sleepers.get() > 0, nowNs);
      }
    } finally {
      lock.unlock();
    }
    if (!ready.isEmpty()) {
      runCallbacks(ready);
    } else if (!ended) {
      parker.park(sleepNs);
    }
    return !ended;
  }

  private void runCallbacks(List<Receipt> ready) {
    ready.forEach(Receipt::finish);
    Thread.interrupted(); // A callback's interrupt is not meant for this thread's next sleep.
    locked(
        () -> {
          receipts.onFinished(ready);
          progress.signalAll();
        });
  }

  public boolean isClosed() {
    return closing;
  }

  public void checkOpen() {
    if (closing) {
      throw new IllegalStateException("Cannot perform operation after producer has been closed");
    }
  }

  /**
   * Refuses new records, waits for the others until the timeout, and then fails them. From a
   * callback it cannot wait, and fails them at once.
   */
  public void close(Duration timeout) {
    requestClose(timeout.isZero() || isInCallback());
    if (isInCallback()) {
      return;
    }
    try {
      NANOSECONDS.timedJoin(thread, NANOSECONDS.convert(timeout));
      if (thread.isAlive()) {
        requestClose(true);
        thread.join();
      }
    } catch (InterruptedException e) {
      requestClose(true);
      throw new InterruptException(e);
    }
  }

  private void requestClose(boolean abort) {
    locked(
        () -> {
          closing = true;
          aborting |= abort;
          progress.signalAll();
        });
    parker.run();
  }
}
