package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.BRIEFLY;
import static io.penstock.systemtest.contract.Fixture.eventually;
import static io.penstock.systemtest.contract.Fixture.failureOf;
import static io.penstock.systemtest.contract.Fixture.get;
import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.Fixture.poll;
import static io.penstock.systemtest.contract.Fixture.pollValues;
import static io.penstock.systemtest.contract.RawClient.batch;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Partitioner;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.IntegerDeserializer;
import org.apache.kafka.common.serialization.Serializer;

/** Serializers, partitioners, interceptors and metrics. */
interface PluginContract {
  /** Sends a key to the partition that its length picks. */
  final class ByKeyLength implements Partitioner {
    @Override
    public int partition(
        String topic,
        Object key,
        byte[] keyBytes,
        Object value,
        byte[] valueBytes,
        Cluster cluster) {
      return keyBytes.length % cluster.partitionCountForTopic(topic);
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }

  /** Marks each value, and reports to the collection in the setting {@code events}. */
  final class Witness
      implements ProducerInterceptor<String, String>, ConsumerInterceptor<String, String> {
    private Collection<String> events;

    @Override
    @SuppressWarnings("unchecked") // The test puts it there.
    public void configure(Map<String, ?> settings) {
      events = (Collection<String>) settings.get("events");
    }

    @Override
    public ProducerRecord<String, String> onSend(ProducerRecord<String, String> record) {
      return new ProducerRecord<>(record.topic(), record.value() + " intercepted");
    }

    @Override
    public void onAcknowledgement(RecordMetadata metadata, Exception error) {
      events.add(
          error == null ? "stored at " + metadata.offset() : error.getClass().getSimpleName());
    }

    @Override
    public ConsumerRecords<String, String> onConsume(ConsumerRecords<String, String> records) {
      Map<TopicPartition, List<ConsumerRecord<String, String>>> even = new HashMap<>();
      for (TopicPartition partition : records.partitions()) {
        even.put(
            partition,
            records.records(partition).stream()
                .filter(record -> record.offset() % 2 == 0)
                .toList());
      }
      return new ConsumerRecords<>(even, records.nextOffsets());
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {
      offsets.values().forEach(offset -> events.add("committed " + offset.offset()));
    }

    @Override
    public void close() {
      events.add("closed");
    }
  }

  /** Carries the value in a header, as serializers that name a schema there do. */
  final class InHeader implements Serializer<String>, Deserializer<String> {
    @Override
    public byte[] serialize(String topic, Headers headers, String value) {
      if (value.isEmpty()) {
        throw new SerializationException("empty");
      }
      headers.add("value", value.getBytes(UTF_8));
      return new byte[0];
    }

    @Override
    public byte[] serialize(String topic, String value) {
      throw new AssertionError("called without headers");
    }

    @Override
    public String deserialize(String topic, Headers headers, byte[] bytes) {
      return new String(headers.lastHeader("value").value(), UTF_8);
    }

    @Override
    public String deserialize(String topic, byte[] bytes) {
      throw new AssertionError("called without headers");
    }

    @Override
    public void configure(Map<String, ?> settings, boolean isKey) {}

    @Override
    public void close() {}
  }

  /** Throws checked exceptions without declaring them, as Kotlin and Scala do. */
  final class Undeclared
      implements ProducerInterceptor<String, String>,
          ConsumerInterceptor<String, String>,
          Deserializer<String> {
    private int calls;

    @SuppressWarnings("unchecked") // The cast is erased, which is the point.
    static <T extends Exception> RuntimeException raise() throws T {
      throw (T) new IOException("undeclared");
    }

    @Override
    public ProducerRecord<String, String> onSend(ProducerRecord<String, String> record) {
      throw raise();
    }

    @Override
    public void onAcknowledgement(RecordMetadata metadata, Exception error) {
      throw raise();
    }

    @Override
    public ConsumerRecords<String, String> onConsume(ConsumerRecords<String, String> records) {
      throw raise();
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {
      throw raise();
    }

    /** Fails once, at the third record. */
    @Override
    public String deserialize(String topic, byte[] bytes) {
      if (++calls == 3) {
        throw raise();
      }
      return new String(bytes, UTF_8);
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }

  @ContractTest
  default void checkedExceptionOfACallbackLeavesTheProducerWorking(Fixture fixture) {
    var record = new ProducerRecord<String, String>(fixture.partition().topic(), "value");
    Producer<String, String> producer = fixture.producer();
    Callback failing =
        (ignored, alsoIgnored) -> {
          throw Undeclared.raise();
        };
    assertThat(get(producer.send(record, failing)).offset()).isZero();
    assertThat(get(producer.send(record, failing)).offset()).isOne();
  }

  @ContractTest
  default void checkedExceptionsOfInterceptorsAreSkipped(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Object[] intercepted = {"interceptor.classes", Undeclared.class.getName()};
    List<Long> heard = new CopyOnWriteArrayList<>();
    var record = new ProducerRecord<String, String>(partition.topic(), "value");
    get(fixture.producer(intercepted).send(record, (sent, ignored) -> heard.add(sent.offset())));
    assertThat(heard).containsExactly(0L);

    Consumer<String, String> consumer = fixture.member(intercepted);
    consumer.assign(List.of(partition));
    assertThat(pollValues(consumer, 1)).containsExactly("value");
    consumer.commitSync();
    assertThat(fixture.committed().get(partition).offset()).isOne();
  }

  @ContractTest
  default void checkedExceptionOfADeserializerLosesNoRecord(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.raw().produce(partition, batch("0", "1", "2", "3"));
    Consumer<String, String> consumer =
        fixture.reader(partition, "value.deserializer", Undeclared.class);
    List<String> values = new ArrayList<>();
    eventually()
        .ignoreException(IOException.class)
        .until(
            () -> {
              consumer.poll(BRIEFLY).forEach(record -> values.add(record.value()));
              return values.contains("3");
            });
    assertThat(values).containsExactly("0", "1", "2", "3");
  }

  @ContractTest
  default void serializersSeeHeadersAndTheirFailuresAreThrown(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> producer = fixture.producerOf(InHeader.class);
    assertThatThrownBy(() -> producer.send(new ProducerRecord<>(partition.topic(), "")))
        .isInstanceOf(SerializationException.class);
    get(producer.send(new ProducerRecord<>(partition.topic(), "value")));

    assertThat(pollValues(fixture.reader(partition, "value.deserializer", InHeader.class), 1))
        .containsExactly("value");
  }

  @ContractTest
  default void serializersAreConfigured(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    get(
        fixture
            .producer("value.serializer.encoding", "UTF-16BE")
            .send(new ProducerRecord<>(partition.topic(), "ab")));
    assertThat(poll(fixture.reader(partition, "value.deserializer.encoding", "UTF-16BE"), 1))
        .extracting(ConsumerRecord::value, ConsumerRecord::serializedValueSize)
        .containsExactly(tuple("ab", 4));
  }

  @ContractTest
  default void unreadableRecordStopsTheConsumerUntilItSeeksPast(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.raw().produce(partition, batch("good", "not four bytes", "fine"));
    Consumer<String, Integer> consumer = fixture.consumerOf(IntegerDeserializer.class);
    consumer.assign(List.of(partition));

    assertThat(poll(consumer, 1)).extracting(ConsumerRecord::offset).containsExactly(0L);
    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> poll(consumer, 1))
          .isInstanceOfSatisfying(
              RecordDeserializationException.class,
              e -> {
                assertThat(e.offset()).isOne();
                assertThat(e.valueBuffer()).isEqualTo(UTF_8.encode("not four bytes"));
              });
    }
    consumer.seek(partition, 2);
    assertThat(poll(consumer, 1)).extracting(ConsumerRecord::offset).containsExactly(2L);
  }

  @ContractTest
  default void partitionerDecidesUnlessTheRecordDoes(Fixture fixture) {
    String topic = fixture.topic(3).get(0).topic();
    Producer<String, String> producer = fixture.producer("partitioner.class", ByKeyLength.class);
    assertThat(get(producer.send(new ProducerRecord<>(topic, "ab", "value"))).partition())
        .isEqualTo(2);
    assertThat(get(producer.send(new ProducerRecord<>(topic, 1, "ab", "value"))).partition())
        .isOne();
  }

  @ContractTest
  default void producerInterceptorChangesRecordsAndHearsTheirFate(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    List<String> events = new CopyOnWriteArrayList<>();
    Producer<String, String> producer =
        fixture.producer(
            "interceptor.classes",
            Witness.class.getName(),
            "events",
            events,
            "max.request.size",
            1000);
    get(producer.send(new ProducerRecord<>(partition.topic(), "value")));
    failureOf(producer.send(new ProducerRecord<>(partition.topic(), "x".repeat(2000))));
    producer.close();

    assertThat(events).containsExactly("stored at 0", "RecordTooLargeException", "closed");
    assertThat(pollValues(fixture.reader(partition), 1)).containsExactly("value intercepted");
  }

  @ContractTest
  default void consumerInterceptorFiltersRecordsAndHearsOfCommits(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    fixture.fill(partition, 0, 5);
    List<String> events = new CopyOnWriteArrayList<>();
    Consumer<String, String> consumer =
        fixture.member("interceptor.classes", Witness.class.getName(), "events", events);
    consumer.subscribe(List.of(partition.topic()));

    assertThat(pollValues(consumer, 3)).containsExactly("0", "2", "4");
    consumer.commitSync();
    consumer.close();
    assertThat(events).containsExactly("committed 5", "closed");
  }

  @ContractTest
  default void metricsCountRecords(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Producer<String, String> producer = fixture.producer("client.id", "sender");
    numbers(0, 5)
        .forEach(value -> get(producer.send(new ProducerRecord<>(partition.topic(), value))));
    Consumer<String, String> consumer = fixture.reader(partition, "client.id", "receiver");
    poll(consumer, 5);

    Map<String, String> sender = Map.of("client-id", "sender");
    Map<String, String> sentTo = Map.of("client-id", "sender", "topic", partition.topic());
    Map<String, String> receiver = Map.of("client-id", "receiver");
    Map<String, String> readFrom =
        Map.of("client-id", "receiver", "topic", partition.topic(), "partition", "0");
    String fetches = "consumer-fetch-manager-metrics";
    // Each record takes 8 bytes, and has a batch with a header of 61 to itself.
    Map<MetricName, Double> exact =
        Map.of(
            new MetricName("record-send-total", "producer-metrics", "", sender), 5.0,
            new MetricName("records-per-request-avg", "producer-metrics", "", sender), 1.0,
            new MetricName("batch-size-max", "producer-metrics", "", sender), 69.0,
            new MetricName("requests-in-flight", "producer-metrics", "", sender), 0.0,
            new MetricName("byte-total", "producer-topic-metrics", "", sentTo), 5 * 69.0,
            new MetricName("records-consumed-total", fetches, "", receiver), 5.0,
            new MetricName("bytes-consumed-total", fetches, "", receiver), 5 * 8.0,
            new MetricName("records-lag", fetches, "", readFrom), 0.0,
            new MetricName("records-lead", fetches, "", readFrom), 5.0);
    eventually()
        .untilAsserted(
            () -> {
              assertThat(consumer.poll(BRIEFLY)).isEmpty();
              Map<MetricName, Object> values = new HashMap<>();
              producer.metrics().forEach((name, metric) -> values.put(name, metric.metricValue()));
              consumer.metrics().forEach((name, metric) -> values.put(name, metric.metricValue()));
              assertThat(values).containsAllEntriesOf(exact);
            });
  }
}
