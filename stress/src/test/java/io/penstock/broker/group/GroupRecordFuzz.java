package io.penstock.broker.group;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.stress.CoordinatorRecords;
import io.penstock.stress.Inputs;
import io.penstock.stress.Specimens;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.protocol.types.Schema;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.group.GroupCoordinatorRecordHelpers;
import org.apache.kafka.coordinator.group.OffsetAndMetadata;
import org.apache.kafka.coordinator.group.generated.CoordinatorRecordType;
import org.apache.kafka.coordinator.group.generated.OffsetCommitValue;

/** The offsets topic: every kind of record that Kafka has, and an offset with its own expiry. */
final class GroupRecordFuzz extends CoordinatorRecords<CoordinatorRecord, GroupRecords> {
  GroupRecordFuzz() {
    super(new GroupRecords((_, _) -> {}));
  }

  @Override
  public List<byte[]> seeds() throws ReflectiveOperationException {
    var offset =
        new OffsetAndMetadata(4, OptionalInt.of(7), "é", 1, OptionalLong.of(2), Uuid.ONE_UUID);
    List<byte[]> seeds = new ArrayList<>();
    seeds.add(seed(GroupCoordinatorRecordHelpers.newOffsetCommitRecord("g", "t", 5, offset)));
    for (CoordinatorRecordType type : CoordinatorRecordType.values()) {
      ApiMessage value = type.newRecordValue();
      var schemas = (Schema[]) value.getClass().getField("SCHEMAS").get(null);
      short version = value.highestSupportedVersion();
      seeds.add(
          seed(
              MessageUtil.toCoordinatorTypePrefixedBytes(type.newRecordKey()),
              Inputs.join(new byte[] {0, (byte) version}, Specimens.ofKafka(schemas[version]))));
    }
    return seeds;
  }

  /** Only offsets are written by Penstock's own code, and from what the coordinator keeps. */
  @Override
  protected void checkRoundTrip(CoordinatorRecord record) {
    if (record.value() != null && record.value().message() instanceof OffsetCommitValue value) {
      OffsetAndMetadata offset = OffsetAndMetadata.fromRecord(-1, value);
      var again =
          storedAgain(GroupCoordinatorRecordHelpers.newOffsetCommitRecord("g", "t", 0, offset));
      assertThat(OffsetAndMetadata.fromRecord(-1, (OffsetCommitValue) again.value().message()))
          .isEqualTo(offset);
    }
  }
}
