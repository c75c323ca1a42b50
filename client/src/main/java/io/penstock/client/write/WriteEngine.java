package io.penstock.client.write;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Metadata;
import io.penstock.link.Links;
import io.penstock.link.Transport;
import io.penstock.link.WriteLink;
import io.penstock.link.network.Brokers;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Writes to any number of partitions. It has no thread: records are appended to a {@link Lane}, and
 * everything else happens in {@link #service}. One thread at a time may call it.
 */
public final class WriteEngine implements AutoCloseable {
  private final WriteSettings settings;
  private final Metadata metadata;
  private final Links links;
  private final Runnable wakeup;
  private final ProducerIdSource ids;
  private final BatchPool pool;
  private final WriteCounts counts = new WriteCounts();
  private final Map<TopicPartition, Lane> lanes = new HashMap<>();
  private final List<Sink> sinks = new ArrayList<>();

  /** The lanes that hold batches, so that idle partitions cost nothing. */
  private final ArrayDeque<Lane> busy = new ArrayDeque<>();

  private @Nullable ClusterView followed;
  private long lanesSleepNs;
  private boolean backlog;

  /** {@code wakeup} runs, on any thread, when metadata, a producer id or a link has arrived. */
  public WriteEngine(
      WriteSettings settings, Metadata metadata, Brokers brokers, Links links, Runnable wakeup) {
    this.settings = settings;
    this.metadata = metadata;
    this.links = links;
    this.wakeup = wakeup;
    this.ids = new ProducerIdSource(metadata, brokers, settings.retryBackoffNs(), wakeup);
    this.pool = new BatchPool(settings.batchBytes(), settings.bufferBytes());
    metadata.addListener(wakeup);
  }

  public WriteSettings settings() {
    return settings;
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
        _ -> {
          metadata.watch(partition.topic());
          Lane lane =
              new Lane(this, settings, partition, new Sequencer(ids, settings.idempotent()));
          lane.follow(metadata.view());
          return lane;
        });
  }

  /** Forgets a partition whose lane is idle. */
  public void forget(TopicPartition partition) {
    Lane lane = lanes.remove(partition);
    if (lane != null) {
      lane.retire();
      metadata.unwatch(partition.topic());
    }
  }

  /** Takes answers, sends, retries and expires, without waiting. Returns how many answers came. */
  public int service(long nowNs) {
    int answers = 0;
    for (int i = 0; i < sinks.size(); i++) {
      answers += sinks.get(i).poll(nowNs);
    }
    ClusterView view = metadata.view();
    if (view != followed) {
      followed = view;
      for (Lane lane : lanes.values()) {
        lane.follow(view);
      }
    }
    serviceLanes(view, nowNs);
    for (int i = sinks.size() - 1; i >= 0; i--) {
      if (sinks.get(i).isUnused()) {
        sinks.remove(i).close();
      } else {
        sinks.get(i).flush();
      }
    }
    return answers;
  }

  private void serviceLanes(ClusterView view, long nowNs) {
    lanesSleepNs = Long.MAX_VALUE;
    backlog = false;
    for (int left = busy.size(); left > 0; left--) {
      Lane lane = busy.remove();
      lane.service(view, nowNs);
      lane.listed = !lane.isIdle();
      if (lane.listed) {
        busy.add(lane);
        lanesSleepNs = Math.min(lanesSleepNs, lane.sleepNs(nowNs));
        backlog |= lane.hasBacklog();
      }
    }
    // Another lane goes first each time, so that none starves behind a full link.
    if (busy.size() > 1) {
      busy.add(busy.remove());
    }
  }

  /** Does {@link #service} for one lane and its broker only. */
  public void pump(Lane lane, long nowNs) {
    Sink sink = lane.sink();
    if (sink != null) {
      sink.poll(nowNs);
    }
    lane.service(metadata.view(), nowNs);
    sink = lane.sink();
    if (sink != null) {
      sink.flush();
    }
  }

  /** Lets every open batch leave without lingering. */
  public void flush() {
    busy.forEach(Lane::flush);
  }

  /** Whether the last {@link #service} left nothing unanswered, and nothing was begun since. */
  public boolean isIdle() {
    return busy.isEmpty();
  }

  /** Whether the last {@link #service} left sealed batches waiting behind those in flight. */
  public boolean hasBacklog() {
    return backlog;
  }

  /** How long after the last {@link #service} the next is due, if no link has news. */
  public long sleepNs() {
    return lanesSleepNs;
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
    Sink sink =
        new Sink(broker, links.writeRoute(broker, wakeup), metadata, settings.requestTimeoutMs());
    sinks.add(sink);
    return sink;
  }

  @Nullable PendingBatch acquire(Lane lane, int minBytes) {
    PendingBatch batch = pool.acquire(minBytes);
    if (batch == null) {
      flush(); // Lingering batches may hold the very memory that is being waited for.
    } else if (!lane.listed) {
      lane.listed = true;
      busy.add(lane);
    }
    return batch;
  }

  void release(PendingBatch batch) {
    pool.release(batch);
  }

  /** Fails whatever is still unanswered, and closes the links. */
  @Override
  public void close() {
    KafkaException cause = new KafkaException("The producer was closed before the broker answered");
    busy.forEach(lane -> lane.failAll(cause));
    busy.clear();
    sinks.forEach(Sink::close);
    sinks.clear();
    lanes.keySet().forEach(partition -> metadata.unwatch(partition.topic()));
    lanes.clear();
    metadata.removeListener(wakeup);
  }
}
