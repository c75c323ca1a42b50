package io.penstock.broker.group;

import io.penstock.protocol.codec.Codec;
import java.nio.ByteBuffer;
import java.util.function.BiConsumer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.protocol.types.RawTaggedField;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.Deserializer;
import org.apache.kafka.coordinator.common.runtime.Serializer;
import org.apache.kafka.coordinator.group.GroupCoordinatorRecordSerde;
import org.apache.kafka.coordinator.group.generated.OffsetCommitKey;
import org.apache.kafka.coordinator.group.generated.OffsetCommitValue;
import org.apache.kafka.coordinator.group.generated.ShareGroupStatePartitionMetadataValue;
import org.jspecify.annotations.Nullable;

/**
 * The keys and values of the offsets topic. They are Kafka's, so tools that read the topic work.
 *
 * <p>One thing differs. Kafka stores an offset that has an expiry of its own in version 1, which
 * has no topic id and which the first release cannot read. Here it stays in version 4, with the
 * expiry as a tagged field that Kafka passes over.
 */
final class GroupRecords implements Serializer<CoordinatorRecord>, Deserializer<CoordinatorRecord> {
  private static final short OFFSET_VERSION = 4;
  private static final int EXPIRY_TAG = 32000;
  private static final long NO_EXPIRY = -1;

  private final GroupCoordinatorRecordSerde kafka = new GroupCoordinatorRecordSerde();
  private final BiConsumer<Uuid, String> onTopicRead;

  /** Tells the listener the topic of each offset and share-partition that is read. */
  GroupRecords(BiConsumer<Uuid, String> onTopicRead) {
    this.onTopicRead = onTopicRead;
  }

  @Override
  public byte[] serializeKey(CoordinatorRecord record) {
    return kafka.serializeKey(record);
  }

  @Override
  public byte @Nullable [] serializeValue(CoordinatorRecord record) {
    OffsetCommitValue offset = offsetOf(record);
    if (offset == null || offset.expireTimestamp() == NO_EXPIRY) {
      return kafka.serializeValue(record);
    }
    OffsetCommitValue tagged = offset.duplicate().setExpireTimestamp(NO_EXPIRY);
    byte[] expiry = ByteBuffer.allocate(Long.BYTES).putLong(offset.expireTimestamp()).array();
    tagged.unknownTaggedFields().add(new RawTaggedField(EXPIRY_TAG, expiry));
    return MessageUtil.toVersionPrefixedBytes(OFFSET_VERSION, tagged);
  }

  @Override
  public CoordinatorRecord deserialize(ByteBuffer key, @Nullable ByteBuffer value) {
    CoordinatorRecord record = kafka.deserialize(key, value);
    OffsetCommitValue offset = offsetOf(record);
    if (offset != null) {
      for (RawTaggedField field : offset.unknownTaggedFields()) {
        if (field.tag() == EXPIRY_TAG) {
          offset.setExpireTimestamp(Codec.INT64.decode(field.data()));
        }
      }
      onTopicRead.accept(offset.topicId(), ((OffsetCommitKey) record.key()).topic());
    } else if (record.value() != null
        && record.value().message() instanceof ShareGroupStatePartitionMetadataValue shares) {
      shares
          .initializingTopics()
          .forEach(each -> onTopicRead.accept(each.topicId(), each.topicName()));
      shares
          .initializedTopics()
          .forEach(each -> onTopicRead.accept(each.topicId(), each.topicName()));
      shares.deletingTopics().forEach(each -> onTopicRead.accept(each.topicId(), each.topicName()));
    }
    return record;
  }

  private static @Nullable OffsetCommitValue offsetOf(CoordinatorRecord record) {
    return record.value() != null && record.value().message() instanceof OffsetCommitValue offset
        ? offset
        : null;
  }
}
