package io.penstock.client.write;

import io.penstock.client.PlainHeader;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchBuilder;
import io.penstock.protocol.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.header.Header;

/** Halves a batch that a broker found too large. */
final class BatchSplitter {
  private BatchSplitter() {}

  /**
   * The halves keep the records' sequence numbers, so later batches need no new ones. They share
   * the whole's charge against {@code buffer.memory}.
   */
  static List<PendingBatch> split(PendingBatch whole, WriteSettings settings) {
    var builder = new BatchBuilder(settings.compression(), settings.compressionLevel());
    RecordCursor records = new RecordCursor();
    records.wrap(whole.buffer, 0);
    int firstCount = whole.recordCount / 2;
    int firstCharge = whole.chargedBytes / 2;
    return List.of(
        part(whole, records, builder, 0, firstCount, firstCharge),
        part(
            whole,
            records,
            builder,
            firstCount,
            whole.recordCount - firstCount,
            whole.chargedBytes - firstCharge));
  }

  private static PendingBatch part(
      PendingBatch whole,
      RecordCursor records,
      BatchBuilder builder,
      int from,
      int count,
      int chargedBytes) {
    // A new base timestamp can lengthen each record's delta to a whole varlong.
    ByteBuffer scratch = ByteBuffer.allocate(whole.buffer.capacity() * 2 + count * Long.BYTES * 2);
    builder.reset(scratch, 0, scratch.capacity());
    for (int i = 0; i < count && records.next(); i++) {
      Header[] headers = new Header[records.headerCount()];
      for (int h = 0; records.nextHeader(); h++) {
        headers[h] = new PlainHeader(records.copyHeaderKey(), records.copyHeaderValue());
      }
      if (!builder.append(records.timestamp(), records.copyKey(), records.copyValue(), headers)) {
        throw new IllegalStateException("Half a batch does not fit where the whole did");
      }
    }
    int uncompressedBytes = builder.sizeBytes();
    int sequence = Batch.baseSequence(whole.buffer, 0);
    int sizeBytes = builder.seal();
    if (Batch.isTransactional(whole.buffer, 0)) {
      Batch.markTransactional(scratch, 0);
    }
    builder.seal(
        Batch.producerId(whole.buffer, 0),
        Batch.producerEpoch(whole.buffer, 0),
        sequence == Batch.NO_SEQUENCE ? sequence : Batch.addToSequence(sequence, from));
    // The capacity bounds the uncompressed size too, should this half be split again.
    PendingBatch part =
        new PendingBatch(Math.max(uncompressedBytes, sizeBytes), chargedBytes, null);
    part.succeed(whole);
    part.stamped = true;
    part.buffer.put(0, scratch, 0, sizeBytes);
    part.sizeBytes = sizeBytes;
    part.uncompressedBytes = uncompressedBytes;
    part.largestRecordBytes = builder.largestRecordBytes();
    part.recordCount = count;
    return part;
  }
}
