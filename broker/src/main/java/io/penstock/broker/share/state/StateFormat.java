package io.penstock.broker.share.state;

import io.penstock.broker.share.state.ShareState.Range;
import io.penstock.broker.share.state.StateShard.Change;
import io.penstock.broker.share.state.StateShard.Stored;
import io.penstock.protocol.codec.Codec;
import io.penstock.protocol.codec.FieldReader;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.protocol.types.RawTaggedField;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.Deserializer;
import org.apache.kafka.coordinator.common.runtime.Serializer;
import org.apache.kafka.coordinator.share.ShareCoordinatorRecordSerde;
import org.apache.kafka.coordinator.share.generated.ShareSnapshotKey;
import org.apache.kafka.coordinator.share.generated.ShareSnapshotValue;
import org.jspecify.annotations.Nullable;

/** The records of the state topic. They are Kafka's snapshots, so that its tools can print them. */
final class StateFormat implements Serializer<Change>, Deserializer<Change> {
  private static final short VALUE_VERSION = 0;
  private static final byte AVAILABLE = 0;
  private static final byte ARCHIVED = 4;

  /** The tagged field with the writer's epoch and the serial, which Kafka lacks. */
  private static final int ORIGIN_TAG = 32_000;

  private final ShareCoordinatorRecordSerde kafka = new ShareCoordinatorRecordSerde();

  @Override
  public byte[] serializeKey(Change change) {
    ShareKey key = change.key();
    return MessageUtil.toCoordinatorTypePrefixedBytes(
        new ShareSnapshotKey()
            .setGroupId(key.groupId())
            .setTopicId(key.topicId())
            .setPartition(key.partition()));
  }

  @Override
  public byte @Nullable [] serializeValue(Change change) {
    Stored stored = change.stored();
    if (stored == null) {
      return null;
    }
    ShareState state = stored.state();
    long finished = state.finishedFrom(state.startOffset());
    var value =
        new ShareSnapshotValue()
            .setStateEpoch(state.stateEpoch())
            .setLeaderEpoch(stored.leaderEpoch())
            .setStartOffset(state.startOffset())
            .setDeliveryCompleteCount((int) Math.min(finished, Integer.MAX_VALUE));
    var origin = ByteBuffer.allocate(Integer.BYTES + Long.BYTES);
    origin.putInt(stored.writerEpoch()).putLong(stored.serial());
    value.unknownTaggedFields().add(new RawTaggedField(ORIGIN_TAG, origin.array()));
    for (Range range : state.ranges()) {
      value
          .stateBatches()
          .add(
              new ShareSnapshotValue.StateBatch()
                  .setFirstOffset(range.firstOffset())
                  .setLastOffset(range.lastOffset())
                  .setDeliveryState(range.finished() ? ARCHIVED : AVAILABLE)
                  .setDeliveryCount((short) range.deliveryCount()));
    }
    return MessageUtil.toVersionPrefixedBytes(VALUE_VERSION, value);
  }

  @Override
  public Change deserialize(ByteBuffer key, @Nullable ByteBuffer value) {
    CoordinatorRecord record = kafka.deserialize(key, value);
    if (!(record.key() instanceof ShareSnapshotKey name)) {
      // Passing over Kafka's updates would deliver finished records again.
      throw new IllegalArgumentException("Only snapshots can be read, and not " + record.key());
    }
    return new Change(
        new ShareKey(name.groupId(), name.topicId(), name.partition()),
        record.value() == null ? null : decode((ShareSnapshotValue) record.value().message()));
  }

  private static Stored decode(ShareSnapshotValue value) {
    List<Range> ranges =
        value.stateBatches().stream()
            .map(
                batch ->
                    new Range(
                        batch.firstOffset(),
                        batch.lastOffset(),
                        batch.deliveryState() != AVAILABLE,
                        batch.deliveryCount()))
            .toList();
    var state = new ShareState(value.stateEpoch(), value.startOffset(), ranges);
    for (RawTaggedField field : value.unknownTaggedFields()) {
      if (field.tag() == ORIGIN_TAG) {
        var origin = new FieldReader(ByteBuffer.wrap(field.data()));
        return new Stored(
            value.leaderEpoch(), origin.read(Codec.INT32), origin.read(Codec.INT64), state);
      }
    }
    return new Stored(value.leaderEpoch(), StateCall.NO_LEADER, 0, state);
  }
}
