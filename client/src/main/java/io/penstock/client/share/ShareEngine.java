package io.penstock.client.share;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Leader;
import io.penstock.client.cluster.Metadata;
import io.penstock.client.read.Pacer;
import io.penstock.client.runtime.PublicTypes;
import io.penstock.link.Links;
import io.penstock.link.Parker;
import io.penstock.link.ShareLink;
import io.penstock.link.ShareLink.Worker;
import io.penstock.link.Transport;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.counts.Traffic;
import io.penstock.link.wire.MetadataApi.Topic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownServerException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a session with the leader of each assigned partition, and asks them for records. What
 * waiting will not mend is kept for {@link #check}, so that it disturbs no commit.
 */
final class ShareEngine implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ShareEngine.class);

  /**
   * While brokers are asked in turn, the longest that one with nothing keeps the others waiting.
   */
  private static final int MAX_TURN_MS = 32;

  private final Metadata metadata;
  private final Links links;
  private final Traffic oneSided;
  private final Worker worker;
  private final int maxRecords;
  private final int maxWaitMs;
  private final long backoffNs;
  private final Parker parker = new Parker();
  private final Pacer pacer;
  private final List<Station> stations = new ArrayList<>();

  private Set<String> topics = Set.of();
  private Map<Uuid, List<Integer>> assignment = Map.of();
  private @Nullable ClusterView placedBy;
  private boolean leaderless;
  private @Nullable KafkaException failure;
  private long topicsCheckedNs;
  private long nowNs = System.nanoTime();
  private int askTurn;
  private int readTurn;
  private int asksSinceRecords;

  ShareEngine(
      ClientSettings settings, Metadata metadata, Links links, Worker worker, int maxRecords) {
    this.metadata = metadata;
    this.links = links;
    this.oneSided = new Traffic(links.sampling());
    this.worker = worker;
    pacer = new Pacer(settings.spinNs());
    this.maxRecords = maxRecords;
    maxWaitMs = settings.fetchMaxWaitMs();
    backoffNs = MILLISECONDS.toNanos(Math.max(1, settings.retryBackoffMs()));
    topicsCheckedNs = nowNs - backoffNs;
    metadata.addListener(parker);
  }

  Set<String> topics() {
    return topics;
  }

  /** The asks and batches that went through memory. */
  Traffic oneSided() {
    return oneSided;
  }

  /** The time at the last {@link #service}. */
  long nowNs() {
    return nowNs;
  }

  void subscribe(Set<String> names) {
    names.forEach(metadata::watch);
    topics.forEach(metadata::unwatch);
    topics = names;
    placedBy = null;
    failure = null;
  }

  /** Follows the assignment and the leaders, and drives the links, without waiting. */
  @SuppressWarnings("ReferenceEquality") // A change makes another instance.
  void service(Map<Uuid, List<Integer>> assigned, long timeNs) {
    nowNs = timeNs;
    ClusterView view = metadata.view();
    if (view != placedBy || assigned != assignment) {
      assignment = assigned;
      place(view);
    }
    boolean doubt = leaderless;
    for (int i = stations.size() - 1; i >= 0; i--) {
      Station station = stations.get(i);
      try {
        station.connect();
      } catch (KafkaException refusal) {
        failure = PublicTypes.failure(refusal);
      }
      drive(station, session -> session.poll(nowNs));
      if (station.isSpent(view, nowNs)) {
        stations.remove(i).retire();
      }
      WorkSession session = station.session();
      doubt |= station.isUnreachable() || (session != null && session.isOverdue(nowNs));
    }
    if (doubt) {
      metadata.refresh();
    }
  }

  private void place(ClusterView view) {
    placedBy = view;
    Map<Node, List<TopicIdPartition>> byBroker = new HashMap<>();
    int unplaced = assignment.values().stream().mapToInt(List::size).sum();
    for (String name : topics) {
      Topic topic = view.topic(name);
      if (topic == null) {
        continue;
      }
      for (int index : assignment.getOrDefault(topic.id(), List.of())) {
        var partition = new TopicIdPartition(topic.id(), index, name);
        Leader leader = view.leader(partition.topicPartition());
        if (leader != null) {
          byBroker.computeIfAbsent(leader.broker(), broker -> new ArrayList<>()).add(partition);
          unplaced--;
        }
      }
    }
    leaderless = unplaced > 0;
    for (Station station : stations) {
      List<TopicIdPartition> led = byBroker.remove(station.broker());
      station.assign(led == null ? List.of() : led);
    }
    byBroker.forEach(
        (broker, led) -> {
          var station =
              new Station(
                  broker, links.shareRoute(broker, worker, parker), link -> open(link, broker));
          station.assign(led);
          stations.add(station);
        });
  }

  private WorkSession open(ShareLink link, Node broker) {
    return new WorkSession(link, oneSided.peer(broker.id()), backoffNs, this::onRefusal);
  }

  private void onRefusal(KafkaException cause) {
    metadata.refresh();
    if (cause instanceof CorruptRecordException) {
      failure = new KafkaException(cause.getMessage(), cause);
    } else if (cause instanceof UnknownServerException) {
      LOG.warn("Still trying. {}", cause.getMessage());
    } else if (!(cause instanceof RetriableException)) {
      failure = cause;
    }
  }

  private void drive(Station station, Consumer<WorkSession> step) {
    WorkSession session = station.session();
    try {
      if (session != null) {
        step.accept(session);
      }
    } catch (KafkaException e) {
      fail(station, e);
    }
  }

  /** For a session whose link has thrown. */
  void fail(WorkSession session, KafkaException cause) {
    for (Station station : stations) {
      if (session.equals(station.session())) {
        fail(station, cause);
      }
    }
  }

  private void fail(Station station, KafkaException cause) {
    metadata.refresh();
    try {
      station.fail(cause);
    } catch (KafkaException refusal) {
      failure = PublicTypes.failure(refusal);
    }
    parker.run(); // Someone may be about to wait for an answer that has just failed.
  }

  /** Throws, once, what a broker has refused since the last call. */
  void check() {
    if (failure == null && nowNs - topicsCheckedNs >= backoffNs) {
      ClusterView view = metadata.view();
      for (String topic : topics) {
        KafkaException refusal = view.refusal(topic);
        if (refusal != null) {
          failure = refusal;
          topicsCheckedNs = nowNs;
          metadata.refresh();
        }
      }
    }
    KafkaException refusal = failure;
    if (refusal != null) {
      failure = null;
      throw refusal;
    }
  }

  /** The next session in turn that has a delivery. */
  @Nullable WorkSession nextDealt() {
    for (int left = stations.size(); left > 0; left--) {
      readTurn = (readTurn + 1) % stations.size();
      WorkSession session = stations.get(readTurn).session();
      if (session != null && session.delivery() != null) {
        asksSinceRecords = 0;
        onTraffic(session);
        return session;
      }
    }
    return null;
  }

  /** For a worker with nothing to do. Returns how many brokers were asked. */
  int ask() {
    if (worker.strictLimit() && stations.size() > 1) {
      return askInTurn();
    }
    int asked = 0;
    for (int i = 0; i < stations.size(); i++) {
      WorkSession session = stations.get(i).askable();
      if (session != null) {
        ask(session, maxWaitMs);
        asked++;
      }
    }
    return asked;
  }

  /** Two brokers at once could deal twice the limit. Turns grow longer while none has records. */
  private int askInTurn() {
    for (Station station : stations) {
      WorkSession session = station.session();
      if (session != null && session.link().isAsking() && !session.isOverdue(nowNs)) {
        return 0;
      }
    }
    for (int left = stations.size(); left > 0; left--) {
      askTurn = (askTurn + 1) % stations.size();
      WorkSession session = stations.get(askTurn).askable();
      if (session != null) {
        int dryRounds = asksSinceRecords / stations.size();
        asksSinceRecords += dryRounds < MAX_TURN_MS ? 1 : 0;
        ask(session, Math.min(dryRounds, maxWaitMs));
        return 1;
      }
    }
    return 0;
  }

  private void ask(WorkSession session, int waitMs) {
    try {
      session.ask(maxRecords, waitMs, nowNs);
    } catch (KafkaException e) {
      fail(session, e);
    }
  }

  void flush() {
    for (int i = 0; i < stations.size(); i++) {
      drive(
          stations.get(i),
          session -> {
            if (session.flush() && !session.isConfirmed()) {
              onTraffic(session);
            }
          });
    }
  }

  private void onTraffic(WorkSession session) {
    if (session.link().transport() != Transport.TCP) {
      pacer.onOneSidedTraffic(System.nanoTime(), false);
    }
  }

  /** Sleeps until there may be something to do, or for at most the timeout. */
  void await(long timeoutNs) {
    long timeNs = System.nanoTime();
    if (pacer.pause(parker, timeNs, timeoutNs)) {
      return;
    }
    long sleepNs = timeoutNs;
    for (int i = 0; i < stations.size() && sleepNs > 0; i++) {
      WorkSession session = stations.get(i).session();
      try {
        if (session != null) {
          sleepNs =
              session.link().armWakeup(parker) ? Math.min(sleepNs, session.sleepNs(timeNs)) : 0;
        }
      } catch (KafkaException e) {
        fail(stations.get(i), e);
      }
    }
    if (sleepNs <= 0) {
      Parker.yieldCore();
    }
    parker.park(sleepNs);
  }

  /** Ends the current or next sleep in {@link #await}. Safe for any thread. */
  void wakeup() {
    parker.run();
  }

  /** Ends each session whose answers are all confirmed, and returns whether none is left. */
  boolean finish() {
    for (int i = stations.size() - 1; i >= 0; i--) {
      Station station = stations.get(i);
      drive(station, session -> session.poll(System.nanoTime()));
      drive(
          station,
          session -> {
            session.flush();
            if (session.isConfirmed() && session.link().finish()) {
              station.retire();
            }
          });
      if (station.session() == null) {
        stations.remove(i).retire();
      }
    }
    return stations.isEmpty();
  }

  @Override
  public void close() {
    var cause = new TimeoutException("The consumer was closed before the broker had answered");
    stations.forEach(station -> station.close(cause));
    stations.clear();
    metadata.removeListener(parker);
  }
}
