package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.failureOf;
import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.Fixture.poll;
import static io.penstock.systemtest.contract.Fixture.pollValues;
import static io.penstock.systemtest.contract.RawClient.FETCH_BY_NAME;
import static io.penstock.systemtest.contract.RawClient.batch;
import static io.penstock.systemtest.contract.RawClient.batchesOf;
import static io.penstock.systemtest.contract.RawClient.fetchRequest;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Segments roll, expire and are compacted under a consumer, which reads on. */
interface CleanupContract {
  /** The smallest that Apache Kafka allows. */
  String SEGMENT_BYTES = "1048576";

  @ContractTest
  default void consumerFollowsSegmentRolls(Fixture fixture) {
    TopicPartition partition = fixture.partition("segment.bytes", SEGMENT_BYTES);
    Consumer<String, String> tailing = fixture.reader(partition);
    Producer<String, String> producer = fixture.producer();
    for (String key : numbers(0, 8)) {
      get(producer.send(new ProducerRecord<>(partition.topic(), key, "x".repeat(400_000))));
      assertThat(poll(tailing, 1)).extracting(ConsumerRecord::key).containsExactly(key);
    }
    // Each batch is above these limits.
    Consumer<String, String> late =
        fixture.reader(partition, "fetch.max.bytes", 1000, "max.partition.fetch.bytes", 1000);
    assertThat(poll(late, 8)).extracting(ConsumerRecord::key).isEqualTo(numbers(0, 8));
  }

  @ContractTest
  default void earliestIsTheEndOnceEverythingHasExpired(Fixture fixture) {
    TopicPartition partition = fixture.partition("retention.ms", "3600000");
    SimpleRecord[] old =
        numbers(0, 10).stream()
            .map(value -> new SimpleRecord(1000, value.getBytes(UTF_8)))
            .toArray(SimpleRecord[]::new);
    fixture.raw().produce(partition, MemoryRecords.withRecords(Compression.NONE, old));
    eventually().until(() -> fixture.offset(partition, OffsetSpec.earliest()) == 10);

    Consumer<String, String> consumer = fixture.reader(partition);
    consumer.seek(partition, 0);
    fixture.fill(partition, 10, 11);
    assertThat(poll(consumer, 1)).extracting(ConsumerRecord::offset).containsExactly(10L);
  }

  @ContractTest
  default void oldestSegmentsGoWhileTheRestExceedsTheSize(Fixture fixture) {
    TopicPartition partition =
        fixture.partition("segment.bytes", SEGMENT_BYTES, "retention.bytes", "1000000");
    Producer<String, String> producer = fixture.producer();
    numbers(0, 5)
        .forEach(
            key ->
                get(
                    producer.send(
                        new ProducerRecord<>(partition.topic(), key, "x".repeat(600_000)))));

    eventually().until(() -> fixture.offset(partition, OffsetSpec.earliest()) == 3);
    assertThat(poll(fixture.reader(partition), 2))
        .extracting(ConsumerRecord::key)
        .containsExactly("3", "4");
  }

  @ContractTest
  default void deletedRecordsAreNotRead(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.raw().produce(partition, batch("0", "1", "2", "3", "4"));
    var deleted = fixture.admin().deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(3)));

    assertThat(get(deleted.lowWatermarks().get(partition)).lowWatermark()).isEqualTo(3);
    Consumer<String, String> consumer = fixture.reader(partition);
    consumer.seek(partition, 1);
    assertThat(pollValues(consumer, 2)).isEqualTo(numbers(3, 5));
    assertThat(
            failureOf(
                fixture
                    .admin()
                    .deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(6)))
                    .all()))
        .isInstanceOf(OffsetOutOfRangeException.class);
  }

  @ContractTest
  default void compactionKeepsEachKeysLastValueAndItsTombstone(Fixture fixture) {
    TopicPartition partition = compacted(fixture, "86400000");
    RawClient raw = fixture.raw();
    raw.produce(partition, keyed("kept=1", "changed=1", "deleted=1"));
    raw.produce(partition, keyed("changed=2", "deleted"));
    closeSegment(raw, partition);

    eventually().until(() -> keysIn(raw, partition).equals(List.of("kept", "changed", "deleted")));
    assertThat(poll(fixture.reader(partition), 3).subList(0, 3))
        .extracting(ConsumerRecord::offset, ConsumerRecord::key, ConsumerRecord::value)
        .containsExactly(
            tuple(0L, "kept", "1"), tuple(3L, "changed", "2"), tuple(4L, "deleted", null));

    // Offsets 1 and 2 were the end of the first batch, which still spans them.
    assertThat(batchesOf(raw.fetch(partition, 0)).get(0).lastOffset()).isEqualTo(2);
    Consumer<String, String> consumer = fixture.reader(partition, "max.partition.fetch.bytes", 1);
    consumer.seek(partition, 1);
    assertThat(poll(consumer, 1).get(0).offset()).isEqualTo(3);
  }

  @ContractTest
  default void tombstoneGoesAfterItsRetention(Fixture fixture) {
    TopicPartition partition = compacted(fixture, "1");
    RawClient raw = fixture.raw();
    raw.produce(partition, keyed("kept=1", "deleted=1", "deleted"));

    // It goes in a later pass than the first, and Apache Kafka makes a pass only for new data.
    eventually()
        .pollInterval(Duration.ofMillis(500))
        .until(
            () -> {
              closeSegment(raw, partition);
              return keysIn(raw, partition).equals(List.of("kept"));
            });
    assertThat(poll(fixture.reader(partition), 2))
        .extracting(ConsumerRecord::key)
        .containsExactly("kept", "filler");
  }

  static TopicPartition compacted(Fixture fixture, String tombstoneRetentionMs) {
    return fixture.partition(
        "cleanup.policy",
        "compact",
        "segment.bytes",
        SEGMENT_BYTES,
        "min.cleanable.dirty.ratio",
        "0",
        "delete.retention.ms",
        tombstoneRetentionMs);
  }

  /** A batch of {@code key=value} records; a bare key is a tombstone. */
  static MemoryRecords keyed(String... pairs) {
    return MemoryRecords.withRecords(
        Compression.NONE,
        Arrays.stream(pairs)
            .map(pair -> pair.split("=", -1))
            .map(
                parts ->
                    new SimpleRecord(
                        System.currentTimeMillis(),
                        parts[0].getBytes(UTF_8),
                        parts.length > 1 ? parts[1].getBytes(UTF_8) : null))
            .toArray(SimpleRecord[]::new));
  }

  /** The active segment is never compacted. This batch fits only in an empty one. */
  static void closeSegment(RawClient raw, TopicPartition partition) {
    assertThat(
            raw.produce(
                    partition, keyed("filler=" + "x".repeat(Integer.parseInt(SEGMENT_BYTES) - 120)))
                .errorCode())
        .isZero();
  }

  static List<String> keysIn(RawClient raw, TopicPartition partition) {
    List<String> keys = new ArrayList<>();
    batchesOf(raw.fetch(fetchRequest(0, 1000, partition), FETCH_BY_NAME).get(0))
        .forEach(batch -> batch.forEach(record -> keys.add(UTF_8.decode(record.key()).toString())));
    return keys;
  }
}
