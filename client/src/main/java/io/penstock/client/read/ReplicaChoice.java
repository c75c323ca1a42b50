package io.penstock.client.read;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Leader;
import io.penstock.client.cluster.Metadata;
import io.penstock.link.Neighbours;
import io.penstock.link.Transport;
import io.penstock.link.config.ClientSettings;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the replica that a cursor reads: a leader that shares its memory, then an in-sync
 * follower that does, then one in the client's rack, and else the leader. Whatever goes wrong at a
 * follower is only a setback, which sends the cursor to the leader for a while.
 */
final class ReplicaChoice {
  private static final int NOBODY = -1;

  /** Short, since the usual setback is a follower that learns of an election just after we do. */
  private static final long MIN_REST_NS = MILLISECONDS.toNanos(100);

  private static final long MAX_REST_NS = SECONDS.toNanos(60);

  /** A follower that can't be reached takes at most one part in this many of a reader's time. */
  private static final int REST_PER_WASTED_TIME = 10;

  /** How soon a follower that did not answer is asked again whether it shares its memory. */
  private static final long ASK_AGAIN_NS = SECONDS.toNanos(10);

  /** Or a short {@code metadata.max.age.ms} would leave no time to read. */
  private static final long MIN_ADVICE_NS = SECONDS.toNanos(5);

  /** What the cursors of one engine choose by. */
  record Surroundings(Neighbours neighbours, String rack, boolean shmOnly, long adviceNs) {
    static Surroundings of(ClientSettings settings, Neighbours neighbours) {
      return new Surroundings(
          neighbours,
          settings.rack(),
          settings.transport().equals(Optional.of(Transport.SHM)),
          Math.max(MIN_ADVICE_NS, MILLISECONDS.toNanos(settings.metadataMaxAgeMs())));
    }
  }

  private final TopicPartition partition;
  private final Surroundings around;
  private final Metadata metadata;
  private final Agenda.Item item;
  private @Nullable Node follower;
  private long chosenNs;
  private int advisedId = NOBODY;
  private long advisedNs;
  private boolean byRack;
  private boolean resting;
  private long restNs;
  private long setbackNs;

  ReplicaChoice(
      TopicPartition partition, Surroundings around, Metadata metadata, Agenda.Item item) {
    this.partition = partition;
    this.around = around;
    this.metadata = metadata;
    this.item = item;
  }

  /** Whether the last choice was a follower. */
  boolean isFollower() {
    return follower != null;
  }

  /** Whether the follower was chosen only to try for shm, and the next choice passes it over. */
  boolean isOutOfReach() {
    return around.shmOnly() && follower != null && around.neighbours().isFar(follower);
  }

  /** Whether the leader must serve the cursor itself for now, though it knows the client's rack. */
  boolean insistsOnLeader() {
    return resting && !around.rack().isEmpty();
  }

  void onNewTerm() {
    follower = null;
    byRack = false;
    advisedId = NOBODY;
    resting = false;
    restNs = 0;
  }

  /** The leader has named a follower. As in Kafka, it is asked again when metadata would expire. */
  void onAdvice(int replicaId, long nowNs) {
    advisedId = replicaId;
    advisedNs = nowNs;
  }

  /** The follower has failed the cursor; unless {@code reached}, without ever answering. */
  void onSetback(boolean reached, long nowNs) {
    if (resting) {
      return;
    }
    boolean recurs = restNs > 0 && nowNs - setbackNs < 2 * MAX_REST_NS;
    long wastedNs = reached ? 0 : nowNs - chosenNs;
    restNs = Math.max(recurs ? 2 * restNs : MIN_REST_NS, REST_PER_WASTED_TIME * wastedNs);
    restNs = Math.min(restNs, MAX_REST_NS);
    setbackNs = nowNs;
    resting = true;
    advisedId = NOBODY;
    metadata.refresh();
    item.setDue();
  }

  /**
   * The broker to read now. The cursor becomes due when that may have changed.
   *
   * @param inUse the transport to the last choice, if it has been reached
   */
  Node choose(ClusterView view, Leader leader, @Nullable Transport inUse, long nowNs) {
    if (resting && nowNs - setbackNs >= restNs) {
      resting = false;
      metadata.refresh(); // The follower may be back in sync.
    }
    Node former = follower;
    follower = resting ? null : findFollower(view, leader, inUse, nowNs);
    if (resting) {
      item.setDueAt(setbackNs + restNs);
    }
    if (follower == null) {
      return leader.broker();
    } else if (!follower.equals(former)) {
      chosenNs = nowNs;
    }
    return follower;
  }

  private @Nullable Node findFollower(
      ClusterView view, Leader leader, @Nullable Transport inUse, long nowNs) {
    boolean far = leader.replicated() && around.neighbours().isFar(leader.broker());
    // Nothing on rdma asks the leader, so the reader does what Kafka's selector would.
    byRack |=
        inUse == Transport.RDMA
            && !around.rack().isEmpty()
            && !around.rack().equals(leader.broker().rack());
    if (!far && !byRack && advisedId == NOBODY) {
      return null;
    }
    List<Node> inSync = view.inSyncFollowers(partition, leader);
    Node near = far ? onThisHost(leader, inSync, nowNs) : null;
    if (near != null) {
      return near;
    }
    if (byRack) {
      List<Node> inRack = inSync.stream().filter(at -> around.rack().equals(at.rack())).toList();
      if (!inRack.isEmpty()) {
        return inRack.get(partition.partition() % inRack.size());
      }
    }
    return advised(inSync, nowNs);
  }

  private @Nullable Node onThisHost(Leader leader, List<Node> inSync, long nowNs) {
    Neighbours neighbours = around.neighbours();
    neighbours.findOut(leader.broker(), item::signal);
    for (Node candidate : inSync) {
      if (neighbours.isNear(candidate)) {
        return candidate;
      }
    }
    inSync.forEach(candidate -> neighbours.findOut(candidate, item::signal));
    Node untold = inSync.stream().filter(at -> !neighbours.isFar(at)).findFirst().orElse(null);
    if (untold != null) {
      item.setDueAt(nowNs + ASK_AGAIN_NS);
    }
    // Waiting at a leader that can't serve it would soon fail a client that names shm.
    return around.shmOnly() ? untold : null;
  }

  private @Nullable Node advised(List<Node> inSync, long nowNs) {
    long leftNs = around.adviceNs() - (nowNs - advisedNs);
    if (advisedId == NOBODY || leftNs <= 0) {
      advisedId = NOBODY;
      return null;
    }
    for (Node candidate : inSync) {
      if (candidate.id() == advisedId) {
        item.setDueAt(nowNs + Math.min(leftNs, MAX_REST_NS));
        return candidate;
      }
    }
    onSetback(true, nowNs); // Or the leader would name it again at once.
    return null;
  }
}
