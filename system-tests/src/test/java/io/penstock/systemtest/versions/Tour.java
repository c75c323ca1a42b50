package io.penstock.systemtest.versions;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import io.penstock.client.PenstockShareConsumer;
import java.lang.management.ManagementFactory;
import java.lang.reflect.InvocationTargetException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * An application that uses the clients through the interfaces of whichever kafka-clients it is
 * given, and prints what it sees. It has no other library.
 */
public final class Tour {
  static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");

  private static final Duration BRIEFLY = Duration.ofMillis(20);

  private final Map<String, Object> common = new HashMap<>();
  private final String topic;
  private final TopicPartition partition;

  private Tour(String[] arguments) {
    topic = arguments[0];
    partition = new TopicPartition(topic, 0);
    for (String setting : List.of(arguments).subList(1, arguments.length)) {
      String[] pair = setting.split("=", 2);
      common.put(pair[0], pair[1]);
    }
    for (String part : List.of("key", "value")) {
      common.put(part + ".serializer", StringSerializer.class);
      common.put(part + ".deserializer", StringDeserializer.class);
    }
  }

  /** Takes a topic, and then settings as {@code key=value}. */
  public static void main(String[] arguments) throws Exception {
    var version = new Properties();
    version.load(TopicPartition.class.getResourceAsStream("/kafka/kafka-version.properties"));
    say("kafka-clients", version.getProperty("version").replaceAll("\\.\\d+$", ""));
    say("module", PenstockProducer.class.getModule().getName());
    var tour = new Tour(arguments);
    tour.produce();
    tour.consume("classic");
    tour.consume("consumer");
    tour.transact();
    tour.work();
  }

  private void produce() throws Exception {
    for (String codec : CODECS) {
      try (var producer =
          producer("compression.type", codec, "interceptor.classes", Counter.class.getName())) {
        var record = new ProducerRecord<>(topic, codec.repeat(100), codec);
        record.headers().add("header", null);
        producer.send(record).get();
      }
    }
    say("acknowledged", Counter.ACKNOWLEDGED);
    try (var producer = producer("client.id", "tour")) {
      producer.send(new ProducerRecord<>(topic, "last")).get();
      say("producer on", transportOf("kafka.producer:type=producer-metrics,client-id=tour"));
      producer.send(new ProducerRecord<>(topic, "large".repeat(1 << 18))).get();
    } catch (ExecutionException e) {
      say("refused", e.getCause().getClass().getSimpleName());
    }
  }

  private void consume(String protocol) throws Exception {
    try (var consumer = consumer(protocol, "group.protocol", protocol, "client.id", protocol)) {
      if (protocol.equals("classic")) {
        consumer.subscribe(Pattern.compile(Pattern.quote(topic)));
      } else {
        consumer.subscribe(List.of(topic));
      }
      List<ConsumerRecord<String, String>> records = readUntil("last", consumer);
      say(protocol, records.stream().map(ConsumerRecord::value).toList());
      say("header", records.get(0).headers().toArray()[0].key());
      consumer.commitSync();
      say("committed", consumer.committed(Set.of(partition)).get(partition).offset());
      consumer.seek(partition, 5);
      say("again", readUntil("last", consumer).size());
      say("ends at", consumer.endOffsets(Set.of(partition)).get(partition));
      say("consumer on", transportOf("kafka.consumer:type=consumer-metrics,client-id=" + protocol));
    }
  }

  private void transact() throws Exception {
    try (var producer = producer("transactional.id", topic);
        var consumer = consumer("transactions", "isolation.level", "read_committed")) {
      consumer.assign(List.of(partition));
      consumer.seek(partition, 6);
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(topic, "aborted")).get();
      producer.abortTransaction();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(topic, "kept")).get();
      producer.sendOffsetsToTransaction(offsets(2), consumer.groupMetadata());
      producer.commitTransaction();
      say("read", readUntil("kept", consumer).stream().map(ConsumerRecord::value).toList());
      say("committed", consumer.committed(Set.of(partition)).get(partition).offset());
      callWhatOnlyKafkaThreeHas(producer, consumer);
    }
  }

  /** As a framework that was compiled against 3.9 would. */
  private void callWhatOnlyKafkaThreeHas(Producer<?, ?> producer, Consumer<?, ?> consumer)
      throws IllegalAccessException, InvocationTargetException {
    try {
      var send = Producer.class.getMethod("sendOffsetsToTransaction", Map.class, String.class);
      producer.beginTransaction();
      send.invoke(producer, offsets(3), topic + "-transactions");
      producer.commitTransaction();
      var committed = Consumer.class.getMethod("committed", TopicPartition.class);
      say("by name", ((OffsetAndMetadata) committed.invoke(consumer, partition)).offset());
      consumer.seek(partition, 0);
      Object records = Consumer.class.getMethod("poll", long.class).invoke(consumer, 60_000);
      say("polled", ((ConsumerRecord<?, ?>) ((Iterable<?>) records).iterator().next()).value());
    } catch (NoSuchMethodException e) {
      say("no", "older methods");
    }
  }

  private void work() {
    try (var worker = new PenstockShareConsumer<String, String>(settings("group.id", topic))) {
      worker.subscribe(List.of(topic));
      Set<String> jobs = new TreeSet<>();
      while (!jobs.contains("last")) {
        worker.poll(BRIEFLY).forEach(job -> jobs.add(job.value()));
      }
      say("jobs", jobs.containsAll(CODECS) ? "all" : jobs);
      say("accepted", worker.commitSync().values());
    } catch (KafkaException e) {
      say("no jobs:", e.getMessage());
    }
  }

  private Producer<String, String> producer(String... pairs) {
    return new PenstockProducer<>(settings(pairs));
  }

  private Consumer<String, String> consumer(String group, String... pairs) {
    Map<String, Object> settings = settings(pairs);
    settings.put("group.id", topic + "-" + group);
    settings.put("auto.offset.reset", "earliest");
    settings.put("enable.auto.commit", false);
    return new PenstockConsumer<>(settings);
  }

  private Map<String, Object> settings(String... pairs) {
    Map<String, Object> settings = new HashMap<>(common);
    for (int i = 0; i < pairs.length; i += 2) {
      settings.put(pairs[i], pairs[i + 1]);
    }
    return settings;
  }

  private Map<TopicPartition, OffsetAndMetadata> offsets(long offset) {
    return Map.of(partition, new OffsetAndMetadata(offset));
  }

  /** The test that started this process gives up on it in time. */
  private static List<ConsumerRecord<String, String>> readUntil(
      String last, Consumer<String, String> consumer) {
    List<ConsumerRecord<String, String>> records = new ArrayList<>();
    while (records.stream().noneMatch(record -> record.value().equals(last))) {
      consumer.poll(BRIEFLY).forEach(records::add);
    }
    return records;
  }

  private static Object transportOf(String bean) throws JMException {
    return ManagementFactory.getPlatformMBeanServer()
        .getAttribute(new ObjectName(bean), "penstock-transport");
  }

  private static void say(String what, Object value) {
    System.out.println(what + " " + value);
  }

  /** Has only the methods that every version knows. */
  public static final class Counter implements ProducerInterceptor<String, String> {
    static final AtomicInteger ACKNOWLEDGED = new AtomicInteger();

    @Override
    public ProducerRecord<String, String> onSend(ProducerRecord<String, String> record) {
      return record;
    }

    @Override
    public void onAcknowledgement(RecordMetadata metadata, Exception failure) {
      ACKNOWLEDGED.incrementAndGet();
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }
}
