package io.penstock.broker.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.group.GroupRecord.StoredGeneration;
import io.penstock.broker.group.GroupRecord.StoredMember;
import io.penstock.broker.group.GroupRecord.StoredOffset;
import io.penstock.broker.group.GroupRecordFormat.Encoded;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.junit.jupiter.api.Test;

class GroupRecordFormatTest {
  private static final GroupRecord OFFSET =
      new GroupRecord.Offset(
          "g",
          new TopicPartition("t", 5),
          new StoredOffset(new Uuid(1, 2), 42, 7, "é", 1000, 2000));
  private static final GroupRecord GENERATION =
      new GroupRecord.Generation(
          "g",
          new StoredGeneration(
              "c",
              9,
              "r",
              "m",
              1000,
              List.of(
                  new StoredMember(
                      "m", null, new ClientOrigin("i", "h"), 3, 4, bytes("aa"), bytes("bbcc")))));

  @Test
  void offsetLayoutIsFixed() {
    assertLayout(
        OFFSET,
        "0001 000167 000174 00000005",
        "0004 000000000000002a 00000007 03c3a9 00000000000003e8 02"
            + "00 10 00000000000000010000000000000002 80fa01 08 00000000000007d0");
  }

  @Test
  void generationLayoutIsFixed() {
    assertLayout(
        GENERATION,
        "0002 000167",
        "0003 000163 00000009 000172 00016d 00000000000003e8 00000001"
            + "00016d ffff 000169 000168 00000003 00000004 00000001aa 00000002bbcc");
  }

  @Test
  void skipsKindsOfRecordThatALaterReleaseAdds() {
    assertThat(GroupRecordFormat.decode(new Encoded(bytes("0063"), bytes("00")))).isNull();
  }

  @Test
  void everyTruncationIsReported() {
    for (GroupRecord record : List.of(OFFSET, GENERATION)) {
      Encoded whole = GroupRecordFormat.encode(record);
      for (int length = 0; length < whole.value().remaining(); length++) {
        Encoded cut = new Encoded(whole.key(), whole.value().slice(0, length));
        assertThatThrownBy(() -> GroupRecordFormat.decode(cut))
            .isInstanceOf(CorruptRecordException.class);
      }
    }
  }

  private static void assertLayout(GroupRecord record, String key, String value) {
    Encoded expected = new Encoded(bytes(key), bytes(value));
    assertThat(GroupRecordFormat.encode(record)).isEqualTo(expected);
    assertThat(GroupRecordFormat.decode(expected)).isEqualTo(record);
  }

  private static ByteBuffer bytes(String hex) {
    return ByteBuffer.wrap(HexFormat.of().parseHex(hex.replace(" ", "")));
  }
}
