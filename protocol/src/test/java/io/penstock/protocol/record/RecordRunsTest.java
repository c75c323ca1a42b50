package io.penstock.protocol.record;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.zip.CRC32C;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The short cuts for small records, and for records like the one before, change no result. */
class RecordRunsTest {
  /** Null, and both sides of where a length takes a second byte and a third. */
  private static final int[] LENGTHS = {-1, 0, 1, 3, 55, 56, 63, 64, 100, 8170, 8191, 8192};

  @Property(seed = "1", tries = 300)
  void theBuilderWritesKafkasBytesAndNoneBeyondItsLimit(@ForAll long seed) {
    List<SimpleRecord> records = streaks(new Random(seed));
    ByteBuffer expected = kafkaBatch(records);
    byte[] array = new byte[expected.limit() + 16];
    Arrays.fill(array, (byte) -1);
    var builder = new BatchBuilder();
    builder.reset(ByteBuffer.wrap(array), 0, expected.limit());

    for (SimpleRecord record : records) {
      byte[] key = Utils.toNullableArray(record.key());
      byte[] value = Utils.toNullableArray(record.value());
      assertThat(builder.append(record.timestamp(), key, value, record.headers())).isTrue();
    }

    assertThat(builder.append(0, null, new byte[0])).isFalse();
    assertThat(ByteBuffer.wrap(array, 0, builder.seal())).isEqualTo(expected);
    assertThat(Arrays.copyOfRange(array, expected.limit(), array.length)).containsOnly(-1);
  }

  @Property(seed = "2", tries = 300)
  void runsOfAnyLengthFindWhatKafkaWrote(
      @ForAll long seed, @ForAll @IntRange(min = 1, max = 500) int runRecords) {
    List<SimpleRecord> records = streaks(new Random(seed));
    ByteBuffer batch = kafkaBatch(records);

    List<Object> read = readAll(batch, runRecords);

    assertThat(read).hasSameSizeAs(records);
    for (int offset = 0; offset < records.size(); offset++) {
      assertThat(read.get(offset)).isEqualTo(List.of((long) offset, records.get(offset)));
    }
    new BatchValidator().validate(batch, 0, batch.limit(), BatchRules.LENIENT, 0);
  }

  /** After 64 records, the offset's first byte has overflowed. */
  @ParameterizedTest
  @CsvSource({"3, -1, 2", "3, 1, 2", "3, 1, 64", "64, -1, 2"})
  void aRecordThatOnlyLooksLikeThoseBeforeItIsReadAsIfAlone(
      int count, int keyLength, int valueLength) {
    Random random = new Random(3);
    var record =
        new SimpleRecord(5, randomBytes(random, keyLength), randomBytes(random, valueLength));
    ByteBuffer before = kafkaBatch(Collections.nCopies(count, record));
    int start = before.limit();
    int size = (start - Batch.HEADER_BYTES) / count;
    ByteBuffer batch = ByteBuffer.allocate(start + size);
    batch.put(0, before, 0, start).put(start, before, start - size, size);
    batch.putInt(Batch.LENGTH, batch.limit() - Batch.PREFIX_BYTES);
    batch.putInt(Batch.RECORD_COUNT, count + 1).putInt(Batch.LAST_OFFSET_DELTA, count);
    batch.put(start + Varints.sizeOf(size) + 2, (byte) (2 * count));

    for (int at = start; at < batch.limit(); at++) {
      byte original = batch.get(at);
      for (int value = 0; value < 256; value++) {
        Batch.renewCrc(batch.put(at, (byte) value), 0, new CRC32C());
        assertThat(readAll(batch, 100)).as("%d at %d", value, at).isEqualTo(readAll(batch, 1));
      }
      batch.put(at, original);
    }
  }

  @Test
  void recordsFoundAheadAreWithheldIfTheCrcIsWrong() {
    ByteBuffer batch = kafkaBatch(List.of(new SimpleRecord(5, new byte[9])));
    batch.put(batch.limit() - 2, (byte) 1);
    var cursor = new RecordCursor();

    assertThat(cursor.wrapIfIntact(batch, 0, batch.limit(), new CRC32C())).isFalse();
    assertThat(cursor.next()).isFalse();
  }

  /** Each record with its offset, and last the message of a failure, if there is one. */
  private static List<Object> readAll(ByteBuffer batch, int runRecords) {
    List<Object> read = new ArrayList<>();
    var cursor = new RecordCursor(runRecords);
    try {
      assertThat(cursor.wrapIfIntact(batch, 0, batch.limit(), new CRC32C())).isTrue();
      while (cursor.next()) {
        Header[] headers = new Header[cursor.headerCount()];
        for (int i = 0; i < headers.length && cursor.nextHeader(); i++) {
          headers[i] = new RecordHeader(cursor.copyHeaderKey(), cursor.copyHeaderValue());
        }
        var record =
            new SimpleRecord(cursor.timestamp(), cursor.copyKey(), cursor.copyValue(), headers);
        read.add(List.of(cursor.offset(), record));
      }
    } catch (CorruptRecordException e) {
      read.add(e.getMessage());
    }
    return read;
  }

  /** Streaks of records that differ only in their contents. */
  private static List<SimpleRecord> streaks(Random random) {
    List<SimpleRecord> records = new ArrayList<>();
    long timestamp = 1_000_000;
    for (int streak = random.nextInt(1, 6); streak > 0; streak--) {
      int keyLength = LENGTHS[random.nextInt(LENGTHS.length)];
      int valueLength = LENGTHS[random.nextInt(LENGTHS.length)];
      int headerCount = random.nextInt(4) / 3;
      int count = random.nextInt(1, keyLength + valueLength > 1000 ? 5 : 150);
      for (int i = 0; i < count; i++) {
        timestamp += random.nextInt(20) == 0 ? LENGTHS[random.nextInt(LENGTHS.length)] : 0;
        Header[] headers = new Header[headerCount];
        Arrays.setAll(headers, _ -> new RecordHeader("h", randomBytes(random, 2)));
        records.add(
            new SimpleRecord(
                timestamp,
                randomBytes(random, keyLength),
                randomBytes(random, valueLength),
                headers));
      }
    }
    return records;
  }

  private static ByteBuffer kafkaBatch(List<SimpleRecord> records) {
    return MemoryRecords.withRecords(
            org.apache.kafka.common.compress.Compression.NONE, records.toArray(SimpleRecord[]::new))
        .buffer();
  }

  private static byte[] randomBytes(Random random, int length) {
    if (length < 0) {
      return null;
    }
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }
}
