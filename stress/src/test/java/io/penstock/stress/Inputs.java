package io.penstock.stress;

import io.penstock.protocol.Words;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchBuilder;
import io.penstock.protocol.record.Compression;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/** Makes and repairs the inputs that several targets share. */
public final class Inputs {
  private static final int BATCH_LENGTH = 8;
  private static final int BATCH_CRC = 17;

  private Inputs() {}

  /** An input whose first byte makes a choice. */
  public static byte[] choosing(int choice, byte[] rest) {
    return join(new byte[] {(byte) choice}, rest);
  }

  public static int choice(byte[] input, int choices) {
    return input.length == 0 ? 0 : Byte.toUnsignedInt(input[0]) % choices;
  }

  public static byte[] rest(byte[] input) {
    return Arrays.copyOfRange(input, Math.min(1, input.length), input.length);
  }

  public static byte[] join(byte[]... parts) {
    var all = ByteBuffer.allocate(Arrays.stream(parts).mapToInt(part -> part.length).sum());
    Arrays.stream(parts).forEach(all::put);
    return all.array();
  }

  /** From zero to the limit. */
  public static byte[] bytes(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.limit()];
    buffer.get(0, bytes);
    return bytes;
  }

  /** A batch whose records take turns at having keys, values and headers. */
  public static ByteBuffer batch(Compression codec, int records, long producerId, int sequence) {
    Header[] headers = {new RecordHeader("trace", new byte[3]), new RecordHeader("é", null)};
    ByteBuffer batch = ByteBuffer.allocate(200 + 300 * records);
    var builder = new BatchBuilder(codec, Compression.DEFAULT_LEVEL);
    builder.reset(batch, 0, batch.limit());
    for (int i = 0; i < records; i++) {
      builder.append(
          1_000_000 + 70L * i,
          i % 4 == 3 ? null : new byte[] {(byte) (i % 3)},
          i % 5 == 4 ? null : new byte[i % 7 == 6 ? 130 : i % 7],
          i % 3 == 1 ? headers : BatchBuilder.NO_HEADERS);
    }
    return batch.limit(builder.seal(producerId, (short) (producerId < 0 ? -1 : 0), sequence));
  }

  public static ByteBuffer transactional(ByteBuffer batch) {
    Batch.markTransactional(batch, 0);
    repairBatch(batch, 0, batch.limit());
    return batch;
  }

  /** Gives a range the length and CRC of one batch, if it is long enough to be one. */
  public static void repairBatch(ByteBuffer bytes, int position, int sizeBytes) {
    if (sizeBytes >= Batch.HEADER_BYTES) {
      bytes.putInt(position + BATCH_LENGTH, sizeBytes - Batch.PREFIX_BYTES);
      int from = Batch.CHECKSUMMED_FROM;
      bytes.putInt(position + BATCH_CRC, crc(bytes.slice(position + from, sizeBytes - from)));
    }
  }

  public static int crc(ByteBuffer bytes) {
    var crc = new CRC32C();
    crc.update(bytes);
    return (int) crc.getValue();
  }

  /** Folds the words of a range into a shared layout's checksum. */
  public static long mix(long checksum, ByteBuffer memory, int from, int to) {
    for (int position = from; position < to; position += Long.BYTES) {
      checksum = Words.mix(checksum, Words.get(memory, position));
    }
    return checksum;
  }
}
