package io.penstock.systemtest.onesided;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PartitionReader;
import io.penstock.client.PartitionWriter;
import io.penstock.client.RecordView;
import io.penstock.systemtest.harness.Machine;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Records whose every byte follows from their offset, so that a reader can check them all. */
public final class Payloads {
  private Payloads() {}

  public static byte[] of(long offset, int sizeBytes) {
    byte[] value = new byte[sizeBytes];
    Arrays.fill(value, (byte) (1 + offset % 251));
    ByteBuffer.wrap(value).putLong(offset);
    return value;
  }

  /** Appends the records for offsets {@code from} up to {@code to}, and waits for the broker. */
  public static void write(PartitionWriter writer, long from, long to, int sizeBytes) {
    for (long offset = from; offset < to; offset++) {
      writer.append(of(offset, sizeBytes));
    }
    writer.sync();
    assertThat(writer.acknowledgedOffset()).isEqualTo(to - 1);
  }

  /** Reads and checks exactly the records from offset {@code from} up to {@code to}. */
  public static void read(PartitionReader reader, long from, long to, int sizeBytes) {
    long[] next = {from};
    while (next[0] < to) {
      int count =
          reader.poll(
              record -> check(record, next[0]++, sizeBytes),
              Math.toIntExact(to - next[0]),
              Machine.patience());
      assertThat(count).as("records from offset %d", next[0]).isPositive();
    }
  }

  private static void check(RecordView record, long offset, int sizeBytes) {
    if (record.offset() != offset || !Arrays.equals(record.value(), of(offset, sizeBytes))) {
      throw new AssertionError(
          "Expected record " + offset + ", but got another at " + record.offset());
    }
  }
}
