package io.penstock.client.read;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Leader;
import io.penstock.client.cluster.Metadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/** Follows one partition's leader through the metadata, and decides when to ask for fresher. */
final class LeaderTracker {
  private static final long MIN_BACKOFF_NS = MILLISECONDS.toNanos(10);
  private static final long MAX_BACKOFF_NS = MILLISECONDS.toNanos(500);

  /** To a reader a frozen leader looks like a quiet one, so a quiet reader asks now and then. */
  private static final long QUIET_CHECK_NS = SECONDS.toNanos(2);

  /** A broker that lags may not know a topic yet, so one answer does not prove a deletion. */
  private static final long MISSING_GRACE_NS = SECONDS.toNanos(1);

  private final TopicPartition partition;
  private final Metadata metadata;
  private @Nullable ClusterView seen;
  private @Nullable Leader leader;
  private boolean missing;
  private long missingSinceNs;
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

  /** Returns whether the leader or its epoch changed. Throws if the topic is another one now. */
  boolean update(ClusterView view, long nowNs) {
    if (view == seen) {
      return false;
    }
    seen = view;
    if (view.isMissing(partition.topic()) != missing) {
      missing = !missing;
      missingSinceNs = nowNs;
    }
    Leader old = leader;
    Leader named = view.leader(partition);
    if (named == null) {
      return false;
    } else if (old != null && !old.topicId().equals(named.topicId())) {
      throw deleted();
    }
    leader = named;
    if (old != null && old.isSameTerm(named)) {
      return false;
    }
    onProgress(nowNs);
    return true;
  }

  /** For a cursor with no feed. Throws what waiting will not mend. */
  void onStalled(ClusterView view, long nowNs) {
    KafkaException refusal = view.refusal(partition.topic());
    if (refusal != null) {
      metadata.refresh();
      throw refusal;
    } else if (missing && leader != null && nowNs - missingSinceNs > MISSING_GRACE_NS) {
      throw deleted();
    } else if (nowNs - askedNs >= MAX_BACKOFF_NS) {
      ask(nowNs);
    }
  }

  /** For a cursor with a feed. */
  void onReading(long nowNs) {
    if (nowNs - askedNs >= QUIET_CHECK_NS && leader != null && leader.replicated()) {
      ask(nowNs);
    }
  }

  void onProgress(long nowNs) {
    backoffNs = MIN_BACKOFF_NS;
    retryAtNs = nowNs;
    askedNs = nowNs;
  }

  void onRetriableFailure(long nowNs) {
    retryAtNs = nowNs + backoffNs;
    backoffNs = Math.min(2 * backoffNs, MAX_BACKOFF_NS);
    ask(nowNs);
  }

  boolean mayRetry(long nowNs) {
    return nowNs - retryAtNs >= 0;
  }

  /** How long the cursor may go without service. */
  long sleepNs(boolean reading, long servicedNs, long nowNs) {
    if (reading) {
      return leader != null && leader.replicated()
          ? askedNs + QUIET_CHECK_NS - nowNs
          : Long.MAX_VALUE;
    }
    return (mayRetry(servicedNs) ? askedNs + MAX_BACKOFF_NS : retryAtNs) - nowNs;
  }

  private void ask(long nowNs) {
    askedNs = nowNs;
    metadata.refresh();
  }

  /** Forgets the topic, so that after a seek the cursor reads a new one of the same name. */
  private KafkaException deleted() {
    leader = null;
    seen = null;
    return new UnknownTopicOrPartitionException(
        "Topic " + partition.topic() + " was deleted while it was being read");
  }
}
