package io.penstock.protocol.record;

import java.nio.ByteBuffer;
import java.util.function.Predicate;
import java.util.zip.CRC32C;

/** Removes records from a batch, for compaction. */
public final class BatchFilter {
  private final RecordCursor cursor = new RecordCursor();
  private final CRC32C crc = new CRC32C();

  /**
   * Returns the batch with only the records that {@code keep} accepts, perhaps none. It keeps its
   * offsets, sequences and codec, so consumers move past it and producers are still recognised.
   *
   * @param batch one intact batch from zero to its limit, which this call may overwrite
   */
  public ByteBuffer filter(ByteBuffer batch, Predicate<RecordCursor> keep) {
    cursor.wrap(batch, 0);
    ByteBuffer records = cursor.buffer();
    int start = cursor.recordEnd();
    int end = start;
    int count = 0;
    long maxTimestamp = Batch.NO_TIMESTAMP;
    while (cursor.next()) {
      if (keep.test(cursor)) {
        int length = cursor.recordEnd() - cursor.recordStart();
        if (end != cursor.recordStart()) {
          records.put(end, records, cursor.recordStart(), length);
        }
        end += length;
        count++;
        maxTimestamp = Math.max(maxTimestamp, cursor.timestamp());
      }
    }
    if (count == Batch.recordCount(batch, 0)) {
      return batch;
    }
    Compression compression = count == 0 ? Compression.NONE : Batch.compression(batch, 0);
    ByteBuffer body =
        compression == Compression.NONE
            ? records.slice(start, end - start)
            : new Compressor(compression, Compression.DEFAULT_LEVEL)
                .compress(records, start, end - start);
    ByteBuffer result = ByteBuffer.allocate(Batch.HEADER_BYTES + body.limit());
    result.put(0, batch, 0, Batch.HEADER_BYTES).put(Batch.HEADER_BYTES, body, 0, body.limit());
    result.putInt(Batch.LENGTH, result.limit() - Batch.PREFIX_BYTES);
    result.putShort(
        Batch.ATTRIBUTES,
        (short) ((Batch.attributes(batch, 0) & ~Batch.CODEC_MASK) | compression.id()));
    result.putInt(Batch.RECORD_COUNT, count);
    if (count > 0) {
      result.putLong(Batch.MAX_TIMESTAMP, maxTimestamp);
    }
    Batch.renewCrc(result, 0, crc);
    return result;
  }
}
