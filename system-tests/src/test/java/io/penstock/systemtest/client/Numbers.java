package io.penstock.systemtest.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PartitionReader;
import io.penstock.client.RecordHandler;
import java.nio.ByteBuffer;
import java.time.Duration;

/** Records whose values are their own offsets, so that a loss, repeat or reordering shows. */
final class Numbers {
  private Numbers() {}

  static byte[] value(long number) {
    return ByteBuffer.allocate(100).putLong(number).array();
  }

  /** Reads on to an offset, checking every record. */
  static void readUpTo(PartitionReader reader, long end) {
    long[] next = {reader.position()};
    RecordHandler check =
        record -> {
          assertThat(record.offset()).isEqualTo(next[0]++);
          assertThat(record.buffer().getLong(record.valuePosition())).isEqualTo(record.offset());
        };
    while (next[0] < end) {
      assertThat(reader.poll(check, 1000, Duration.ofSeconds(60))).isPositive();
    }
  }

  static void assertEndsAt(PartitionReader reader, long end) {
    readUpTo(reader, end);
    reader.seek(PartitionReader.LATEST);
    assertThat(reader.position()).isEqualTo(end);
  }
}
