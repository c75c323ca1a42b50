package io.penstock.protocol.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.utils.Utils;

/** Penstock and kafka-clients read each other's batches. */
class KafkaAgreementTest {
  @Property(seed = "1", tries = 150)
  void kafkaReadsWhatTheBuilderWrites(
      @ForAll long seed, @ForAll Compression codec, @ForAll boolean direct) {
    List<SimpleRecord> records = randomRecords(new Random(seed));
    ByteBuffer buffer = ByteBuffer.allocate(1 << 19);
    BatchBuilder builder = new BatchBuilder(codec, Compression.DEFAULT_LEVEL);
    builder.reset(buffer, 7, buffer.limit() - 7);
    for (SimpleRecord record : records) {
      assertThat(
              builder.appendBuffers(
                  record.timestamp(),
                  record.key(),
                  direct ? toDirect(record.value()) : record.value(),
                  record.headers()))
          .isTrue();
    }
    builder.seal();
    ByteBuffer batch = buffer.slice(7, builder.seal(9, (short) 2, 40));

    var read = MemoryRecords.readableRecords(batch.duplicate()).batches().iterator().next();
    read.ensureValid();
    List<SimpleRecord> seen = new ArrayList<>();
    read.forEach(record -> seen.add(new SimpleRecord(record)));
    assertThat(seen).isEqualTo(records);
    assertThat(read.compressionType().name).isEqualTo(codec.configName());
    if (codec == Compression.NONE) {
      assertThat(batch).isEqualTo(kafkaBatch(codec, records));
    }
  }

  /** Close timestamps let most records take the builder's short way, also after a move. */
  @Property(seed = "11", tries = 150)
  void recordsFromArraysAreEncodedAsKafkaEncodesThem(@ForAll long seed) {
    Random random = new Random(seed);
    List<SimpleRecord> records =
        randomRecords(random).stream()
            .map(r -> new SimpleRecord(random.nextInt(200), r.key(), r.value(), r.headers()))
            .toList();
    ByteBuffer buffer = ByteBuffer.allocate(128);
    BatchBuilder builder = new BatchBuilder();
    builder.reset(buffer, 7, buffer.limit() - 7);
    int position = 7;
    for (SimpleRecord record : records) {
      byte[] key = Utils.toNullableArray(record.key());
      byte[] value = Utils.toNullableArray(record.value());
      while (!builder.append(record.timestamp(), key, value, record.headers())) {
        buffer = ByteBuffer.allocate(2 * buffer.capacity());
        builder.moveTo(buffer);
        position = 0;
      }
    }

    assertThat(buffer.slice(position, builder.seal(9, (short) 2, 40)))
        .isEqualTo(kafkaBatch(Compression.NONE, records));
  }

  @Property(seed = "2", tries = 150)
  void theCursorAndValidatorReadWhatKafkaWrites(@ForAll long seed, @ForAll Compression codec) {
    List<SimpleRecord> records = randomRecords(new Random(seed));
    ByteBuffer batch = kafkaBatch(codec, records);

    new BatchValidator().validate(batch, 0, batch.limit(), BatchRules.LENIENT, 0);

    assertThat(batch).isEqualTo(kafkaBatch(codec, records));
    assertThat(readAll(batch)).isEqualTo(records);
  }

  @Property(seed = "3", tries = 100)
  void kafkaReadsAFilteredBatch(@ForAll long seed, @ForAll Compression codec) {
    List<SimpleRecord> records = randomRecords(new Random(seed));

    ByteBuffer kept =
        new BatchFilter().filter(kafkaBatch(codec, records), record -> record.offset() % 2 == 1);

    var read = MemoryRecords.readableRecords(kept).batches().iterator().next();
    read.ensureValid();
    assertThat(read.lastOffset()).isEqualTo(records.size() - 1);
    assertThat(read)
        .hasSize(records.size() / 2)
        .allSatisfy(
            record ->
                assertThat(new SimpleRecord(record)).isEqualTo(records.get((int) record.offset())));
  }

  @Property(seed = "4", tries = 1500)
  void mangledBatchesAreRefusedOrReadableByKafka(@ForAll long seed, @ForAll Compression codec) {
    Random random = new Random(seed);
    ByteBuffer batch =
        kafkaBatch(codec, List.of(randomRecord(random, 30), randomRecord(random, 30)));
    if (random.nextInt(4) == 0) {
      batch
          .limit(random.nextInt(Batch.HEADER_BYTES, batch.limit()))
          .putInt(Batch.LENGTH, batch.limit() - Batch.PREFIX_BYTES);
    }
    for (int i = random.nextInt(3); i >= 0; i--) {
      batch.put(random.nextInt(Batch.ATTRIBUTES, batch.limit()), (byte) random.nextInt());
    }
    Batch.renewCrc(batch, 0, new CRC32C());

    Throwable unreadable = catchThrowable(() -> readAll(batch));
    Throwable refusal =
        catchThrowable(
            () -> new BatchValidator().validate(batch, 0, batch.limit(), BatchRules.LENIENT, 0));

    if (unreadable != null) {
      assertThat(unreadable)
          .isInstanceOfAny(CorruptRecordException.class, RecordTooLargeException.class);
    }
    if (refusal == null) {
      assertThat(unreadable).isNull();
      assertThat(MemoryRecords.readableRecords(batch).records()).hasSize(2);
    } else {
      assertThat(refusal)
          .isInstanceOfAny(
              CorruptRecordException.class,
              InvalidRecordException.class,
              RecordTooLargeException.class,
              InvalidTimestampException.class);
    }
  }

  private static List<SimpleRecord> readAll(ByteBuffer batch) {
    List<SimpleRecord> records = new ArrayList<>();
    RecordCursor cursor = new RecordCursor();
    for (cursor.wrap(batch, 0); cursor.next(); ) {
      List<Header> headers = new ArrayList<>();
      while (cursor.nextHeader()) {
        headers.add(new RecordHeader(cursor.copyHeaderKey(), cursor.copyHeaderValue()));
      }
      records.add(
          new SimpleRecord(
              cursor.timestamp(),
              cursor.copyKey(),
              cursor.copyValue(),
              headers.toArray(Header[]::new)));
    }
    return records;
  }

  private static ByteBuffer kafkaBatch(Compression codec, List<SimpleRecord> records) {
    var compression = org.apache.kafka.common.compress.Compression.of(codec.configName()).build();
    return MemoryRecords.withIdempotentRecords(
            compression, 9, (short) 2, 40, records.toArray(SimpleRecord[]::new))
        .buffer();
  }

  private static List<SimpleRecord> randomRecords(Random random) {
    boolean large = random.nextInt(4) == 0;
    return Stream.generate(() -> randomRecord(random, large ? 20_000 : 200))
        .limit(random.nextInt(1, large ? 10 : 150))
        .toList();
  }

  private static SimpleRecord randomRecord(Random random, int maxBytes) {
    Header[] headers = new Header[random.nextInt(3)];
    Arrays.setAll(
        headers,
        i -> new RecordHeader(random.nextBoolean() ? "h" + i : "clé 🔑", randomBytes(random, 9)));
    return new SimpleRecord(
        random.nextLong(1L << random.nextInt(1, 50)),
        randomBytes(random, maxBytes),
        randomBytes(random, maxBytes),
        headers);
  }

  private static byte[] randomBytes(Random random, int maxBytes) {
    byte[] bytes = new byte[random.nextInt(maxBytes)];
    if (random.nextBoolean()) {
      random.nextBytes(bytes);
    }
    return random.nextInt(6) == 0 ? null : bytes;
  }

  private static ByteBuffer toDirect(ByteBuffer bytes) {
    return bytes == null
        ? null
        : ByteBuffer.allocateDirect(bytes.remaining()).put(bytes.duplicate()).flip();
  }
}
