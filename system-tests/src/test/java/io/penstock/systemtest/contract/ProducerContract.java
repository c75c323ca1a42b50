package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.failureOf;
import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.Fixture.poll;
import static io.penstock.systemtest.contract.Fixture.pollValues;
import static io.penstock.systemtest.contract.RawClient.batchesOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.penstock.systemtest.harness.Threads;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Partitioner;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a producer sends is what a consumer reads, and what can't be sent fails as in Kafka. */
interface ProducerContract {
  @ParameterizedTest
  @Execution(ExecutionMode.CONCURRENT)
  @ValueSource(strings = {"none", "gzip", "snappy", "lz4", "zstd"})
  default void compressedRecordsComeBackAndStayCompressed(String codec, Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> producer =
        fixture.producer("compression.type", codec, "linger.ms", 60_000);
    List<String> values = numbers(0, 300).stream().map(number -> number.repeat(100)).toList();
    var sends =
        values.stream()
            .map(value -> producer.send(new ProducerRecord<>(partition.topic(), value)))
            .toList();
    producer.flush();

    assertThat(sends).allMatch(Future::isDone);
    assertThat(pollValues(fixture.reader(partition), values.size())).isEqualTo(values);
    assertThat(batchesOf(fixture.raw().fetch(partition, 0)).get(0).compressionType().name)
        .isEqualTo(codec);
  }

  @ParameterizedTest
  @Execution(ExecutionMode.CONCURRENT)
  @ValueSource(strings = {"0", "1", "all"})
  default void recordsKeepTheirOrder(String acks, Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> producer = fixture.producer("acks", acks, "batch.size", 256);
    var sends =
        numbers(0, 1000).stream()
            .map(value -> producer.send(new ProducerRecord<>(partition.topic(), value)))
            .toList();

    assertThat(get(sends.get(sends.size() - 1)).offset()).isEqualTo(acks.equals("0") ? -1 : 999);
    assertThat(pollValues(fixture.reader(partition), 1000)).isEqualTo(numbers(0, 1000));
  }

  @ContractTest
  default void headersNullsAndEmptiesComeBackAsSent(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    List<Header> headers =
        List.of(
            new RecordHeader("trace", new byte[] {1}),
            new RecordHeader("trace", new byte[0]),
            new RecordHeader("größe", null));
    Producer<String, String> producer = fixture.producer();
    get(producer.send(new ProducerRecord<>(partition.topic(), 0, "", (String) null, headers)));
    get(producer.send(new ProducerRecord<>(partition.topic(), null, "")));

    List<ConsumerRecord<String, String>> records = poll(fixture.reader(partition), 2);
    assertThat(records)
        .extracting(
            ConsumerRecord::key,
            ConsumerRecord::value,
            ConsumerRecord::serializedKeySize,
            ConsumerRecord::serializedValueSize)
        .containsExactly(tuple("", null, 0, -1), tuple(null, "", -1, 0));
    assertThat(records.get(0).headers()).containsExactlyElementsOf(headers);
    assertThat(records.get(1).headers()).isEmpty();
  }

  @ContractTest
  default void createTimeIsTheProducers(Fixture fixture) {
    TopicPartition partition = fixture.partition("retention.ms", "-1");
    RecordMetadata sent =
        get(
            fixture
                .producer()
                .send(new ProducerRecord<>(partition.topic(), 0, 1234L, "key", "value")));

    assertThat(List.of(sent.timestamp(), sent.serializedKeySize(), sent.serializedValueSize()))
        .isEqualTo(List.of(1234L, 3, 5));
    assertThat(poll(fixture.reader(partition), 1))
        .extracting(ConsumerRecord::timestamp, ConsumerRecord::timestampType)
        .containsExactly(tuple(1234L, TimestampType.CREATE_TIME));
  }

  @ContractTest
  default void logAppendTimeIsTheBrokers(Fixture fixture) {
    TopicPartition partition = fixture.partition("message.timestamp.type", "LogAppendTime");
    long beforeMs = System.currentTimeMillis();
    RecordMetadata sent =
        get(
            fixture
                .producer()
                .send(new ProducerRecord<>(partition.topic(), 0, 1234L, "key", "value")));

    assertThat(sent.timestamp()).isBetween(beforeMs, System.currentTimeMillis());
    assertThat(poll(fixture.reader(partition), 1))
        .extracting(ConsumerRecord::timestamp, ConsumerRecord::timestampType)
        .containsExactly(tuple(sent.timestamp(), TimestampType.LOG_APPEND_TIME));
  }

  @ContractTest
  default void firstSendCreatesTheTopic(Fixture fixture) {
    String topic = fixture.newName();
    Producer<String, String> producer = fixture.producer();
    assertThat(get(producer.send(new ProducerRecord<>(topic, "value"))).offset()).isZero();
    assertThat(producer.partitionsFor(topic))
        .extracting(PartitionInfo::partition)
        .containsExactlyInAnyOrder(0, 1);
  }

  @ContractTest
  default void producerIsIdempotentByDefault(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> producer = fixture.producer();
    numbers(0, 3)
        .forEach(value -> get(producer.send(new ProducerRecord<>(partition.topic(), value))));

    assertThat(batchesOf(fixture.raw().fetch(partition, 0)))
        .allMatch(RecordBatch::hasProducerId)
        .extracting(RecordBatch::baseSequence)
        .containsExactly(0, 1, 2);
  }

  @ContractTest
  default void keysGoToKafkasPartitions(Fixture fixture) {
    String topic = fixture.topic(3).get(0).topic();
    Producer<String, String> producer = fixture.producer();
    for (String key :
        List.of("", "a", "ab", "abc", "abcd", "abcde", "größe", "a longer key than most")) {
      assertThat(get(producer.send(new ProducerRecord<>(topic, key, "value"))).partition())
          .as(key)
          .isEqualTo(Utils.toPositive(Utils.murmur2(key.getBytes(UTF_8))) % 3);
    }
  }

  @ContractTest
  default void recordsWithoutKeysReachEveryPartition(Fixture fixture) {
    String topic = fixture.topic(3).get(0).topic();
    Producer<String, String> producer =
        fixture.producer("batch.size", 256, "partitioner.adaptive.partitioning.enable", false);
    var sends =
        numbers(0, 2000).stream()
            .map(value -> producer.send(new ProducerRecord<>(topic, value.repeat(10))))
            .toList();
    assertThat(sends).extracting(send -> get(send).partition()).containsOnly(0, 1, 2);
  }

  @ContractTest
  default void threadsShareAProducer(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> producer = fixture.producer();
    try (var threads = new Threads()) {
      for (String key : numbers(0, 3)) {
        threads.execute(
            () ->
                numbers(0, 500).stream()
                    .map(
                        value -> producer.send(new ProducerRecord<>(partition.topic(), key, value)))
                    .toList()
                    .forEach(Fixture::get));
      }
    }
    assertThat(
            poll(fixture.reader(partition), 1500).stream()
                .collect(
                    Collectors.groupingBy(
                        ConsumerRecord::key,
                        Collectors.mapping(ConsumerRecord::value, Collectors.toList())))
                .values())
        .hasSize(3)
        .containsOnly(numbers(0, 500));
  }

  @ContractTest
  default void callbacksRunInOrderAndOneThatThrowsHarmsNoOther(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> producer = fixture.producer("batch.size", 128);
    List<Long> offsets = new CopyOnWriteArrayList<>();
    for (String value : numbers(0, 100)) {
      var ignored =
          producer.send(
              new ProducerRecord<>(partition.topic(), value),
              (metadata, error) -> {
                offsets.add(metadata.offset());
                if (metadata.offset() == 50) {
                  throw new IllegalStateException("thrown on purpose by a test");
                }
              });
    }
    producer.flush();
    assertThat(offsets).isEqualTo(LongStream.range(0, 100).boxed().toList());
  }

  @ContractTest
  default void closeSendsWhatLingersAndRefusesMore(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> producer =
        fixture.producer("linger.ms", 100_000, "delivery.timeout.ms", 200_000);
    Future<RecordMetadata> lingering =
        producer.send(new ProducerRecord<>(partition.topic(), "value"));
    assertThat(lingering).isNotDone();
    producer.close();

    assertThat(get(lingering).offset()).isZero();
    assertThatThrownBy(() -> producer.send(new ProducerRecord<>(partition.topic(), "late")))
        .isInstanceOf(IllegalStateException.class);
  }

  @ContractTest
  default void recordOfSeveralMegabytesGoesThrough(Fixture fixture) {
    TopicPartition partition = fixture.partition("max.message.bytes", "10000000");
    String large = "0123456789".repeat(600_000);
    Producer<String, String> producer = fixture.producer("max.request.size", 10_000_000);
    List<String> values = List.of("before", large, "after");
    values.stream()
        .map(value -> producer.send(new ProducerRecord<>(partition.topic(), value)))
        .toList()
        .forEach(Fixture::get);

    assertThat(pollValues(fixture.reader(partition), 3))
        .extracting(String::hashCode)
        .isEqualTo(values.stream().map(String::hashCode).toList());
  }

  @ContractTest
  default void recordAboveALimitFailsAlone(Fixture fixture) {
    TopicPartition partition = fixture.partition("max.message.bytes", "30000");
    Producer<String, String> producer = fixture.producer("max.request.size", 50_000);
    for (int length : List.of(40_000, 60_000)) {
      CompletableFuture<Exception> reported = new CompletableFuture<>();
      var send =
          producer.send(
              new ProducerRecord<>(partition.topic(), "x".repeat(length)),
              (ignored, error) -> reported.complete(error));
      assertThat(failureOf(send)).isInstanceOf(RecordTooLargeException.class);
      assertThat(get(reported)).isInstanceOf(RecordTooLargeException.class);
    }
    assertThat(get(producer.send(new ProducerRecord<>(partition.topic(), "small"))).offset())
        .isZero();
  }

  @ContractTest
  default void brokerRefusesWhatTheTopicForbids(Fixture fixture) {
    String topic =
        fixture
            .partition("cleanup.policy", "compact", "message.timestamp.before.max.ms", "3600000")
            .topic();
    Producer<String, String> producer = fixture.producer();
    assertThat(failureOf(producer.send(new ProducerRecord<>(topic, "no key"))))
        .isInstanceOf(InvalidRecordException.class);
    assertThat(failureOf(producer.send(new ProducerRecord<>(topic, 0, 1L, "key", "too old"))))
        .isInstanceOf(InvalidTimestampException.class);
    assertThat(get(producer.send(new ProducerRecord<>(topic, "key", "value"))).offset()).isZero();
  }

  @ParameterizedTest
  @Execution(ExecutionMode.CONCURRENT)
  @ValueSource(strings = {"none", "lz4"})
  default void onlyTheRecordsAtFaultAreBlamed(String codec, Fixture fixture) {
    String topic =
        fixture
            .partition("cleanup.policy", "compact", "message.timestamp.before.max.ms", "3600000")
            .topic();
    Producer<String, String> producer =
        fixture.producer("compression.type", codec, "linger.ms", 60_000);
    var good = new ProducerRecord<>(topic, "key", "value");
    var keyless = new ProducerRecord<String, String>(topic, "value");
    var old = new ProducerRecord<>(topic, 0, 1L, "key", "value");

    assertThat(failuresOfBatch(producer, List.of(good, old, good)))
        .containsExactly(
            KafkaException.class, InvalidTimestampException.class, KafkaException.class);
    assertThat(failuresOfBatch(producer, List.of(keyless, good, old)))
        .containsExactly(
            InvalidRecordException.class, KafkaException.class, InvalidRecordException.class);
    var again = producer.send(good);
    producer.flush();
    assertThat(get(again).offset()).isZero();
  }

  private static List<Class<?>> failuresOfBatch(
      Producer<String, String> producer, List<ProducerRecord<String, String>> records) {
    var sends = records.stream().map(producer::send).toList();
    producer.flush();
    return sends.stream().<Class<?>>map(send -> failureOf(send).getClass()).toList();
  }

  @ContractTest
  default void compressedRecordIsLimitedByItsFullSize(Fixture fixture) {
    String topic = fixture.partition("max.decompressed.message.bytes", "1000").topic();
    Producer<String, String> producer = fixture.producer("compression.type", "gzip");
    // Besides the value, the record has seven bytes of lengths, deltas and attributes.
    assertThat(failureOf(producer.send(new ProducerRecord<>(topic, "x".repeat(994)))))
        .isInstanceOf(InvalidRecordException.class);
    assertThat(get(producer.send(new ProducerRecord<>(topic, "x".repeat(993)))).offset()).isZero();
    assertThat(get(fixture.producer().send(new ProducerRecord<>(topic, "x".repeat(994)))).offset())
        .isOne();
  }

  @ContractTest
  default void sendWithoutAcksLearnsNothingFromTheBroker(Fixture fixture) {
    String topic = fixture.partition("message.timestamp.type", "LogAppendTime").topic();
    RecordMetadata sent =
        get(fixture.producer("acks", "0").send(new ProducerRecord<>(topic, 0, 1234L, "k", "v")));
    assertThat(List.of(sent.offset(), sent.timestamp())).containsExactly(-1L, 1234L);
  }

  @ContractTest
  default void closedProducerStillKnowsItsTopics(Fixture fixture) {
    String topic = fixture.partition().topic();
    Producer<String, String> producer = fixture.producer();
    assertThat(producer.partitionsFor(topic)).hasSize(1);
    producer.close();

    assertThat(producer.partitionsFor(topic)).hasSize(1);
    assertThatThrownBy(() -> producer.partitionsFor(fixture.newName()))
        .isExactlyInstanceOf(KafkaException.class);
  }

  @ContractTest
  default void invalidAndInternalTopicsAreRefused(Fixture fixture) {
    Producer<String, String> producer = fixture.producer();
    for (String topic : List.of("no spaces allowed", "__consumer_offsets")) {
      assertThat(failureOf(producer.send(new ProducerRecord<>(topic, "key", "value"))))
          .isInstanceOf(InvalidTopicException.class);
    }
  }

  @ContractTest
  default void sendToAMissingPartitionTimesOut(Fixture fixture) {
    String topic = fixture.partition().topic();
    var send =
        fixture.producer("max.block.ms", 300).send(new ProducerRecord<>(topic, 7, "key", "value"));
    assertThat(failureOf(send)).isInstanceOf(TimeoutException.class);
  }

  /** Knows better than the metadata that it is shown. */
  final class PartitionInKey implements Partitioner {
    @Override
    public int partition(
        String topic, Object key, byte[] keyBytes, Object value, byte[] valueBytes, Cluster all) {
      return Integer.parseInt((String) key);
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }

  @ContractTest
  default void partitionerMayChooseAPartitionThatWasJustAdded(Fixture fixture) {
    String topic = fixture.partition().topic();
    Producer<String, String> producer = fixture.producer("partitioner.class", PartitionInKey.class);
    get(producer.send(new ProducerRecord<>(topic, "0", "value")));
    get(fixture.admin().createPartitions(Map.of(topic, NewPartitions.increaseTo(2))).all());

    assertThat(get(producer.send(new ProducerRecord<>(topic, "1", "value"))).partition()).isOne();
  }

  @ContractTest
  default void misuseOfAProducerIsRefusedAtOnce(Fixture fixture) {
    assertThatThrownBy(() -> fixture.producer("acks", "some")).isInstanceOf(ConfigException.class);
    assertThatThrownBy(() -> fixture.producer("acks", "1", "enable.idempotence", true))
        .isInstanceOf(ConfigException.class);
    assertThatThrownBy(fixture.producer()::beginTransaction)
        .isInstanceOf(IllegalStateException.class);
  }
}
