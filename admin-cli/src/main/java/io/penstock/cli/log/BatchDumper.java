package io.penstock.cli.log;

import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.cli.console.Table;
import io.penstock.cli.records.Content;
import io.penstock.cli.records.RecordJson;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.Marker;
import io.penstock.protocol.record.RecordCursor;
import io.penstock.storage.folder.StoredPartition;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/** Prints one partition's batches as they are read, so a log of any size takes little memory. */
final class BatchDumper {
  private final Console console;
  private final JsonOption report;
  private final TopicPartition partition;
  private final long fromOffset;
  private final RecordCursor cursor = new RecordCursor();

  record Summary(
      String topic,
      int partition,
      long baseOffset,
      long lastOffset,
      int records,
      int bytes,
      int leaderEpoch,
      long maxTimestamp,
      String compression,
      long producerId,
      int sequence,
      String transaction,
      String file,
      int position) {}

  BatchDumper(Console console, JsonOption report, StoredPartition stored, long fromOffset) {
    this.console = console;
    this.report = report;
    this.partition = new TopicPartition(stored.topic(), stored.partition());
    this.fromOffset = fromOffset;
  }

  void printBatch(Path file, int position, ByteBuffer batch) {
    if (Batch.lastOffset(batch, 0) < fromOffset) {
      return;
    }
    Summary summary =
        new Summary(
            partition.topic(),
            partition.partition(),
            Batch.baseOffset(batch, 0),
            Batch.lastOffset(batch, 0),
            Batch.recordCount(batch, 0),
            Batch.sizeBytes(batch, 0),
            Batch.leaderEpoch(batch, 0),
            Batch.maxTimestamp(batch, 0),
            Batch.compression(batch, 0).name().toLowerCase(Locale.ROOT),
            Batch.producerId(batch, 0),
            Batch.baseSequence(batch, 0),
            transactionOf(batch),
            String.valueOf(file.getFileName()),
            position);
    report.print(summary, () -> Table.pairs(summary) + "\n");
  }

  void printRecords(Path file, int position, ByteBuffer batch) {
    if (Batch.lastOffset(batch, 0) < fromOffset || Batch.isControl(batch, 0)) {
      return;
    }
    StringBuilder lines = new StringBuilder();
    cursor.wrap(batch, 0);
    while (cursor.next()) {
      if (cursor.offset() >= fromOffset) {
        lines.append(RecordJson.format(partition, cursor.offset(), content())).append('\n');
      }
    }
    console.print(lines.toString());
  }

  private static String transactionOf(ByteBuffer batch) {
    Marker marker = Marker.read(batch, 0);
    if (marker != null) {
      return marker.commit() ? "commit" : "abort";
    }
    return Batch.isTransactional(batch, 0) ? "records" : "none";
  }

  private Content content() {
    List<Header> headers = new ArrayList<>();
    while (cursor.nextHeader()) {
      headers.add(new RecordHeader(cursor.copyHeaderKey(), cursor.copyHeaderValue()));
    }
    return Content.of(cursor.timestamp(), cursor.copyKey(), cursor.copyValue(), headers);
  }
}
