package io.penstock.broker.replication.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.replication.CommittedRecordsException;
import io.penstock.broker.replication.Following;
import io.penstock.protocol.record.Batch;
import io.penstock.storage.EpochEnd;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The divergence check, case by case, for a log with one batch from epoch 1 and one from 3. */
class FollowingTest {
  private final World world = new World(0, Sabotage.NONE);
  private final SimLog log = world.machine(1).log;
  private long firstEnd;

  @BeforeEach
  void fill() {
    append(1);
    firstEnd = log.end;
    append(3);
    log.checkpoint();
  }

  @Test
  void cutsAnEpochThatTheLeaderNeverHad() {
    Following following = follow(false);

    following.onEpochEnd(new EpochEnd(2, 100));
    assertThat(log.end).isEqualTo(firstEnd);
    assertThat(following.step()).isEqualTo(Following.Step.ASK_EPOCH_END);
    assertThat(following.epochToCheck()).isOne();
  }

  @Test
  void neverCutsBelowItsWatermark() {
    log.advance(log.end, 0);

    assertThatThrownBy(() -> follow(false).onEpochEnd(new EpochEnd(1, firstEnd)))
        .isInstanceOf(CommittedRecordsException.class);
    assertThat(log.batches).hasSize(2);
  }

  @Test
  void dropsForGoodWhatTheLeaderCanNoLongerVouchFor() {
    long end = log.end;
    Following following = follow(false);
    following.onEpochEnd(new EpochEnd(3, end));

    following.onLeaderStart(end);
    log.crash(log.end);

    assertThat(log.batches).isEmpty();
    assertThat(log.start).isEqualTo(end);
  }

  @Test
  void anEmptyLogKeepsItsPlaceUnlessTheLeaderRefusesIt() {
    long end = log.end;
    log.restartAt(end);

    follow(false).onLeaderStart(0);
    assertThat(log.end).isEqualTo(end);

    follow(true).onLeaderStart(0);
    assertThat(log.end).isZero();
  }

  private Following follow(boolean outOfRange) {
    return new Following(new SimFollower(world, world.machine(1).broker, 2, 5), 5, outOfRange);
  }

  private void append(int epoch) {
    ByteBuffer batch = world.newBatch();
    Batch.assign(batch, 0, log.end, epoch);
    log.append(batch);
  }
}
