package io.penstock.broker.share;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.broker.partition.Partition;
import io.penstock.storage.log.Log;
import io.penstock.storage.segment.LogSlice;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.DefaultRecord;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.MemoryRecordsBuilder;
import org.apache.kafka.common.record.internal.Record;
import org.jspecify.annotations.Nullable;

/**
 * A batch of dead letters, with Kafka's headers. Making one may wait for the disk.
 *
 * @param nextOffset the offset after the last record that has its letter here
 */
record LetterBatch(ByteBuffer bytes, long nextOffset) {
  /** A batch is closed at this size, unless its first letter is larger. */
  private static final int USUAL_BYTES = 256 << 10;

  static LetterBatch of(
      String groupId, Partition source, List<DeadRecords> dead, boolean copies, int maxBytes) {
    var originals = new Originals(source.log());
    long nowMs = System.currentTimeMillis();
    MemoryRecordsBuilder batch =
        MemoryRecords.builder(
            ByteBuffer.allocate(4096),
            Compression.NONE,
            TimestampType.CREATE_TIME,
            0,
            Math.min(maxBytes, USUAL_BYTES));
    for (DeadRecords records : dead) {
      for (long offset = records.firstOffset(); offset < records.nextOffset(); offset++) {
        Header[] headers = headers(groupId, source, records, offset);
        Record original = copies ? originals.at(offset) : null;
        ByteBuffer key = original == null ? null : original.key();
        ByteBuffer value = original == null ? null : original.value();
        int aloneBytes =
            DefaultRecordBatch.RECORD_BATCH_OVERHEAD
                + DefaultRecord.sizeInBytes(0, 0, key, value, headers);
        if (aloneBytes > maxBytes) {
          // The headers still say where the record is.
          key = null;
          value = null;
        }
        if (!batch.hasRoomFor(nowMs, key, value, headers)) {
          return new LetterBatch(batch.build().buffer(), offset);
        }
        batch.append(nowMs, key, value, headers);
      }
    }
    return new LetterBatch(batch.build().buffer(), dead.getLast().nextOffset());
  }

  private static Header[] headers(
      String groupId, Partition source, DeadRecords records, long offset) {
    return new Header[] {
      header("topic", source.topicPartition().topic()),
      header("partition", source.topicPartition().partition()),
      header("offset", offset),
      header("group", groupId),
      header("delivery.count", records.deliveries()),
      // Kafka's words, since programs match on them.
      header(
          "message",
          records.rejected()
              ? "Offset rejected by client."
              : "Offset delivery count exceeded the threshold.")
    };
  }

  private static Header header(String name, Object value) {
    return new RecordHeader("__dlq.errors." + name, value.toString().getBytes(UTF_8));
  }

  /** Finds records at ascending offsets, and reads each batch once. */
  private static final class Originals {
    private final Log log;
    private Iterator<Record> records = Collections.emptyIterator();
    private @Nullable Record current;
    private long readTo;

    Originals(Log log) {
      this.log = log;
    }

    /** Null if the log no longer has the record. */
    @Nullable Record at(long offset) {
      if (offset < log.startOffset()) {
        return null;
      } else if (offset >= readTo) {
        try (LogSlice slice = log.read(offset, log.endOffset(), 1, true)) {
          MemoryRecords batch = MemoryRecords.readableRecords(slice.toBuffer());
          batch.batches().forEach(each -> each.ensureValid());
          records = batch.records().iterator();
          readTo = slice.nextOffset();
          current = null;
        }
      }
      while ((current == null || current.offset() < offset) && records.hasNext()) {
        current = records.next();
      }
      return current != null && current.offset() == offset ? current : null;
    }
  }
}
