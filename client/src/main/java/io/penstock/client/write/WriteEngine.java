package io.penstock.client.write;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Metadata;
import io.penstock.client.transaction.CoordinatorLine;
import io.penstock.client.transaction.Outbox;
import io.penstock.client.transaction.Transactor;
import io.penstock.link.Links;
import io.penstock.link.Route;
import io.penstock.link.Transport;
import io.penstock.link.WriteLink;
import io.penstock.link.network.Brokers;
import io.penstock.link.wire.SessionApis.ProducerId;
import io.penstock.link.wire.TransactionCalls;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Writes to any number of partitions. It has no thread: records are appended to a {@link Lane}, and
 * everything else happens in {@link #service}. One thread at a time may call it.
 *
 * <p>Its work follows what changed. A lane waits in a queue for the end of its linger, for its
 * back-off or for room on a link, and is not looked at meanwhile.
 */
public final class WriteEngine implements Outbox, AutoCloseable {
  /** How often the lanes that have batches to deliver are checked for overdue ones. */
  static final long REVIEW_NS = MILLISECONDS.toNanos(50);

  private final WriteSettings settings;
  private final Metadata metadata;
  private final Links links;
  private final Runnable wakeup;
  private final ProducerIdSource ids;
  private final @Nullable Transactor transactor;
  private final BatchPool pool;
  private final WriteCounts counts;
  private final Map<TopicPartition, Lane> lanes = new HashMap<>();
  private final List<Sink> sinks = new ArrayList<>();

  private final LaneQueue lingering = new LaneQueue();
  private final LaneQueue backingOff = new LaneQueue();
  private final CompressionQueue compression;

  /** The lanes that have had batches to deliver since the last review. */
  private final ArrayDeque<Lane> watched = new ArrayDeque<>();

  private volatile boolean reviewWanted;
  private long reviewAtNs;
  private @Nullable ClusterView followed;

  /** {@code wakeup} runs, on any thread, when metadata, a producer id or a link has arrived. */
  public WriteEngine(
      WriteSettings settings, Metadata metadata, Brokers brokers, Links links, Runnable wakeup) {
    this.settings = settings;
    this.metadata = metadata;
    this.links = links;
    this.wakeup = wakeup;
    Runnable onProducerId =
        () -> {
          reviewSoon();
          wakeup.run();
        };
    this.ids = new ProducerIdSource(metadata, brokers, settings.retryBackoffNs(), onProducerId);
    this.transactor =
        settings.transactionalId() == null
            ? null
            : new Transactor(
                settings.transactionalId(),
                settings.transactionTimeoutMs(),
                new CoordinatorLine(metadata, brokers, settings.retryBackoffNs(), wakeup),
                this);
    this.counts = new WriteCounts(links.sampling());
    this.compression = new CompressionQueue(settings);
    this.pool = new BatchPool(settings.batchBytes(), settings.bufferBytes());
    metadata.addListener(wakeup);
  }

  public WriteSettings settings() {
    return settings;
  }

  /** Null without a {@code transactional.id}. */
  public @Nullable Transactor transactor() {
    return transactor;
  }

  public WriteCounts counts() {
    return counts;
  }

  public long availableBytes() {
    return pool.availableBytes();
  }

  /** A partition's lane, made on first use. */
  public Lane lane(TopicPartition partition) {
    return lanes.computeIfAbsent(
        partition,
        unused -> {
          metadata.watch(partition.topic());
          pool.shareAmong(lanes.size() + 1);
          Sequencer sequencer =
              transactor == null
                  ? new IdempotentSequencer(ids, settings.idempotent())
                  : new TransactionalSequencer(transactor, partition);
          Lane lane = new Lane(this, settings, partition, sequencer);
          lane.follow(metadata.view());
          return lane;
        });
  }

  /** Forgets a partition whose lane is idle. */
  public void forget(TopicPartition partition) {
    Lane lane = lanes.remove(partition);
    if (lane != null) {
      lane.retire();
      pool.shareAmong(lanes.size());
      metadata.unwatch(partition.topic());
    }
  }

  /** Takes answers, sends, retries and expires, without waiting. Returns how many answers came. */
  public int service(long nowNs) {
    int answers = 0;
    for (int i = 0; i < sinks.size(); i++) {
      answers += sinks.get(i).poll(nowNs);
    }
    if (transactor != null) {
      transactor.advance(nowNs);
    }
    if (isReviewDue(nowNs)) {
      review(nowNs);
    }
    send(nowNs);
    for (int i = sinks.size() - 1; i >= 0; i--) {
      if (sinks.get(i).isUnused()) {
        sinks.remove(i).close();
      }
    }
    return answers;
  }

  /** Does {@link #service} in a hurry: sends first, and takes answers from one lane's broker. */
  public void pump(Lane lane, long nowNs) {
    Sink sink = lane.sink();
    if (sink == null || metadata.view() != followed) {
      service(nowNs);
      return;
    }
    send(nowNs);
    if (isReviewDue(nowNs)) {
      service(nowNs);
    } else {
      sink.poll(nowNs);
      sink.send(nowNs, compression);
    }
  }

  private void send(long nowNs) {
    Lane lane;
    while ((lane = lingering.pollDue(nowNs)) != null) {
      lane.onLingered(nowNs);
    }
    while ((lane = backingOff.pollDue(nowNs)) != null) {
      lane.schedule(nowNs);
    }
    for (int i = 0; i < sinks.size(); i++) {
      sinks.get(i).send(nowNs, compression);
    }
  }

  private boolean isReviewDue(long nowNs) {
    return reviewWanted
        || metadata.view() != followed
        || (!watched.isEmpty() && nowNs - reviewAtNs >= 0);
  }

  private void review(long nowNs) {
    reviewWanted = false;
    reviewAtNs = nowNs + REVIEW_NS;
    ClusterView view = metadata.view();
    if (view != followed) {
      followed = view;
      for (Lane lane : lanes.values()) {
        lane.follow(view);
      }
    }
    for (int left = watched.size(); left > 0; left--) {
      Lane lane = watched.remove();
      lane.listed = lane.review(view, nowNs);
      if (lane.listed) {
        watched.add(lane);
      }
    }
  }

  /** Lets every open batch leave without lingering, from the next {@link #service} on. */
  public void flush(long nowNs) {
    Lane lane;
    while ((lane = lingering.poll()) != null) {
      lane.onLingered(nowNs);
    }
  }

  /**
   * Whether sealed batches wait for {@link #takeCompression}. Any call that seals may leave some,
   * and they are not sent until the engine's owner has seen to them.
   */
  public boolean hasCompression() {
    return compression.hasJob();
  }

  /** The caller runs the job, during which others may use the engine, and then hands it back. */
  public CompressionQueue.Job takeCompression() {
    return requireNonNull(compression.take());
  }

  /** Takes back a job that has run, and sends its batches. */
  public void onCompressed(CompressionQueue.Job job, long nowNs) {
    for (PendingBatch batch : job.batches) {
      Lane lane = requireNonNull(batch.lane);
      lane.onCompressed(batch, job.failure);
      lane.schedule(nowNs);
    }
    compression.recycle(job);
    send(nowNs);
  }

  @Override
  public boolean isIdle() {
    return pool.isUnused();
  }

  /** Drains an engine that is about to be closed. Returns false until that would lose nothing. */
  public boolean windDown(long nowNs) {
    return isIdle() && (transactor == null || transactor.windDown(nowNs));
  }

  @Override
  public @Nullable CompletableFuture<ProducerId> endByRing(
      int coordinatorId, TransactionCalls transaction, boolean commit) {
    for (Sink sink : sinks) {
      if (sink.broker().id() == coordinatorId) {
        return sink.end(transaction, commit);
      }
    }
    return null;
  }

  @Override
  public void failUnsent(KafkaException cause) {
    lanes.values().forEach(lane -> lane.fail(batch -> !batch.stamped, cause));
  }

  @Override
  public void failAll(KafkaException cause) {
    lanes.values().forEach(lane -> lane.failAll(cause));
  }

  /** Whether batches wait for a broker to answer earlier ones. */
  public boolean hasBacklog() {
    return sinks.stream().anyMatch(Sink::hasBacklog);
  }

  /** How long until the next {@link #service} is due, if no link has news. */
  public long sleepNs(long nowNs) {
    if (reviewWanted || compression.hasJob()) {
      return 0;
    }
    long untilReviewNs = watched.isEmpty() ? Long.MAX_VALUE : reviewAtNs - nowNs;
    long untilDueNs = Math.min(lingering.untilDueNs(nowNs), backingOff.untilDueNs(nowNs));
    if (transactor != null) {
      untilDueNs = Math.min(untilDueNs, transactor.sleepNs(nowNs));
    }
    return Math.max(0, Math.min(untilReviewNs, untilDueNs));
  }

  /** Whether an answer may come within microseconds, and be seen without a system call. */
  public boolean hasOneSidedLink() {
    for (int i = 0; i < sinks.size(); i++) {
      WriteLink link = sinks.get(i).link();
      if (link != null && link.transport() != Transport.TCP) {
        return true;
      }
    }
    return false;
  }

  /** Has every link run the wake-up once it has news. False if the caller must not sleep. */
  public boolean armWakeup() {
    for (int i = 0; i < sinks.size(); i++) {
      if (!sinks.get(i).armWakeup(wakeup)) {
        return false;
      }
    }
    return true;
  }

  /** The transport to each broker that is connected, by broker id. */
  public Map<Integer, Transport> transports() {
    Map<Integer, Transport> transports = new TreeMap<>();
    for (Sink sink : sinks) {
      WriteLink link = sink.link();
      if (link != null) {
        transports.put(sink.broker().id(), link.transport());
      }
    }
    return transports;
  }

  Metadata metadata() {
    return metadata;
  }

  Sink sink(Node broker) {
    for (Sink sink : sinks) {
      if (sink.broker().equals(broker)) {
        return sink;
      }
    }
    Route<WriteLink> route = links.writeRoute(broker, wakeup);
    Sink sink = new Sink(broker, route, metadata, counts.oneSided, settings.requestTimeoutMs());
    sinks.add(sink);
    return sink;
  }

  BatchPool pool() {
    return pool;
  }

  LaneQueue lingering() {
    return lingering;
  }

  LaneQueue backingOff() {
    return backingOff;
  }

  void onSealed(Lane lane, PendingBatch batch, long nowNs) {
    compression.add(batch);
    watch(lane, nowNs);
  }

  void watch(Lane lane, long nowNs) {
    if (!lane.listed) {
      lane.listed = true;
      if (watched.isEmpty()) {
        reviewAtNs = nowNs + REVIEW_NS;
      }
      watched.add(lane);
    }
  }

  /** Has the next {@link #service} review the lanes. Safe from any thread. */
  @Override
  public void reviewSoon() {
    reviewWanted = true;
  }

  /** Fails whatever is still unanswered, and closes the links. */
  @Override
  public void close() {
    failAll(new KafkaException("The producer was closed before the broker answered"));
    if (transactor != null) {
      transactor.close();
    }
    watched.clear();
    sinks.forEach(Sink::close);
    sinks.clear();
    lanes.keySet().forEach(partition -> metadata.unwatch(partition.topic()));
    lanes.clear();
    metadata.removeListener(wakeup);
  }
}
