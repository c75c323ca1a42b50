package io.penstock.client.read;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Leader;
import io.penstock.client.cluster.Metadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Follows one partition's leader through the metadata, and decides when to ask for fresher. Any one
 * broker may lag, so its word alone never costs a reader its position.
 */
final class LeaderTracker {
  private static final long MIN_BACKOFF_NS = MILLISECONDS.toNanos(10);
  private static final long MAX_BACKOFF_NS = MILLISECONDS.toNanos(500);

  /** A broker that lags may not know a topic yet, so one answer does not prove a deletion. */
  private static final long MISSING_GRACE_NS = SECONDS.toNanos(1);

  /** A broker that lags for this long has lost its lease, and clients have left it. */
  private static final long MAX_LAG_NS = SECONDS.toNanos(30);

  private final TopicPartition partition;
  private final Metadata metadata;
  private @Nullable ClusterView seen;
  private @Nullable Leader leader;

  /** Since when the metadata has denied the leader's topic, with no feed to contradict it. */
  private final Spell denied = new Spell();

  /** Since when the leader has refused a position from an epoch after its own. */
  private final Spell behind = new Spell();

  /** Whether the leader's last answer was that it knows no such topic. */
  private boolean disowned;

  /** Whether the position comes from a seek that no feed has served, and so suits a new topic. */
  private boolean sought;

  private long backoffNs = MIN_BACKOFF_NS;
  private long retryAtNs;
  private long askedNs;

  LeaderTracker(TopicPartition partition, Metadata metadata, long nowNs) {
    this.partition = partition;
    this.metadata = metadata;
    this.retryAtNs = nowNs;
    this.askedNs = nowNs;
  }

  /** The last leader named. It is kept while there is none, since its grants may still be read. */
  @Nullable Leader leader() {
    return leader;
  }

  /** Returns whether the leader or its epoch changed. Throws if the topic was deleted. */
  boolean update(ClusterView view, boolean hasFeed, long nowNs) {
    if (view == seen) {
      return false;
    }
    Leader old = leader;
    if (old != null && view.denies(partition.topic(), old.topicId())) {
      if (hasFeed) {
        return false; // If the topic is gone, the feed fails.
      } else if (!sought || view.isMissing(partition.topic())) {
        checkDeleted(view, old, nowNs);
        return false;
      }
    }
    seen = view;
    denied.end();
    Leader named = view.leader(partition);
    if (named == null || (old != null && named.precedes(old))) {
      return false;
    }
    leader = named;
    if (old != null && old.isSameTerm(named)) {
      return false;
    }
    disowned = false;
    behind.end();
    onProgress(nowNs);
    return true;
  }

  /** A deletion takes two witnesses, the metadata and the leader, or else a long time. */
  private void checkDeleted(ClusterView view, Leader old, long nowNs) {
    long deniedNs = denied.lengthNs(nowNs);
    // A broker that is catching up leaves itself out of the list, and is no witness.
    boolean witnessed = disowned && view.brokers().contains(old.broker());
    boolean missing = view.isMissing(partition.topic());
    if (deniedNs > MAX_LAG_NS || (witnessed && (!missing || deniedNs > MISSING_GRACE_NS))) {
      // The topic is forgotten, so that after a seek the cursor reads a new one of the same name.
      leader = null;
      seen = null;
      throw new UnknownTopicOrPartitionException(
          "Topic " + partition.topic() + " was deleted while it was being read");
    }
  }

  /**
   * Whether the leader may have refused a position only because it has not heard of its successor.
   * If that goes on, the epoch is from another log.
   */
  boolean mayBeDeposed(int positionEpoch, long nowNs) {
    return leader != null && leader.epoch() < positionEpoch && behind.lengthNs(nowNs) <= MAX_LAG_NS;
  }

  void onSeek() {
    sought = true;
    behind.end();
  }

  /** For a feed that had an answer from the leader, when it closes. */
  void onServed() {
    sought = false;
    disowned = false;
    denied.end();
  }

  /** For a cursor with no feed. Throws what waiting will not mend. */
  void onStalled(ClusterView view, long nowNs) {
    KafkaException refusal = view.refusal(partition.topic());
    if (refusal != null) {
      metadata.refresh();
      throw refusal;
    } else if (nowNs - askedNs >= MAX_BACKOFF_NS) {
      ask(nowNs);
    }
  }

  void onProgress(long nowNs) {
    backoffNs = MIN_BACKOFF_NS;
    retryAtNs = nowNs;
    askedNs = nowNs;
  }

  void onRetriableFailure(KafkaException cause, long nowNs) {
    disowned =
        cause instanceof UnknownTopicIdException
            || cause instanceof UnknownTopicOrPartitionException;
    retryAtNs = nowNs + backoffNs;
    backoffNs = Math.min(2 * backoffNs, MAX_BACKOFF_NS);
    ask(nowNs);
  }

  boolean mayRetry(long nowNs) {
    return nowNs - retryAtNs >= 0;
  }

  /** When a cursor that has just been serviced, and has no feed, needs it again. */
  long nextServiceNs(long nowNs) {
    return mayRetry(nowNs) ? askedNs + MAX_BACKOFF_NS : retryAtNs;
  }

  private void ask(long nowNs) {
    askedNs = nowNs;
    metadata.refresh();
  }

  /** A stretch of time that begins when it is first measured. */
  private static final class Spell {
    private boolean begun;
    private long startNs;

    long lengthNs(long nowNs) {
      if (!begun) {
        begun = true;
        startNs = nowNs;
      }
      return nowNs - startNs;
    }

    void end() {
      begun = false;
    }
  }
}
