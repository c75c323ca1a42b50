package io.penstock.broker.follower;

import io.penstock.broker.partition.FollowedLog;
import io.penstock.broker.replication.CopyBuffer;
import io.penstock.broker.replication.Following;
import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.link.ReadLink;
import io.penstock.link.Transport;
import io.penstock.link.TransportUnavailableException;
import io.penstock.link.network.Failures;
import io.penstock.link.wire.FetchApi;
import io.penstock.storage.EpochEnd;
import io.penstock.storage.Excerpt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does the asking and reading that {@link Following} calls for, and starts over after a failure.
 */
final class PartitionCopier {
  private static final Logger LOG = LoggerFactory.getLogger(PartitionCopier.class);

  /** Short, since the usual failure is a leader that learns of its election just after we do. */
  private static final long FIRST_BACKOFF_NS = TimeUnit.MILLISECONDS.toNanos(5);

  private static final long MAX_BACKOFF_NS = TimeUnit.SECONDS.toNanos(1);

  /** How often a report is repeated while {@link Following#mustRepeatReport}. */
  private static final long REPORT_INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(500);

  /** Room for a batch of the usual largest size. */
  private static final int KEPT_BUFFER_BYTES = 2 << 20;

  private final FollowedLog log;
  private final TopicPartition name;
  private final FetchApi.Key key;
  private final Rota.Entry turn;
  private final CatchUps.Pace pace;
  private @Nullable Following following;

  /** Completes with what to do about the leader's answer. */
  private @Nullable CompletableFuture<Runnable> answer;

  private @Nullable FedLog source;
  private CompletableFuture<?> damageReport = CompletableFuture.completedFuture(Excerpt.NONE);
  private long retryAtNs;
  private long backoffNs = FIRST_BACKOFF_NS;
  private long reportedNs;
  private boolean leaderAnswered;
  private boolean warned;
  private boolean outOfRange;
  private volatile @Nullable Transport transport;
  private volatile long leaderWatermark;

  PartitionCopier(FollowedLog log, Rota rota, CatchUps catchUps) {
    this.log = log;
    name = log.partition().topicPartition();
    key = new FetchApi.Key(log.partition().topicId(), name.partition());
    retryAtNs = System.nanoTime();
    turn = rota.entryOf(this);
    pace = catchUps.paceOf(key, turn::dueNow);
    log.onChange(turn::signal);
  }

  FetchApi.Key key() {
    return key;
  }

  Rota.Entry turn() {
    return turn;
  }

  boolean isRevoked() {
    return log.isRevoked();
  }

  /** Any thread. */
  FollowerStatus status() {
    long lag = Math.max(0, leaderWatermark - log.partition().log().endOffset());
    return new FollowerStatus(name, log.leaderId(), transport, lag);
  }

  /**
   * Takes the next step, if it can, and says whether it did. If not, it has seen to getting another
   * turn when it can.
   *
   * @throws TransportUnavailableException if the whole link has failed
   */
  boolean poll(Upstream upstream, ReadLink link, CopyBuffer copy, long nowNs) {
    try {
      if (following == null && nowNs - retryAtNs < 0) {
        turn.dueAt(retryAtNs);
        return false;
      }
      if (!pace.isAdmitted()) {
        if (following != null) {
          endAttempt();
        }
        return false;
      }
      if (following == null) {
        following = new Following(log, log.leaderEpoch(), outOfRange);
      }
      if (following.step() != Following.Step.COPY) {
        return check(following, upstream);
      }
      if (source == null) {
        open(following, upstream, link, nowNs);
        return true;
      }
      return copy(following, source, copy, nowNs);
    } catch (TransportUnavailableException e) {
      throw e;
    } catch (RuntimeException e) {
      if (source != null && !isRoutine(e) && !log.lacksRoom()) {
        reportDamage(upstream);
      }
      onFailure(e, nowNs);
      return true;
    }
  }

  /** Drops the feed. Copying resumes only after another divergence check. */
  void reset() {
    pace.leave();
    endAttempt();
  }

  private void endAttempt() {
    if (source != null) {
      source.feed().close();
    }
    source = null;
    following = null;
    answer = null;
    transport = null;
    leaderAnswered = false;
    outOfRange = false;
  }

  private boolean check(Following attempt, Upstream upstream) {
    if (answer == null) {
      answer = ask(attempt, upstream);
      var _ = answer.whenComplete((_, _) -> turn.signal());
      return true;
    }
    if (!answer.isDone()) {
      return false;
    }
    if (answer.isCompletedExceptionally()) {
      throw Failures.unwrap(answer.exceptionNow());
    }
    answer.resultNow().run();
    answer = null;
    return true;
  }

  private CompletableFuture<Runnable> ask(Following attempt, Upstream upstream) {
    if (attempt.step() == Following.Step.ASK_EPOCH_END) {
      return upstream
          .endOfEpoch(name, log.leaderEpoch(), attempt.epochToCheck())
          .thenApply(
              end -> () -> attempt.onEpochEnd(new EpochEnd(end.leaderEpoch(), end.endOffset())));
    }
    return upstream
        .logStart(name, log.leaderEpoch())
        .thenApply(found -> () -> attempt.onLeaderStart(found.offset()));
  }

  private void open(Following attempt, Upstream upstream, ReadLink link, long nowNs) {
    Feed feed =
        link.open(
            new FeedRequest(
                name,
                log.partition().topicId(),
                attempt.endOffset(),
                log.leaderEpoch(),
                upstream.self()),
            turn::dueNow);
    source = new FedLog(feed);
    feed.reportProgress(attempt.endOffset());
    reportedNs = nowNs;
    transport = link.transport();
  }

  private boolean copy(Following attempt, FedLog from, CopyBuffer copy, long nowNs) {
    // The throttles may learn of a change to the in-sync set after the log does.
    long waitNs = log.isInSync() ? 0 : pace.waitNs(nowNs);
    if (waitNs > 0 && from.peek()) {
      turn.dueAt(nowNs + waitNs);
      return false;
    }
    int copiedBytes = attempt.copy(from, copy);
    long watermark = from.highWatermark();
    pace.onCopied(copiedBytes, watermark >= 0 && attempt.endOffset() >= watermark, nowNs);
    from.feed().release(KEPT_BUFFER_BYTES);
    if (watermark > leaderWatermark) {
      leaderWatermark = watermark;
    }
    // The first report may have come before the leader's term began, and been ignored.
    boolean firstAnswer = !leaderAnswered && watermark >= 0;
    leaderAnswered |= firstAnswer;
    if (copiedBytes > 0) {
      reportedNs = nowNs;
      backoffNs = FIRST_BACKOFF_NS;
      warned = false;
      return true;
    }
    boolean repeating = attempt.mustRepeatReport(log.isInSync());
    if (firstAnswer || (repeating && nowNs - reportedNs >= REPORT_INTERVAL_NS)) {
      from.reportProgress(attempt.endOffset());
      reportedNs = nowNs;
    }
    if (repeating) {
      turn.dueAt(reportedNs + REPORT_INTERVAL_NS);
    }
    return false;
  }

  /** The leader sends bytes without reading them, so only this tells it that some are bad. */
  private void reportDamage(Upstream upstream) {
    if (damageReport.isDone()) {
      damageReport =
          new RemoteDonor(upstream.brokers(), upstream.leader(), key)
              .ask(log.partition().log().endOffset());
    }
  }

  private void onFailure(RuntimeException cause, long nowNs) {
    reset();
    outOfRange = cause instanceof OffsetOutOfRangeException;
    retryAtNs = nowNs + backoffNs;
    backoffNs = Math.min(2 * backoffNs, MAX_BACKOFF_NS);
    // A full disk is logged once for the whole broker.
    if (isRoutine(cause) || log.lacksRoom() || warned || log.isRevoked()) {
      LOG.debug("Copying {} from broker {} starts over", name, log.leaderId(), cause);
    } else {
      warned = true;
      LOG.warn("Cannot copy {} from broker {}: {}", name, log.leaderId(), cause.toString());
    }
  }

  /** Whether elections, restarts and retention are enough to explain a failure. */
  private static boolean isRoutine(RuntimeException cause) {
    return cause instanceof OffsetOutOfRangeException
        || (cause instanceof RetriableException
            && !(cause instanceof CorruptRecordException
                || cause instanceof KafkaStorageException));
  }
}
