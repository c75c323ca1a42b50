package io.penstock.client.read;

import io.penstock.client.PlainHeader;
import io.penstock.client.RecordView;
import io.penstock.link.Feed;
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

/** Checks the batches of one feed and steps through their records, as a view of each in turn. */
final class FeedReader implements RecordView {
  private static final int BULK_BYTES = 64 << 10;
  private static final int BULK_RECORDS = 16;

  private final Feed feed;
  private final RecordCursor records;
  private final HeaderKeys headerKeys;
  private final @Nullable BatchCopies copies;

  private final CRC32C crc = new CRC32C();
  private final long startOffset;
  private long batchEndOffset = -1;
  private int batchEpoch;
  private boolean bulk;
  private boolean starved = true;
  private boolean released = true;
  private int batchBytes;
  private @Nullable ByteBuffer copy;
  private long headersOffset = -1;
  private List<Header> headers = List.of();

  FeedReader(Feed feed, long startOffset, ReadEngine engine) {
    records = new RecordCursor(engine.maxRunRecords());
    this.feed = feed;
    headerKeys = engine.headerKeys();
    copies = engine.copies();
    this.startOffset = startOffset;
  }

  Feed feed() {
    return feed;
  }

  /**
   * Moves to the next batch, if there is one yet. A marker or an aborted batch appears to be empty.
   */
  boolean nextBatch() {
    starved = !feed.next();
    if (starved) {
      return false;
    }
    ByteBuffer buffer = feed.buffer();
    int at = feed.position();
    if (copies != null && BatchCopies.repays(buffer, feed.sizeBytes())) {
      copy = copies.copy(buffer, at, feed.sizeBytes(), copy);
      buffer = copy;
      at = 0;
    }
    if (!records.wrapIfIntact(buffer, at, feed.sizeBytes(), crc)) {
      throw new CorruptRecordException("the batch fails its checksum");
    }
    released = false;
    batchBytes = records.remainingBytes();
    // The checksum does not cover the base offset, so continuity has to vouch for it.
    long baseOffset = Batch.baseOffset(buffer, at);
    long expected = Math.max(batchEndOffset, startOffset);
    if (baseOffset < batchEndOffset || (baseOffset > expected && !feed.mayFollowGap())) {
      records.clear();
      throw new CorruptRecordException("the next batch starts at offset " + baseOffset);
    }
    batchEndOffset = Batch.nextOffset(buffer, at);
    batchEpoch = Batch.leaderEpoch(buffer, at);
    bulk = feed.sizeBytes() >= BULK_BYTES && Batch.recordCount(buffer, at) >= BULK_RECORDS;
    if (Batch.isControl(buffer, at) || feed.isAborted()) {
      records.clear();
    }
    return true;
  }

  /** Lets go of a finished batch, so that a partition costs little while others have their turn. */
  void release(int keptBytes) {
    if (!released && !records.hasNext()) {
      released = true;
      records.release(keptBytes);
      feed.release(keptBytes);
      if (copies != null && copy != null) {
        copies.giveBack(copy);
        copy = null;
      }
    }
  }

  /** What the current batch takes up, or 0 once its last record has been reached. */
  int unfinishedBatchBytes() {
    return records.hasNext() ? Math.max(batchBytes, copy == null ? 0 : copy.capacity()) : 0;
  }

  /** The decompressed size of the current batch's records that are still to come. */
  int remainingBytes() {
    return records.remainingBytes();
  }

  /** The offset after the current batch, which compaction may have left beyond its last record. */
  long batchEndOffset() {
    return batchEndOffset;
  }

  /** Whether the current batch is large, and was gathered from many records. */
  boolean isBulk() {
    return bulk;
  }

  void onNews() {
    starved = false;
  }

  /** Whether the feed ran dry, and its link has not said since that there may be more. */
  boolean isStarved() {
    return starved;
  }

  boolean hasRecord() {
    return records.hasNext();
  }

  /** Moves to the next record of the current batch, if it has one. */
  boolean nextRecord() {
    return records.next();
  }

  /** The same, if the next record has been found already. */
  boolean nextFoundRecord() {
    return records.nextOfRun();
  }

  /** Makes the current record the next one as well. */
  void repeatRecord() {
    records.stepBack();
  }

  @Override
  public long offset() {
    return records.offset();
  }

  @Override
  public long timestamp() {
    return records.timestamp();
  }

  @Override
  public TimestampType timestampType() {
    return records.timestampType();
  }

  @Override
  public int leaderEpoch() {
    return batchEpoch;
  }

  @Override
  public ByteBuffer buffer() {
    return records.buffer();
  }

  @Override
  public int keyPosition() {
    return records.keyPosition();
  }

  @Override
  public int keyLength() {
    return records.keyLength();
  }

  @Override
  public int valuePosition() {
    return records.valuePosition();
  }

  @Override
  public int valueLength() {
    return records.valueLength();
  }

  @Override
  public int headerCount() {
    return records.headerCount();
  }

  @Override
  public byte @Nullable [] key() {
    return records.copyKey();
  }

  @Override
  public byte @Nullable [] value() {
    return records.copyValue();
  }

  @Override
  public List<Header> headers() {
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
