package io.penstock.storage.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.storage.disk.Disk;
import io.penstock.storage.segment.LogSlice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A follower stops in the middle of a transaction, and its leader goes on compacting. */
class AbsentFollowerTest extends TransactionFixture {
  private static final long DAY_MS = Duration.ofDays(1).toMillis();

  @TempDir Path followersFolder;
  private SegmentedLog follower;
  private int restarts;

  @BeforeEach
  void stopInATransactionThatAborts() {
    configure(SMALL.withCompaction(DAY_MS, 0));
    follower = LogRecovery.open(followersFolder, disk, config, false, false);
    append("a=committed");
    write(1, 0, "a=aborted");
    catchUp();
    abort(1, 0);
    write(1, 1, "b=committed");
    commit(1, 1);
    compactAfter(0);
  }

  @AfterEach
  void closeFollower() {
    follower.abandon();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itCopiesAnewIfTheMarkerHasGone(boolean crashes) throws IOException {
    if (crashes) {
      follower.abandon();
      for (Path file : Disk.list(followersFolder)) {
        Files.setLastModifiedTime(file, FileTime.fromMillis(nowMs));
      }
      follower = LogRecovery.open(followersFolder, disk, config, false, false);
    }
    compactAfter(DAY_MS);
    catchUp();

    assertThat(committedOnFollower()).isEqualTo(committed()).doesNotContain("1:a=aborted");
    assertThat(restarts).isOne();
  }

  @Test
  void itKeepsItsLogWhileTheMarkerMustBeThere() {
    compactAfter(DAY_MS - 1);
    catchUp();

    assertThat(committedOnFollower()).isEqualTo(committed());
    assertThat(restarts).isZero();
  }

  private void compactAfter(long elapsedMs) {
    nowMs += elapsedMs;
    append("x=" + nowMs);
    log.roll(nowMs);
    maintain();
  }

  private void catchUp() {
    while (follower.endOffset() < log.endOffset() && restarts < 2) {
      try (LogSlice slice = log.read(follower.endOffset(), Long.MAX_VALUE, 1 << 20, true)) {
        ByteBuffer batches = slice.toBuffer();
        follower.appendAsFollower(batches, 0, batches.limit(), nowMs);
      } catch (OffsetOutOfRangeException _) {
        restarts++;
      }
    }
    follower.advanceHighWatermark(log.highWatermark());
  }

  private List<String> committedOnFollower() {
    SegmentedLog leader = log;
    log = follower;
    try {
      return committed();
    } finally {
      log = leader;
    }
  }
}
