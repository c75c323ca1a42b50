package io.penstock.storage.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.Compression;
import io.penstock.storage.checkpoint.ProducerStates;
import io.penstock.storage.segment.LogSlice;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.zip.CRC32C;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** However many producers come, a resent batch is never stored twice. */
class ManyProducersTest extends LogFixture {
  private static final int LIMIT = ProducerStates.MAX_PRODUCERS;
  private static final long IDLE_MS = Duration.ofMinutes(15).toMillis();

  private final long firstMs = nowMs;

  /** Producer N has its one batch at offset N. */
  @BeforeEach
  void fillWithProducers() {
    configure(SMALL.withSegments(2 << 20, Long.MAX_VALUE));
    for (int id = 0; id < LIMIT; id++) {
      send(log, id, 0, 0, firstMs);
    }
  }

  @Test
  void aNewProducerIsRefusedWhileAllOthersMayRetry() {
    nowMs += IDLE_MS - 1;
    assertThatThrownBy(() -> send(log, LIMIT, 0, 0, nowMs))
        .isInstanceOf(PolicyViolationException.class)
        .hasMessageContaining("50000 producers");

    assertThat(send(log, 0, 0, 0, firstMs)).isZero();
    assertThat(send(log, 0, 0, 1, nowMs)).isEqualTo(LIMIT);
    assertThat(append("not=idempotent")).isEqualTo(LIMIT + 1);
  }

  @Test
  void idleProducersMakeRoomAndTheirResendsAreNeverStored(@TempDir Path other) {
    nowMs += IDLE_MS;
    send(log, 0, 0, 1, nowMs);
    log.checkpoint();
    assertThat(send(log, LIMIT, 0, 0, nowMs)).isEqualTo(LIMIT + 1);
    assertOnlyProducerOneIsForgotten(log);

    SegmentedLog follower = LogRecovery.open(other, disk, config, false, false);
    while (follower.endOffset() < log.endOffset()) {
      try (LogSlice slice = log.read(follower.endOffset(), Long.MAX_VALUE, 1 << 20, true)) {
        follower.appendAsFollower(slice.toBuffer(), 0, slice.sizeBytes(), nowMs);
      }
    }
    assertOnlyProducerOneIsForgotten(follower);
    follower.abandon();

    crashAndReopen();
    assertOnlyProducerOneIsForgotten(log);
    log.checkpoint();
    crashAndReopen();
    assertOnlyProducerOneIsForgotten(log);
    send(log, 0, 0, 2, nowMs);
    log.truncateTo(LIMIT + 2);
    assertOnlyProducerOneIsForgotten(log);
  }

  @Test
  void aForgottenProducerGoesOnWithNewRecordsOnly() {
    nowMs += IDLE_MS;
    send(log, LIMIT, 0, 0, nowMs);
    send(log, LIMIT + 1, 0, 0, firstMs);

    assertThat(send(log, 0, 0, 1, nowMs)).isEqualTo(LIMIT + 2);
    // After a failure, a client sends what it has queued again under its next epoch.
    assertThatThrownBy(() -> send(log, 1, 1, 0, firstMs))
        .isInstanceOf(PolicyViolationException.class);
  }

  @Test
  void expiryForgetsEverything() {
    nowMs += IDLE_MS;
    send(log, LIMIT, 0, 0, nowMs);
    nowMs += config.producerIdExpirationMs();
    maintain();

    assertThat(send(log, 0, 0, 1, firstMs)).isEqualTo(LIMIT + 1);
  }

  private void assertOnlyProducerOneIsForgotten(Log replica) {
    assertThat(send(replica, 0, 0, 0, firstMs)).isZero();
    assertThatThrownBy(() -> send(replica, 1, 0, 0, firstMs))
        .isInstanceOf(PolicyViolationException.class)
        .hasMessageContaining("may have been stored");
    assertThat(send(replica, 2, 0, 0, firstMs)).isEqualTo(2);
    assertThat(replica.endOffset()).isEqualTo(LIMIT + 2);
  }

  private long send(Log target, long producerId, int producerEpoch, int sequence, long timestamp) {
    ByteBuffer batch = batch(Compression.NONE, timestamp, "k=v");
    Batch.stamp(batch, 0, producerId, (short) producerEpoch, sequence, new CRC32C());
    return target.appendAsLeader(batch, 0, epoch, nowMs);
  }
}
