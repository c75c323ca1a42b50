package io.penstock.broker.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.group.GroupCoordinatorRecordHelpers;
import org.apache.kafka.coordinator.group.OffsetAndMetadata;
import org.apache.kafka.coordinator.group.generated.GroupMetadataValue;
import org.apache.kafka.coordinator.group.generated.OffsetCommitValue;
import org.junit.jupiter.api.Test;

/** The bytes here are those that the first release writes and reads. */
class GroupRecordsTest {
  private static final String OFFSET_KEY = "0001 000167 000174 00000005";
  private static final String OFFSET =
      "0004 000000000000002a 00000007 03c3a9 00000000000003e8 02"
          + "00 10 00000000000000010000000000000002 80fa01 08 00000000000007d0";
  private static final String GENERATION_KEY = "0002 000167";
  private static final String GENERATION =
      "0003 000163 00000009 000172 00016d 00000000000003e8 00000001"
          + "00016d ffff 000169 000168 00000003 00000004 00000001aa 00000002bbcc";

  private final GroupRecords records = new GroupRecords((_, _) -> {});

  @Test
  void offsetKeepsItsTopicIdAndItsExpiry() {
    var offset =
        new OffsetAndMetadata(
            42, OptionalInt.of(7), "é", 1000, OptionalLong.of(2000), new Uuid(1, 2));
    CoordinatorRecord record =
        GroupCoordinatorRecordHelpers.newOffsetCommitRecord("g", "t", 5, offset);

    assertThat(records.serializeKey(record)).isEqualTo(bytes(OFFSET_KEY).array());
    assertThat(records.serializeValue(record)).isEqualTo(bytes(OFFSET).array());
    var read =
        (OffsetCommitValue) records.deserialize(bytes(OFFSET_KEY), bytes(OFFSET)).value().message();
    assertThat(OffsetAndMetadata.fromRecord(offset.recordOffset, read)).isEqualTo(offset);
  }

  @Test
  void generationIsReadAndWrittenTheSame() {
    CoordinatorRecord record = records.deserialize(bytes(GENERATION_KEY), bytes(GENERATION));

    var value = (GroupMetadataValue) record.value().message();
    assertThat(
            List.of(
                value.generation(), value.leader(), value.members().getFirst().sessionTimeout()))
        .isEqualTo(List.of(9, "m", 4));
    assertThat(records.serializeValue(record)).isEqualTo(bytes(GENERATION).array());
  }

  @Test
  void everyTruncationIsReported() {
    Map.of(OFFSET_KEY, OFFSET, GENERATION_KEY, GENERATION)
        .forEach(
            (key, value) -> {
              for (int length = 0; length < bytes(value).remaining(); length++) {
                ByteBuffer cut = bytes(value).slice(0, length);
                assertThatThrownBy(() -> records.deserialize(bytes(key), cut))
                    .hasMessageContaining("Could not read");
              }
            });
  }

  @Test
  void anExpiryThatIsCutShortIsReported() {
    ByteBuffer value = bytes(OFFSET.replace("08 00000000000007d0", "02 07d0"));

    assertThatThrownBy(() -> records.deserialize(bytes(OFFSET_KEY), value))
        .hasMessageContaining("does not fit");
  }

  private static ByteBuffer bytes(String hex) {
    return ByteBuffer.wrap(HexFormat.of().parseHex(hex.replace(" ", "")));
  }
}
