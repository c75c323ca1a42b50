package io.penstock.systemtest.cluster;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.Transport;
import io.penstock.systemtest.cluster.History.Acknowledged;
import io.penstock.systemtest.cluster.History.Event;
import io.penstock.systemtest.cluster.History.Latest;
import io.penstock.systemtest.cluster.History.Read;
import io.penstock.systemtest.cluster.History.Value;
import io.penstock.systemtest.cluster.HistoryChecker.Violation;
import io.penstock.systemtest.harness.Machine;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * A paced load on one topic of three partitions: a producer and a consumer of each kind, and an
 * admin client that keeps asking for the latest offsets. Any client's failure fails the test.
 */
final class Workload implements AutoCloseable {
  static final String TOPIC = "history";
  static final List<TopicPartition> PARTITIONS =
      IntStream.range(0, 3).mapToObj(index -> new TopicPartition(TOPIC, index)).toList();

  /** Each producer sends a record to every partition this often. */
  private static final Duration SEND_INTERVAL = Duration.ofMillis(Machine.hasRdma() ? 250 : 10);

  private static final Duration POLL_INTERVAL = Machine.scaled(Duration.ofMillis(100));
  private static final int SHOWN_VIOLATIONS = 20;

  /** A producer and a consumer of one implementation. */
  record Clients(
      String name,
      Supplier<Producer<byte[], byte[]>> producer,
      Supplier<Consumer<byte[], byte[]>> consumer) {}

  private record Lane(String clients, int partition) {}

  private final History history = new History();
  private final Operator operator;
  private final List<Clients> clients = new ArrayList<>();
  private final Crew crew = new Crew();
  private final Map<Lane, Long> acknowledgedSentNs = new ConcurrentHashMap<>();
  private final Map<Lane, Long> longestWaitNs = new ConcurrentHashMap<>();
  private final Map<Lane, Long> positions = new ConcurrentHashMap<>();
  private final Map<Integer, Long> acknowledgedEnds = new ConcurrentHashMap<>();
  private final Map<Integer, Long> watermarks = new HashMap<>();
  private final List<Thread> writers = new ArrayList<>();
  private final List<Thread> readers = new ArrayList<>();
  private final AtomicLong acknowledged = new AtomicLong();
  private volatile Set<Transport> readTransports = Set.of();
  private volatile boolean writing = true;
  private volatile boolean reading = true;

  /** Starts the clients, on a topic that exists. */
  Workload(Operator operator, Map<String, Object> settings, Clients... others) {
    this.operator = operator;
    for (ClientKind kind : ClientKind.values()) {
      clients.add(
          new Clients(kind.name(), () -> kind.producer(settings), () -> kind.consumer(settings)));
    }
    clients.addAll(List.of(others));
    for (Clients each : clients) {
      writers.add(crew.start(each.name() + " producer", () -> produce(each)));
      readers.add(crew.start(each.name() + " consumer", () -> consume(each)));
    }
    readers.add(crew.start("latest offsets", this::watchLatestOffsets));
  }

  /**
   * Broker {@code n} is the preferred leader of partition {@code n - 1}, and follows the others.
   */
  static NewTopic topic() {
    return new NewTopic(
            TOPIC, Map.of(0, List.of(1, 2, 3), 1, List.of(2, 3, 1), 2, List.of(3, 1, 2)))
        .configs(Map.of("min.insync.replicas", "2", "segment.bytes", "1048576"));
  }

  /** Waits until, on every partition, each producer has had a new record stored and read. */
  void awaitProgress() {
    long startNs = System.nanoTime();
    awaitEveryLane(
        "an acknowledgement", lane -> acknowledgedSentNs.getOrDefault(lane, startNs) - startNs > 0);
    awaitReads(Map.copyOf(acknowledgedEnds));
  }

  void awaitAcknowledged(long records) {
    long goal = acknowledged.get() + records;
    crew.await(records + " acknowledgements").until(() -> acknowledged.get() >= goal);
  }

  /** By partition, the longest that a send of Penstock's producer took since the last call. */
  List<Long> takePausesMs() {
    return PARTITIONS.stream()
        .map(partition -> new Lane(ClientKind.PENSTOCK.name(), partition.partition()))
        .map(lane -> Objects.requireNonNullElse(longestWaitNs.remove(lane), 0L))
        .map(TimeUnit.NANOSECONDS::toMillis)
        .toList();
  }

  /** How Penstock's consumer reads at present. */
  Set<Transport> readTransports() {
    return readTransports;
  }

  /** Stops writing, lets replicas and consumers reach the end, and stops reading. */
  void finish() {
    stopWriting();
    operator.awaitHealthy();
    operator.awaitCopied(TOPIC);
    PARTITIONS.forEach(each -> watermarks.put(each.partition(), operator.latestOffset(each)));
    awaitReads(watermarks);
    close();
    crew.assertNoFailure();
  }

  /** Judges the history against these folders, after {@link #finish} and the brokers' end. */
  void check(List<Path> dataFolders) {
    List<Replica> replicas =
        dataFolders.stream().flatMap(folder -> Replica.readAll(folder, TOPIC).stream()).toList();
    assertThat(replicas).map(Replica::name).hasSize(3 * PARTITIONS.size());
    List<Event> events = history.events();
    List<Violation> violations = new ArrayList<>();
    watermarks.forEach(
        (partition, watermark) ->
            violations.addAll(HistoryChecker.check(partition, watermark, events, replicas)));
    assertThat(violations.stream().limit(SHOWN_VIOLATIONS))
        .as("%s", violations.stream().collect(groupingBy(Violation::rule, counting())))
        .isEmpty();
    System.out.printf(
        "Checked %d acknowledged records and %d events%n", acknowledged.get(), events.size());
  }

  @Override
  public void close() {
    reading = false;
    stopWriting();
    Crew.join(readers);
  }

  private void stopWriting() {
    writing = false;
    Crew.join(writers);
  }

  private void produce(Clients kind) {
    Producer<byte[], byte[]> producer = kind.producer().get();
    try {
      for (long sequence = 0; writing; sequence++) {
        Value value = new Value(clients.indexOf(kind), sequence);
        for (TopicPartition partition : PARTITIONS) {
          send(producer, new Lane(kind.name(), partition.partition()), value);
        }
        LockSupport.parkNanos(SEND_INTERVAL.toNanos());
      }
    } finally {
      producer.close(reading ? Machine.patience() : Duration.ZERO);
    }
  }

  private void send(Producer<byte[], byte[]> producer, Lane lane, Value value) {
    long sentNs = System.nanoTime();
    var _ =
        producer.send(
            new ProducerRecord<>(TOPIC, lane.partition(), null, value.toBytes()),
            (stored, failure) -> {
              if (failure != null) {
                crew.fail("A send failed: " + lane + ", " + value, failure);
                return;
              }
              history.add(new Acknowledged(lane.partition(), stored.offset(), value));
              longestWaitNs.merge(lane, System.nanoTime() - sentNs, Math::max);
              acknowledgedEnds.merge(lane.partition(), stored.offset() + 1, Math::max);
              acknowledgedSentNs.put(lane, sentNs);
              acknowledged.incrementAndGet();
            });
  }

  private void consume(Clients kind) {
    try (Consumer<byte[], byte[]> consumer = kind.consumer().get()) {
      consumer.assign(PARTITIONS);
      PARTITIONS.forEach(partition -> consumer.seek(partition, 0));
      while (reading) {
        for (var record : consumer.poll(POLL_INTERVAL)) {
          Value value = Value.read(ByteBuffer.wrap(record.value()), 0);
          history.add(
              new Read(kind.name() + " consumer", record.partition(), record.offset(), value));
          positions.put(new Lane(kind.name(), record.partition()), record.offset() + 1);
        }
        if (consumer instanceof PenstockConsumer<?, ?> penstock) {
          readTransports = Set.copyOf(penstock.transports().values());
        }
      }
    }
  }

  private void watchLatestOffsets() {
    for (int turn = 0; reading; turn++) {
      TopicPartition partition = PARTITIONS.get(turn % PARTITIONS.size());
      history.add(new Latest(partition.partition(), operator.latestOffset(partition)));
      LockSupport.parkNanos(3 * SEND_INTERVAL.toNanos());
    }
  }

  private void awaitReads(Map<Integer, Long> ends) {
    awaitEveryLane(
        "reads up to " + ends,
        lane -> positions.getOrDefault(lane, 0L) >= ends.get(lane.partition()));
  }

  private void awaitEveryLane(String what, Predicate<Lane> condition) {
    List<Lane> lanes =
        clients.stream()
            .flatMap(
                kind -> PARTITIONS.stream().map(each -> new Lane(kind.name(), each.partition())))
            .toList();
    crew.await(what).untilAsserted(() -> assertThat(lanes).allMatch(condition));
  }
}
