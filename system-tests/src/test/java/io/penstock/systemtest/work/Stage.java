package io.penstock.systemtest.work;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import io.penstock.client.Transport;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import io.penstock.systemtest.onesided.CountingProxy;
import io.penstock.systemtest.work.Work.Meter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A broker behind a counting proxy. A fifth of its partitions are in small topics. */
final class Stage {
  private static final int SMALL_TOPIC_PARTITIONS = 10;
  private static final long GLANCE_NS = 200_000;

  final List<TopicPartition> partitions = new ArrayList<>();
  final CountingProxy proxy;

  private final Rig rig;
  private final Producer<byte[], byte[]> producer;

  Stage(Rig rig, int partitionCount, Map<String, String> overrides) throws Exception {
    this.rig = rig;
    int port = Machine.freePort();
    proxy = rig.own(new CountingProxy(port));
    Map<String, String> settings = new HashMap<>(overrides);
    settings.put("listeners", "PLAINTEXT://" + Machine.address() + ":" + port);
    settings.put("advertised.listeners", "PLAINTEXT://" + proxy.address());
    rig.embeddedBroker(settings);
    createTopics(partitionCount);
    producer = rig.own(producer(Transport.TCP));
  }

  private Producer<byte[], byte[]> producer(Transport transport) {
    Map<String, Object> settings = clientSettings(transport);
    settings.put("linger.ms", 0);
    return new PenstockProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
  }

  private void createTopics(int partitionCount) throws Exception {
    int smallTopics = partitionCount / 5 / SMALL_TOPIC_PARTITIONS;
    List<NewTopic> topics = new ArrayList<>();
    for (int i = 0; i <= smallTopics; i++) {
      int size =
          i == 0 ? partitionCount - smallTopics * SMALL_TOPIC_PARTITIONS : SMALL_TOPIC_PARTITIONS;
      topics.add(new NewTopic("topic-" + i, size, (short) 1));
      for (int partition = 0; partition < size; partition++) {
        partitions.add(new TopicPartition("topic-" + i, partition));
      }
    }
    try (var admin = rig.admin(proxy.address())) {
      admin.createTopics(topics).all().get();
    }
  }

  Map<String, Object> clientSettings() {
    return new HashMap<>(Map.of("bootstrap.servers", proxy.address()));
  }

  Map<String, Object> clientSettings(Transport transport) {
    Map<String, Object> settings = clientSettings();
    settings.put("penstock.transport", transport.name().toLowerCase(Locale.ROOT));
    return settings;
  }

  PenstockConsumer<byte[], byte[]> consumer(Transport transport) {
    return rig.own(
        new PenstockConsumer<>(
            clientSettings(transport), new ByteArrayDeserializer(), new ByteArrayDeserializer()));
  }

  /** Both ways, between the broker and all of its clients. */
  Meter socketBytes() {
    return new Meter("bytes on sockets", proxy::bytes, 200);
  }

  /** Gives the consumer every partition, at its end, and returns once it has heard of each. */
  void start(Consumer<?, ?> consumer) {
    consumer.assign(partitions);
    consumer.seekToEnd(partitions);
    partitions.forEach(partition -> consumer.position(partition, Machine.patience()));
    // Feeds open in order, so once the last has given a record, few others can still be opening.
    send(partitions.getLast());
    receive(consumer, Duration.ofMillis(10));
  }

  /** Returns once the record is stored. */
  void send(TopicPartition partition) {
    send(producer, partition);
  }

  private static void send(Producer<byte[], byte[]> producer, TopicPartition partition) {
    try {
      producer.send(record(partition, 100)).get();
    } catch (Exception e) {
      throw new AssertionError("The record for " + partition + " was not stored", e);
    }
  }

  void sendToEach(int valueBytes) {
    sendToEach(producer, valueBytes);
  }

  private void sendToEach(Producer<byte[], byte[]> producer, int valueBytes) {
    for (TopicPartition partition : partitions) {
      var _ = producer.send(record(partition, valueBytes));
    }
    producer.flush();
  }

  /** The first, the middle and the last partition in turn. */
  TopicPartition target(int round) {
    return partitions.get((round % 3) * (partitions.size() - 1) / 2);
  }

  /** For a producer that has written to every partition before. */
  Work workOfWriting(Transport transport, Meter... meters) {
    try (var writer = producer(transport)) {
      sendToEach(writer, 10);
      return Work.of(round -> send(writer, target(round)), meters);
    }
  }

  /** For a started consumer that polls on this thread, only once the record is there. */
  Work workWhileAwake(Consumer<?, ?> consumer, Meter... meters) {
    return Work.of(
        round -> {
          send(target(round));
          receive(consumer, Duration.ZERO);
        },
        meters);
  }

  /** For a started consumer that is woken by each record, and goes back to sleep. */
  Work workWhileAsleep(Consumer<?, ?> consumer, Predicate<Thread> isAsleep, Meter... meters) {
    var received = new Semaphore(0);
    var ended = new CompletableFuture<Void>();
    Thread polling = Thread.ofPlatform().start(() -> pollUntilWoken(consumer, received, ended));
    try {
      return Work.of(
          round -> {
            send(target(round));
            // Not Awaitility, which would allocate more than what is being counted.
            long deadlineNs = System.nanoTime() + Machine.patience().toNanos();
            while (received.availablePermits() <= round || !isAsleep.test(polling)) {
              if (ended.isDone() || System.nanoTime() - deadlineNs > 0) {
                throw new AssertionError("The consumer did not take a record and sleep: " + ended);
              }
              LockSupport.parkNanos(GLANCE_NS);
            }
          },
          meters);
    } finally {
      consumer.wakeup();
      ended.orTimeout(Machine.patience().toMillis(), MILLISECONDS).join();
    }
  }

  private static void pollUntilWoken(
      Consumer<?, ?> consumer, Semaphore received, CompletableFuture<Void> ended) {
    try {
      while (true) {
        received.release(consumer.poll(Machine.patience()).count());
      }
    } catch (WakeupException _) {
      ended.complete(null);
    } catch (RuntimeException e) {
      ended.completeExceptionally(e);
    }
  }

  private static void receive(Consumer<?, ?> consumer, Duration timeout) {
    long deadlineNs = System.nanoTime() + Machine.patience().toNanos();
    int count = 0;
    while (count == 0 && System.nanoTime() - deadlineNs < 0) {
      count = consumer.poll(timeout).count();
    }
    assertThat(count).isOne();
  }

  private static ProducerRecord<byte[], byte[]> record(TopicPartition partition, int valueBytes) {
    return new ProducerRecord<>(
        partition.topic(), partition.partition(), null, new byte[valueBytes]);
  }
}
