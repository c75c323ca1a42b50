package io.penstock.client.read;

import io.penstock.client.PlainHeader;
import io.penstock.client.RecordView;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/** Checks one batch after another and steps through its records, as a view of each in turn. */
public class BatchView implements RecordView {
  private static final int BULK_BYTES = 64 << 10;
  private static final int BULK_RECORDS = 16;

  final RecordCursor records;
  private final HeaderKeys headerKeys;
  private final @Nullable BatchCopies copies;
  private final CRC32C crc = new CRC32C();

  private long baseOffset;
  private long endOffset;
  private int batchEpoch;
  private boolean bulk;
  private int batchBytes;
  private @Nullable ByteBuffer copy;
  private long headersOffset = -1;
  private List<Header> headers = List.of();

  /** For a user that copies whatever it reads. */
  public BatchView(int maxRunRecords) {
    this(maxRunRecords, new HeaderKeys(), new BatchCopies());
  }

  BatchView(int maxRunRecords, HeaderKeys headerKeys, @Nullable BatchCopies copies) {
    records = new RecordCursor(maxRunRecords);
    this.headerKeys = headerKeys;
    this.copies = copies;
  }

  /** Moves to just before a batch's first record. A marker appears to be empty. */
  public final void wrap(ByteBuffer source, int position, int sizeBytes) {
    ByteBuffer buffer = source;
    int at = position;
    if (copies != null && BatchCopies.repays(buffer, sizeBytes)) {
      copy = copies.copy(buffer, at, sizeBytes, copy);
      buffer = copy;
      at = 0;
    }
    if (!records.wrapIfIntact(buffer, at, sizeBytes, crc)) {
      throw new CorruptRecordException("the batch fails its checksum");
    }
    batchBytes = records.remainingBytes();
    baseOffset = Batch.baseOffset(buffer, at);
    endOffset = Batch.nextOffset(buffer, at);
    batchEpoch = Batch.leaderEpoch(buffer, at);
    bulk = sizeBytes >= BULK_BYTES && Batch.recordCount(buffer, at) >= BULK_RECORDS;
    headersOffset = -1;
    if (Batch.isControl(buffer, at)) {
      records.clear();
    }
  }

  /** Forgets the batch, and keeps no buffer of over {@code keptBytes}. */
  public final void unwrap(int keptBytes) {
    records.release(keptBytes);
    if (copies != null && copy != null) {
      copies.giveBack(copy);
      copy = null;
    }
  }

  final long wrappedBaseOffset() {
    return baseOffset;
  }

  final long wrappedEndOffset() {
    return endOffset;
  }

  /** What the current batch takes up, or 0 once its last record has been reached. */
  final int unfinishedBatchBytes() {
    return records.hasNext() ? Math.max(batchBytes, copy == null ? 0 : copy.capacity()) : 0;
  }

  /** The decompressed size of the current batch's records that are still to come. */
  public final int remainingBytes() {
    return records.remainingBytes();
  }

  /** The decompressed size of the current record. */
  public final int recordBytes() {
    return records.recordBytes();
  }

  /** Whether the current batch is large, and was gathered from many records. */
  final boolean isBulk() {
    return bulk;
  }

  public final boolean hasRecord() {
    return records.hasNext();
  }

  /** Moves to the next record of the current batch, if it has one. */
  public final boolean nextRecord() {
    return records.next();
  }

  /** The same, if the next record has been found already. */
  final boolean nextFoundRecord() {
    return records.nextOfRun();
  }

  /** Makes the current record the next one as well. */
  public final void repeatRecord() {
    records.stepBack();
  }

  @Override
  public final long offset() {
    return records.offset();
  }

  @Override
  public final long timestamp() {
    return records.timestamp();
  }

  @Override
  public final TimestampType timestampType() {
    return records.timestampType();
  }

  @Override
  public final int leaderEpoch() {
    return batchEpoch;
  }

  @Override
  public final ByteBuffer buffer() {
    return records.buffer();
  }

  @Override
  public final int keyPosition() {
    return records.keyPosition();
  }

  @Override
  public final int keyLength() {
    return records.keyLength();
  }

  @Override
  public final int valuePosition() {
    return records.valuePosition();
  }

  @Override
  public final int valueLength() {
    return records.valueLength();
  }

  @Override
  public final int headerCount() {
    return records.headerCount();
  }

  @Override
  public final byte @Nullable [] key() {
    return records.copyKey();
  }

  @Override
  public final byte @Nullable [] value() {
    return records.copyValue();
  }

  @Override
  public final List<Header> headers() {
    // The cursor walks headers only once, so they are kept for a second call.
    if (headersOffset != offset()) {
      headers = copyHeaders();
      headersOffset = offset();
    }
    return headers;
  }

  private List<Header> copyHeaders() {
    if (!records.nextHeader()) {
      return List.of();
    }
    Header first = copyHeader(0);
    if (!records.nextHeader()) {
      return List.of(first);
    }
    List<Header> copies = new ArrayList<>();
    copies.add(first);
    do {
      copies.add(copyHeader(copies.size()));
    } while (records.nextHeader());
    return Collections.unmodifiableList(copies);
  }

  private Header copyHeader(int index) {
    return new PlainHeader(headerKeys.current(records, index), records.copyHeaderValue());
  }
}
