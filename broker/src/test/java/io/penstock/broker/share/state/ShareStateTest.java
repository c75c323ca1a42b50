package io.penstock.broker.share.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.share.state.ShareState.Range;
import io.penstock.broker.share.state.StateShard.Change;
import io.penstock.broker.share.state.StateShard.Stored;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.protocol.types.RawTaggedField;
import org.apache.kafka.coordinator.share.generated.ShareSnapshotKey;
import org.apache.kafka.coordinator.share.generated.ShareSnapshotValue;
import org.apache.kafka.coordinator.share.generated.ShareUpdateKey;
import org.junit.jupiter.api.Test;

class ShareStateTest {
  private static final int RECORDS = 40;
  private static final int FINISHED = Integer.MAX_VALUE;
  private static final ShareState BEGUN = new ShareState(7, 0, List.of());

  @Test
  void writesInAnyOrderLeaveEachRecordsFurthestFate() {
    for (int seed = 0; seed < 500; seed++) {
      var random = new Random(seed);
      List<ShareState> writes = Stream.generate(() -> anyProgress(random)).limit(4).toList();
      int[] expected = new int[RECORDS];
      for (ShareState write : writes) {
        int[] fates = fates(write);
        Arrays.setAll(expected, i -> Math.max(expected[i], fates[i]));
      }
      ShareState merged = writes.stream().reduce(BEGUN, ShareState::merge);

      assertThat(fates(merged)).as("seed %d", seed).isEqualTo(expected);
      assertThat(merged.isWellFormed()).isTrue();
      assertThat(writes.reversed().stream().reduce(BEGUN, ShareState::merge)).isEqualTo(merged);
      assertThat(merged.merge(writes.getFirst())).isEqualTo(merged);
      int from = random.nextInt(RECORDS);
      assertThat(merged.finishedFrom(from))
          .isEqualTo(Arrays.stream(expected, from, RECORDS).filter(f -> f == FINISHED).count());
    }
  }

  @Test
  void finishedRecordsCoalesceAndMoveTheStart() {
    ShareState held =
        BEGUN
            .merge(new ShareState(7, 0, List.of(new Range(5, 9, true, 1))))
            .merge(new ShareState(7, 0, List.of(new Range(10, 19, true, 3))));
    assertThat(held.ranges()).containsExactly(new Range(5, 19, true, 0));
    assertThat(held.merge(new ShareState(7, 5, List.of())))
        .isEqualTo(new ShareState(7, 20, List.of()));
  }

  @Test
  void aStateThatIsCutKeepsEveryEarlierFate() {
    for (int seed = 0; seed < 500; seed++) {
      var random = new Random(seed);
      ShareState state = BEGUN.merge(anyProgress(random));
      int end = random.nextInt(RECORDS);
      int[] expected = fates(state);
      Arrays.fill(expected, end, RECORDS, 0);

      assertThat(fates(state.before(end))).as("seed %d", seed).isEqualTo(expected);
      assertThat(state.before(RECORDS)).isEqualTo(state);
    }
  }

  @Test
  void aRecordIsReadAsItWasWritten() {
    var format = new StateFormat();
    var key = new ShareKey("gröup:1", Uuid.randomUuid(), 3);
    var state = new ShareState(9, 4, List.of(new Range(4, 4, false, 2), new Range(6, 8, true, 0)));
    var change = new Change(key, new Stored(5, 4, 3L << 32, state));
    var keyBytes = ByteBuffer.wrap(format.serializeKey(change));

    assertThat(
            format.deserialize(
                keyBytes.duplicate(), ByteBuffer.wrap(format.serializeValue(change))))
        .isEqualTo(change);
    assertThat(format.deserialize(keyBytes, null)).isEqualTo(new Change(key, null));
  }

  @Test
  void anUpdateOfKafkasIsRefusedAndNotPassedOver() {
    var update = ByteBuffer.wrap(MessageUtil.toCoordinatorTypePrefixedBytes(new ShareUpdateKey()));

    assertThatThrownBy(() -> new StateFormat().deserialize(update, null))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("Only snapshots");
  }

  @Test
  void aTagThatIsCutShortIsReported() {
    var key = ByteBuffer.wrap(MessageUtil.toCoordinatorTypePrefixedBytes(new ShareSnapshotKey()));
    var value = new ShareSnapshotValue();
    value.unknownTaggedFields().add(new RawTaggedField(32_000, new byte[5]));
    var bytes = ByteBuffer.wrap(MessageUtil.toVersionPrefixedBytes((short) 0, value));

    assertThatThrownBy(() -> new StateFormat().deserialize(key, bytes))
        .hasMessageContaining("does not fit");
  }

  private static ShareState anyProgress(Random random) {
    List<Range> ranges = new ArrayList<>();
    for (int first = random.nextInt(8); first < RECORDS; first += random.nextInt(4)) {
      int last = Math.min(first + random.nextInt(4), RECORDS - 1);
      ranges.add(new Range(first, last, random.nextInt(4) == 0, random.nextInt(3)));
      first = last + 1;
    }
    return new ShareState(7, random.nextInt(6), ranges);
  }

  private static int[] fates(ShareState state) {
    int[] fates = new int[RECORDS];
    for (Range range : state.ranges()) {
      int fate = range.finished() ? FINISHED : range.deliveryCount();
      Arrays.fill(fates, (int) range.firstOffset(), (int) range.lastOffset() + 1, fate);
    }
    Arrays.fill(fates, 0, (int) state.startOffset(), FINISHED);
    return fates;
  }
}
