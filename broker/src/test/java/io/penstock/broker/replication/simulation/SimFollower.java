package io.penstock.broker.replication.simulation;

import static io.penstock.broker.replication.simulation.Scheduler.ns;

import io.penstock.broker.replication.CommittedRecordsException;
import io.penstock.broker.replication.Following;
import io.penstock.broker.replication.ReplicaLog;
import io.penstock.protocol.record.Batch;
import io.penstock.storage.EpochEnd;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.FencedLeaderEpochException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;

/** The real {@link Following}, driven as the follower package drives it, for one leader epoch. */
final class SimFollower implements ReplicaLog {
  private static final long PATIENCE_MS = 150;

  final int leaderEpoch;

  private final World world;
  private final SimBroker self;
  private final int leaderId;
  private boolean revoked;
  private boolean polling;
  private boolean outOfRange;
  private Following following;
  private SimFeed feed;
  private long patientUntilNs;

  SimFollower(World world, SimBroker self, int leaderId, int leaderEpoch) {
    this.world = world;
    this.self = self;
    this.leaderId = leaderId;
    this.leaderEpoch = leaderEpoch;
  }

  void revoke() {
    revoked = true;
  }

  void poll() {
    if (polling) {
      return; // Stalled in mid-read while the world moves on.
    }
    polling = true;
    guarded(this::step);
    polling = false;
  }

  private void step() {
    boolean impatient = world.time.nowNs() >= patientUntilNs;
    if (following != null && following.step() == Following.Step.COPY) {
      if (feed == null) {
        feed =
            new SimFeed(
                world, self, world.machine(leaderId).broker, leaderEpoch, following.endOffset());
        feed.reportProgress(following.endOffset());
      }
      if (following.copy(feed, world.copyBuffer()) == 0
          && impatient
          && following.mustRepeatReport(self.believesItIsInSync())) {
        feed.reportProgress(following.endOffset());
        patientUntilNs = world.time.nowNs() + ns(PATIENCE_MS);
      }
    } else if (following == null || impatient) {
      following = new Following(this, leaderEpoch, outOfRange);
      outOfRange = false;
      ask(following);
    }
  }

  private void ask(Following attempt) {
    patientUntilNs = world.time.nowNs() + ns(PATIENCE_MS);
    if (attempt.step() == Following.Step.ASK_EPOCH_END) {
      int epoch = attempt.epochToCheck();
      call(
          attempt,
          log -> {
            EpochEnd end =
                world.sabotage == Sabotage.KEEP_DIVERGENT_TAIL
                    ? new EpochEnd(epoch, Long.MAX_VALUE)
                    : log.endOfEpoch(epoch);
            return () -> attempt.onEpochEnd(end);
          });
    } else if (attempt.step() == Following.Step.ASK_LOG_START) {
      call(
          attempt,
          log -> {
            long start = log.start;
            return () -> attempt.onLeaderStart(start);
          });
    }
  }

  private void call(Following attempt, Function<SimLog, Runnable> question) {
    SimBroker leader = world.machine(leaderId).broker;
    world.send(
        self.id,
        leaderId,
        () ->
            leader.receive(
                () -> {
                  if (leader.serves(leaderEpoch)) {
                    Runnable answer = question.apply(leader.log);
                    world.send(
                        leaderId, self.id, () -> self.receive(() -> onAnswer(attempt, answer)));
                  }
                }));
  }

  private void onAnswer(Following attempt, Runnable answer) {
    if (attempt.equals(following)) {
      guarded(
          () -> {
            answer.run();
            ask(attempt);
          });
    }
  }

  private void guarded(Runnable action) {
    try {
      action.run();
    } catch (ApiException e) {
      outOfRange = e instanceof OffsetOutOfRangeException;
      following = null;
      feed = null;
    } catch (CommittedRecordsException e) {
      throw new AssertionError("Broker " + self.id + ": " + e.getMessage(), e);
    }
  }

  private SimLog log() {
    if (revoked) {
      throw new FencedLeaderEpochException("The epoch is over");
    }
    return self.log;
  }

  @Override
  public long startOffset() {
    return log().start;
  }

  @Override
  public long endOffset() {
    return log().end;
  }

  @Override
  public long watermark() {
    return log().watermark;
  }

  @Override
  public boolean isCompacted() {
    return false;
  }

  @Override
  public int lastEpoch() {
    return log().lastEpoch();
  }

  @Override
  public EpochEnd endOfEpoch(int epoch) {
    return log().endOfEpoch(epoch);
  }

  @Override
  public void append(ByteBuffer batches, int length) {
    for (int at = 0; at < length; at += Batch.sizeBytes(batches, at)) {
      int size = Batch.sizeBytes(batches, at);
      log().append(ByteBuffer.allocate(size).put(0, batches, at, size));
    }
  }

  @Override
  public long store() {
    if (world.waitsForDisk && world.sabotage != Sabotage.REPORT_BEFORE_FLUSH) {
      log().flushed = log().end;
    }
    return log().end;
  }

  @Override
  public void truncateTo(long offset) {
    world.truncations += offset < log().end ? 1 : 0;
    log().truncateTo(offset);
  }

  @Override
  public void restartAt(long offset) {
    log().restartAt(offset);
  }

  @Override
  public void advance(long watermark, long startOffset) {
    log().advance(watermark, startOffset);
    world.oracle.checkBelowWatermark(self.id, log());
  }
}
