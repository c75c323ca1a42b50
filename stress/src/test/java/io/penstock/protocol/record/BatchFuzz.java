package io.penstock.protocol.record;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.stress.FuzzTarget;
import io.penstock.stress.Inputs;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.internal.MemoryRecords;

/**
 * Record batches. No reader may leave the batch. Whatever the broker accepts, all of Penstock's
 * readers and Kafka's consumer must read alike, also once it is recoded or compacted.
 */
class BatchFuzz implements FuzzTarget {
  private record Seen(
      long offset, long timeMs, ByteBuffer key, ByteBuffer value, List<Header> headers) {}

  private final BatchValidator validator = new BatchValidator();
  private final RecordCursor cursor = new RecordCursor();

  @Override
  public List<byte[]> seeds() {
    return List.of(
        Inputs.bytes(Inputs.batch(Compression.NONE, 1, -1, -1)),
        Inputs.bytes(Inputs.batch(Compression.NONE, 8, 7, 0)),
        Inputs.bytes(Inputs.transactional(Inputs.batch(Compression.NONE, 70, 7, 0))));
  }

  @Override
  public boolean accepts(byte[] input) {
    ByteBuffer batch = ByteBuffer.wrap(input);
    if (input.length >= Batch.HEADER_BYTES) {
      setCodec(batch, Compression.NONE);
    }
    return accepts(batch);
  }

  static void setCodec(ByteBuffer batch, Compression codec) {
    int attributes = Batch.attributes(batch, 0) & ~Batch.CODEC_MASK;
    batch.putShort(Batch.ATTRIBUTES, (short) (attributes | codec.id()));
  }

  final boolean accepts(ByteBuffer batch) {
    Inputs.repairBatch(batch, 0, batch.limit());
    readUnchecked(batch);
    try {
      validator.validate(batch, 0, batch.limit(), BatchRules.LENIENT, 0);
    } catch (CorruptRecordException
        | InvalidRecordException
        | InvalidTimestampException
        | RecordTooLargeException _) {
      return false;
    }
    List<Seen> records = read(batch);
    assertThat(records).hasSize(Batch.recordCount(batch, 0));
    assertThat(readAsKafka(batch)).isEqualTo(records);
    try (var scanner = new RecordScanner(batch, 0)) {
      for (Seen record : records) {
        assertThat(scanner.next() && scanner.timestamp() == record.timeMs()).isTrue();
      }
    }
    var recoder = new BatchRecoder(Compression.NONE, Compression.DEFAULT_LEVEL);
    assertThat(read(recoder.recode(batch, 0, Integer.MAX_VALUE))).isEqualTo(records);
    assertThat(read(new BatchFilter().filter(batch, record -> record.offset() % 2 == 1)))
        .isEqualTo(records.stream().filter(record -> record.offset() % 2 == 1).toList());
    return true;
  }

  /** A client or a follower reads batches that this broker never checked. */
  private void readUnchecked(ByteBuffer batch) {
    if (batch.limit() < Batch.HEADER_BYTES) {
      return;
    }
    Marker marker = Marker.read(batch, 0);
    if (marker != null) {
      assertThat(Marker.read(marker.encode(0), 0)).isEqualTo(marker);
    }
    try {
      var _ = read(batch);
    } catch (CorruptRecordException | RecordTooLargeException _) {
      // As documented. The buffer ends with the batch, so a read beyond it throws something else.
    }
    try (var scanner = new RecordScanner(batch, 0)) {
      while (scanner.next()) {}
    } catch (CorruptRecordException | RecordTooLargeException _) {
      // Likewise.
    }
  }

  private List<Seen> read(ByteBuffer batch) {
    if (!cursor.wrapIfIntact(batch, 0, batch.limit(), new CRC32C())) {
      throw RecordCursor.corrupt("it is not intact");
    }
    List<Seen> records = new ArrayList<>();
    while (cursor.next()) {
      List<Header> headers = new ArrayList<>();
      while (cursor.nextHeader()) {
        headers.add(new RecordHeader(cursor.copyHeaderKey(), cursor.copyHeaderValue()));
      }
      ByteBuffer key = cursor.keyLength() < 0 ? null : ByteBuffer.wrap(cursor.copyKey());
      ByteBuffer value = cursor.valueLength() < 0 ? null : ByteBuffer.wrap(cursor.copyValue());
      records.add(new Seen(cursor.offset(), cursor.timestamp(), key, value, headers));
    }
    return records;
  }

  private static List<Seen> readAsKafka(ByteBuffer batch) {
    List<Seen> records = new ArrayList<>();
    for (var each : MemoryRecords.readableRecords(batch.duplicate()).records()) {
      List<Header> headers = Arrays.asList(each.headers());
      records.add(new Seen(each.offset(), each.timestamp(), each.key(), each.value(), headers));
    }
    return records;
  }
}
