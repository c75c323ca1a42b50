package io.penstock.client.consumer;

import static java.util.Objects.requireNonNull;

import io.penstock.client.metrics.Consumption;
import io.penstock.client.read.PartitionCursor;
import io.penstock.link.counts.Tally;
import io.penstock.link.network.Futures;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One partition of the assignment: its cursor, and what a consumer does when that fails. */
public final class AssignedPartition {
  private static final Logger LOG = LoggerFactory.getLogger(AssignedPartition.class);

  // For metrics, which any thread reads. They lie here since with many partitions each further
  // object that a poll touches is a cache miss.
  double latestLag = Double.NaN;
  double latestLead = Double.NaN;
  final Tally lags;
  final Tally leads;
  final Consumption topicCounts;

  private final PartitionCursor cursor;
  private final ResetPolicy policy;
  private boolean started;
  private boolean paused;
  private boolean withheld;

  /** A paused cursor still passes markers, of which the first poll after it must tell. Else -1. */
  private long pausedAt = -1;

  // The end as ListOffsets gave it, which counts until the cursor learns of another.
  private long listedEnd = -1;
  private long watermarkWhenListed = -1;
  private @Nullable CompletableFuture<Long> askedEnd;

  AssignedPartition(PartitionCursor cursor, ResetPolicy policy, FetchMetrics metrics) {
    this.cursor = cursor;
    this.policy = policy;
    lags = new Tally(metrics.sampling());
    leads = new Tally(metrics.sampling());
    topicCounts = metrics.topic(cursor.partition().topic());
  }

  PartitionCursor cursor() {
    return cursor;
  }

  TopicPartition name() {
    return cursor.partition();
  }

  /** Whether anything has said where to read. */
  boolean isStarted() {
    return started;
  }

  public void seek(OffsetAndMetadata offset) {
    cursor.seek(offset.offset(), offset.leaderEpoch().orElse(-1));
    started = true;
    pausedAt = -1;
  }

  public void seekToTime(long timestampMs) {
    cursor.seekToTime(timestampMs);
    started = true;
    pausedAt = -1;
  }

  public void pause(boolean pause) {
    paused = pause;
    updatePause();
  }

  boolean isPaused() {
    return paused;
  }

  /** Stops or resumes reading, in a way that the application's own pauses know nothing of. */
  void withhold(boolean withhold) {
    withheld = withhold;
    updatePause();
  }

  private void updatePause() {
    cursor.pause(paused || withheld);
    if (cursor.isPaused() && pausedAt < 0) {
      pausedAt = cursor.position();
    }
  }

  /** The position that a turn's progress is counted from. */
  long beginTurn() {
    if (pausedAt < 0 || cursor.isPaused()) {
      return cursor.position();
    }
    long start = pausedAt;
    pausedAt = -1;
    return start;
  }

  /** The position as a commit of it would be; null while it is unknown. */
  @Nullable OffsetAndMetadata position() {
    int epoch = cursor.leaderEpoch();
    return cursor.position() < 0
        ? null
        : new OffsetAndMetadata(
            cursor.position(), epoch < 0 ? Optional.empty() : Optional.of(epoch), "");
  }

  /** As {@link #lag}, but if the end is unknown, asks for it on behalf of a later call. */
  OptionalLong currentLag(Lookups lookups) {
    if (askedEnd != null && askedEnd.isDone()) {
      if (!askedEnd.isCompletedExceptionally() && end() < 0) {
        onEndListed(Futures.resultNow(askedEnd));
      }
      askedEnd = null;
    }
    if (askedEnd == null && end() < 0) {
      askedEnd = lookups.askForEnd(name());
    }
    return lag();
  }

  void onEndListed(long offset) {
    listedEnd = offset;
    watermarkWhenListed = cursor.highWatermark();
    measure(System.nanoTime());
  }

  private long end() {
    long watermark = cursor.highWatermark();
    if (watermark != watermarkWhenListed) {
      listedEnd = -1;
    }
    return listedEnd < 0 ? watermark : listedEnd;
  }

  public OptionalLong lag() {
    long end = end();
    return end < 0 || cursor.position() < 0
        ? OptionalLong.empty()
        : OptionalLong.of(Math.max(0, end - cursor.position()));
  }

  /** Moves on from a failure of the cursor if {@code auto.offset.reset} allows it. */
  boolean recover(RuntimeException failure) {
    if (policy.isNone()) {
      return false;
    } else if (failure instanceof LogTruncationException truncation) {
      seek(requireNonNull(truncation.divergentOffsets().get(name())));
    } else if (failure instanceof OffsetOutOfRangeException
        || failure instanceof UnknownTopicOrPartitionException) {
      seekToTime(policy.targetMs());
    } else {
      return false;
    }
    LOG.warn("Resetting the position of {}: {}", name(), failure.getMessage());
    return true;
  }

  /** Lets a failed cursor try again from where it is: access may have been granted meanwhile. */
  void retry() {
    if (cursor.failure() != null) {
      cursor.retry();
    }
  }

  /** Brings the metrics of its lag and lead up to date. */
  void measure(long nowNs) {
    OptionalLong lag = lag();
    if (lag.isEmpty()) {
      latestLag = Double.NaN;
      return;
    }
    latestLag = (double) lag.getAsLong();
    lags.add(nowNs, latestLag);
    long start = cursor.logStartOffset();
    if (start >= 0) {
      latestLead = (double) Math.max(0, cursor.position() - start);
      leads.add(nowNs, latestLead);
    }
  }
}
