package io.penstock.broker.group;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.group.GroupCoordinatorShard;
import org.apache.kafka.coordinator.group.OffsetAndMetadata;
import org.apache.kafka.coordinator.group.generated.GroupMetadataKey;
import org.apache.kafka.coordinator.group.generated.OffsetCommitKey;

/**
 * Keeps each offset for the whole retention after its commit. In a classic group that once had
 * members Kafka counts only from when it emptied, and so deletes the offset of a reset, or of a
 * consumer that assigns its own partitions, however fresh.
 */
final class OffsetRetention {
  /** The key of the timer that deletes expired offsets, and then their groups. */
  static final String TIMER = "expire-group-metadata";

  private OffsetRetention() {}

  /** Kafka's tombstones, without those of fresh offsets and of their groups. */
  static List<CoordinatorRecord> spareFreshOffsets(
      List<CoordinatorRecord> tombstones, GroupCoordinatorShard shard, long retentionMs) {
    long freshAfterMs = System.currentTimeMillis() - retentionMs;
    Function<OffsetCommitKey, OffsetAndMetadata> offsets = KafkaInternals.offsetsOf(shard);
    Set<String> sparedGroups = new HashSet<>();
    List<CoordinatorRecord> due = new ArrayList<>();
    for (CoordinatorRecord tombstone : tombstones) { // A group's comes after those of its offsets.
      switch (tombstone.key()) {
        case OffsetCommitKey key when isFresh(offsets.apply(key), freshAfterMs) ->
            sparedGroups.add(key.group());
        case GroupMetadataKey key when sparedGroups.contains(key.group()) -> {}
        default -> due.add(tombstone);
      }
    }
    return due;
  }

  private static boolean isFresh(OffsetAndMetadata offset, long freshAfterMs) {
    return offset.expireTimestampMs.isEmpty() && offset.commitTimestampMs > freshAfterMs;
  }
}
