package io.penstock.protocol.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.xerial.snappy.Snappy;

class BatchValidatorTest {
  private static final long NOW_MS = 10_000;

  @ParameterizedTest
  @EnumSource
  void settlesTimestamps(Compression codec) {
    ByteBuffer batch = renewed(batch(codec, 7, 9, 8).putLong(Batch.MAX_TIMESTAMP, -1));
    validate(batch, BatchRules.LENIENT);
    assertThat(Batch.maxTimestamp(batch, 0)).isEqualTo(9);

    validate(batch, new BatchRules(1000, 1000, false, true, 0, 0));
    RecordCursor cursor = new RecordCursor();
    cursor.wrap(batch, 0);
    assertThat(cursor.next()).isTrue();
    assertThat(cursor.timestamp()).isEqualTo(NOW_MS);
    assertThat(Batch.isIntact(batch, 0, batch.limit(), new CRC32C())).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void appliesTheTopicsRules(Compression codec) {
    BatchRules bounded = new BatchRules(1000, 1000, false, false, 10, 20);
    validate(batch(codec, NOW_MS - 10, -1, NOW_MS + 20), bounded);
    assertRefused(batch(codec, NOW_MS, NOW_MS - 11), bounded, InvalidTimestampException.class);
    assertRefused(batch(codec, NOW_MS, NOW_MS + 21), bounded, InvalidTimestampException.class);
    assertRefused(
        batch(codec, NOW_MS),
        new BatchRules(1000, 1000, true, false, 0, 0),
        InvalidRecordException.class);
    assertRefused(
        batch(codec, NOW_MS),
        new BatchRules(61, 1000, false, false, 0, 0),
        RecordTooLargeException.class);
  }

  @ParameterizedTest
  @EnumSource
  void refusesFalseHeaders(Compression codec) {
    assertRefused(
        batch(codec, 1).put(Batch.BASE_TIMESTAMP, (byte) 1),
        BatchRules.LENIENT,
        CorruptRecordException.class);
    assertRefused(batch(codec, 1).limit(61), BatchRules.LENIENT, CorruptRecordException.class);
    assertRefused(
        batch(codec, 1).put(Batch.MAGIC_AT, (byte) 1),
        BatchRules.LENIENT,
        InvalidRecordException.class);
    for (int count : new int[] {0, 1, 3, Integer.MAX_VALUE}) {
      ByteBuffer batch =
          batch(codec, 1, 2)
              .putInt(Batch.RECORD_COUNT, count)
              .putInt(Batch.LAST_OFFSET_DELTA, count - 1);
      assertRefused(renewed(batch), BatchRules.LENIENT, InvalidRecordException.class);
    }
    for (int flag : new int[] {Batch.CONTROL, Batch.TRANSACTIONAL}) {
      assertRefused(
          renewed(batch(codec, 1).putShort(Batch.ATTRIBUTES, (short) (flag | codec.id()))),
          BatchRules.LENIENT,
          InvalidRecordException.class);
    }
  }

  @Test
  void readsRawSnappyAndRefusesAFalseLength() throws IOException {
    ByteBuffer plain = batch(Compression.NONE, 1, 2);
    byte[] raw = Snappy.compress(bytesOf(plain.position(Batch.HEADER_BYTES)));
    validate(withBody(Compression.SNAPPY, raw), BatchRules.LENIENT);

    byte[] claimsTwoGibibytes = {-1, -1, -1, -1, 7, 0, 0};
    assertRefused(
        withBody(Compression.SNAPPY, claimsTwoGibibytes),
        BatchRules.LENIENT,
        InvalidRecordException.class);
  }

  @ParameterizedTest
  @EnumSource(names = {"SNAPPY", "LZ4", "ZSTD", "GZIP"})
  void refusesABomb(Compression codec) {
    ByteBuffer records = ByteBuffer.allocate(Batch.MAX_DECOMPRESSED_BYTES + 100);
    Varints.write(records.array(), 0, Batch.MAX_DECOMPRESSED_BYTES + 50);
    ByteBuffer packed =
        new Compressor(codec, Compression.DEFAULT_LEVEL).compress(records, 0, records.limit());
    ByteBuffer bomb = withBody(codec, bytesOf(packed));

    assertRefused(bomb, BatchRules.LENIENT, RecordTooLargeException.class);
    assertThatThrownBy(() -> new RecordCursor().wrap(bomb, 0))
        .isInstanceOf(RecordTooLargeException.class);
  }

  @Test
  void aCursorOverBytesThatTurnToZerosFailsCleanly() {
    ByteBuffer batch = batch(Compression.NONE, 1, 2);
    RecordCursor cursor = new RecordCursor();
    cursor.wrap(batch, 0);
    batch.put(0, new byte[batch.limit()]);

    assertThatThrownBy(cursor::next).isInstanceOf(CorruptRecordException.class);
    assertThatThrownBy(() -> cursor.wrap(batch, 0)).isInstanceOf(CorruptRecordException.class);
  }

  @Test
  void theBuilderFillsItsLimitExactly() {
    int exact = (int) BatchBuilder.sizeOfSingle(-1, 100, BatchBuilder.NO_HEADERS);
    BatchBuilder builder = new BatchBuilder();
    builder.reset(ByteBuffer.allocate(exact), 0, exact);

    assertThat(builder.append(1, null, new byte[101])).isFalse();
    assertThat(builder.append(1, null, new byte[100])).isTrue();
    assertThat(builder.seal()).isEqualTo(exact);
  }

  private static ByteBuffer batch(Compression codec, long... timestamps) {
    ByteBuffer buffer = ByteBuffer.allocate(1000);
    BatchBuilder builder = new BatchBuilder(codec, Compression.DEFAULT_LEVEL);
    builder.reset(buffer, 0, buffer.limit());
    for (long timestamp : timestamps) {
      builder.append(timestamp, null, new byte[20]);
    }
    return buffer.limit(builder.seal());
  }

  private static ByteBuffer withBody(Compression codec, byte[] body) {
    ByteBuffer batch = ByteBuffer.allocate(Batch.HEADER_BYTES + body.length);
    batch.put(0, batch(codec, 1, 2), 0, Batch.HEADER_BYTES).put(Batch.HEADER_BYTES, body);
    return renewed(batch.putInt(Batch.LENGTH, batch.limit() - Batch.PREFIX_BYTES));
  }

  private static byte[] bytesOf(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    return bytes;
  }

  private static ByteBuffer renewed(ByteBuffer batch) {
    Batch.renewCrc(batch, 0, new CRC32C());
    return batch;
  }

  private static void validate(ByteBuffer batch, BatchRules rules) {
    new BatchValidator().validate(batch, 0, batch.limit(), rules, NOW_MS);
  }

  private static void assertRefused(
      ByteBuffer batch, BatchRules rules, Class<? extends Exception> type) {
    assertThatThrownBy(() -> validate(batch, rules)).isExactlyInstanceOf(type);
  }
}
