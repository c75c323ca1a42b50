package io.penstock.protocol.record;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.apache.kafka.common.errors.RecordTooLargeException;

/**
 * Gives batches the codec that a topic's {@code compression.type} names.
 *
 * @param level the codec's level, or {@link Compression#DEFAULT_LEVEL}
 */
public record BatchRecoder(Compression compression, int level) {
  public boolean mustRecode(ByteBuffer buffer, int position) {
    return Batch.compression(buffer, position) != compression;
  }

  /**
   * Returns a copy of a valid batch, from position zero, that differs only in its codec.
   *
   * @throws RecordTooLargeException if the copy would exceed {@code maxBytes}
   */
  public ByteBuffer recode(ByteBuffer buffer, int position, int maxBytes) {
    RecordCursor cursor = new RecordCursor();
    cursor.wrap(buffer, position);
    int start = cursor.recordEnd();
    int end = start;
    while (cursor.next()) {
      end = cursor.recordEnd();
    }
    ByteBuffer body =
        compression == Compression.NONE
            ? cursor.buffer().slice(start, end - start)
            : new Compressor(compression, level).compress(cursor.buffer(), start, end - start);
    int sizeBytes = Batch.HEADER_BYTES + body.limit();
    if (sizeBytes > maxBytes) {
      throw new RecordTooLargeException(
          "With the topic's compression.type the batch has "
              + sizeBytes
              + " bytes, but max.message.bytes is "
              + maxBytes);
    }
    ByteBuffer result = ByteBuffer.allocate(sizeBytes);
    result
        .put(0, buffer, position, Batch.HEADER_BYTES)
        .put(Batch.HEADER_BYTES, body, 0, body.limit());
    result.putInt(Batch.LENGTH, sizeBytes - Batch.PREFIX_BYTES);
    result.putShort(
        Batch.ATTRIBUTES,
        (short) ((Batch.attributes(buffer, position) & ~Batch.CODEC_MASK) | compression.id()));
    Batch.renewCrc(result, 0, new CRC32C());
    return result;
  }
}
