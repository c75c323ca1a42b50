package io.penstock.client.read;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Metadata;
import io.penstock.link.Links;
import io.penstock.link.PagedParker;
import io.penstock.link.Parker;
import io.penstock.link.ReadLink;
import io.penstock.link.Transport;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.counts.Traffic;
import io.penstock.link.network.Brokers;
import io.penstock.protocol.record.RecordCursor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads any number of partitions on the caller's thread. The caller loops: {@link #service}, {@link
 * PartitionCursor#poll} on each cursor that is ready, and {@link #await} if they gave nothing. Only
 * {@link #wakeup} is safe from another thread.
 */
public final class ReadEngine implements AutoCloseable {
  /**
   * The records that cursors may find ahead of their use. Each takes its share as it opens a feed.
   */
  private static final int RUN_RECORDS = 1 << 17;

  /** As many as stay in a core's own cache together with their batch. */
  private static final int MAX_RUN_RECORDS = 4096;

  private final Metadata metadata;
  private final Links links;
  private final Positions positions;
  private final ReplicaChoice.Surroundings surroundings;
  private final Traffic oneSided;
  private final PagedParker parker = new PagedParker();
  private final Pacer pacer;
  private final Agenda agenda = new Agenda(parker);
  private final HeaderKeys headerKeys = new HeaderKeys();
  private final Set<PartitionCursor> cursors = new LinkedHashSet<>();
  private final Map<Node, Source> sourcesByBroker = new HashMap<>();

  /** The same sources, in a form that can be walked without allocating. */
  private final List<Source> sources = new ArrayList<>();

  /** What all cursors together may keep between their turns, and again what paused ones may. */
  private final int maxKeptBytes;

  private @Nullable BatchCopies copies;
  private int shareBytes;
  private long pausedBytes;
  private boolean refusedBefore;
  private ClusterView view;
  private long nowNs = System.nanoTime();

  public ReadEngine(ClientSettings settings, Metadata metadata, Brokers brokers, Links links) {
    this.metadata = metadata;
    this.links = links;
    this.oneSided = new Traffic(links.sampling());
    this.maxKeptBytes = settings.fetchMaxBytes();
    this.positions = new Positions(brokers, settings.readCommitted());
    surroundings = ReplicaChoice.Surroundings.of(settings, links.neighbours());
    pacer = new Pacer(settings.spinNs());
    view = metadata.view();
    metadata.addListener(parker);
  }

  /** For a user that copies whatever it reads, and finishes each batch before it starts another. */
  public void preferHeap() {
    copies = new BatchCopies();
  }

  /** Adds a partition that has no open cursor here. The cursor reads nothing until a seek. */
  public PartitionCursor assign(TopicPartition partition) {
    PartitionCursor cursor = new PartitionCursor(this, partition);
    cursors.add(cursor);
    shareBytes = maxKeptBytes / cursors.size();
    metadata.watch(partition.topic());
    return cursor;
  }

  /**
   * Follows leaders, resolves positions and drives the links, without waiting.
   *
   * @throws KafkaException if a broker refuses the client or a named transport is unavailable
   */
  public void service() {
    nowNs = System.nanoTime();
    for (int i = 0; i < sources.size(); i++) {
      sources.get(i).connect();
    }
    ClusterView latest = metadata.view();
    if (latest != view) {
      view = latest;
      cursors.forEach(PartitionCursor::setDue);
    }
    try {
      agenda.serviceDue(nowNs);
    } finally {
      positions.flush();
    }
    for (int i = sources.size() - 1; i >= 0; i--) {
      Source source = sources.get(i);
      if (source.isUnused()) {
        sources.remove(i);
        sourcesByBroker.values().remove(source);
        source.close();
      } else {
        source.poll(nowNs);
      }
    }
  }

  /** How many cursors may have records or a failure. They stand in a queue, and take turns. */
  public int readyCount() {
    return agenda.readyCount();
  }

  /** The ready cursor whose turn it is. */
  public PartitionCursor firstReady() {
    return agenda.firstReady();
  }

  /** Ends that turn. The cursor gets another after the rest, unless it has run dry. */
  public void passTurn() {
    agenda.passTurn();
  }

  /**
   * Sleeps until there may be something to do, or for at most the timeout. Just after records came
   * over a one-sided link it only yields or naps, since more are likely sooner than a wake-up could
   * come.
   */
  public void await(long timeoutNs) {
    long sleepNs = timeoutNs;
    long now = System.nanoTime();
    if (pacer.pause(parker.unpaged(), now, timeoutNs)) {
      return;
    }
    sleepNs = Math.min(sleepNs, agenda.sleepNs(now));
    boolean refused = false;
    for (int i = 0; i < sources.size() && sleepNs > 0; i++) {
      sleepNs = Math.min(sleepNs, sources.get(i).sleepNs(now));
      if (!sources.get(i).armWakeup(parker)) {
        sleepNs = 0;
        refused = true;
      }
    }
    // A link refuses once after each page, and on a busy machine a yield can last milliseconds.
    if (refused && refusedBefore) {
      Parker.yieldCore();
    }
    refusedBefore = refused;
    parker.park(sleepNs);
  }

  /** Ends the current or next sleep in {@link #await}. */
  public void wakeup() {
    parker.run();
  }

  /** What was read from the brokers' memory. */
  public Traffic oneSided() {
    return oneSided;
  }

  HeaderKeys headerKeys() {
    return headerKeys;
  }

  @Nullable BatchCopies copies() {
    return copies;
  }

  Agenda agenda() {
    return agenda;
  }

  /** The metadata at the last {@link #service}. */
  ClusterView view() {
    return view;
  }

  /** Counts what a paused cursor keeps. Returns false if the others keep too much already. */
  boolean keepPaused(long formerBytes, long bytes) {
    pausedBytes += bytes - formerBytes;
    return pausedBytes - bytes <= maxKeptBytes;
  }

  Metadata metadata() {
    return metadata;
  }

  ReplicaChoice.Surroundings surroundings() {
    return surroundings;
  }

  Positions positions() {
    return positions;
  }

  /** The time at the last {@link #service}. */
  long nowNs() {
    return nowNs;
  }

  /** What one cursor may keep while others have their turn. */
  int shareBytes() {
    return shareBytes;
  }

  int maxRunRecords() {
    return Math.min(
        Math.max(RUN_RECORDS / cursors.size(), RecordCursor.SHORT_RUN), MAX_RUN_RECORDS);
  }

  void onBatch(Source source, FeedReader reader) {
    source.onProgress(nowNs);
    ReadLink link = source.link();
    if (link != null && link.transport() != Transport.TCP) {
      source.counts().readBytes.add(nowNs, reader.feed().sizeBytes());
      pacer.onOneSidedTraffic(nowNs, reader.isBulk());
    }
  }

  Source source(Node broker) {
    return sourcesByBroker.computeIfAbsent(
        broker,
        unused -> {
          Source source =
              new Source(
                  links.readRoute(broker, parker), metadata, oneSided.peer(broker.id()), nowNs);
          sources.add(source);
          return source;
        });
  }

  void remove(PartitionCursor cursor) {
    if (cursors.remove(cursor)) {
      shareBytes = maxKeptBytes / Math.max(1, cursors.size());
      metadata.unwatch(cursor.partition().topic());
    }
  }

  @Override
  public void close() {
    List<PartitionCursor> newestFirst = new ArrayList<>(cursors);
    Collections.reverse(newestFirst);
    newestFirst.forEach(PartitionCursor::close);
    sources.forEach(Source::close);
    sources.clear();
    sourcesByBroker.clear();
    metadata.removeListener(parker);
  }
}
