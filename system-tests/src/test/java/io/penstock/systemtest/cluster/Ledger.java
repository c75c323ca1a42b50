package io.penstock.systemtest.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.Transport;
import io.penstock.protocol.record.RecordCursor;
import io.penstock.storage.folder.FolderInspector;
import io.penstock.storage.folder.StoredPartition;
import io.penstock.systemtest.cluster.History.Value;
import io.penstock.systemtest.cluster.LedgerChecker.Cursor;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Cluster;
import io.penstock.systemtest.harness.Machine;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * A load that can go on for ever: a topic under retention and one under compaction, with a writer
 * and a reader that are stock, and a pair on each transport. None of them is ever replaced.
 */
final class Ledger implements AutoCloseable {
  static final String RETAINED = "retained";
  static final String COMPACTED = "compacted";

  private static final int PARTITIONS_EACH = 3;
  private static final int MOST_RECORDS_AT_ONCE = 8;
  private static final Duration SEND_INTERVAL = Crew.interval(25);
  private static final Duration POLL_INTERVAL = Machine.scaled(Duration.ofMillis(200));

  private record Client(String name, ClientKind kind, Map<String, Object> settings) {}

  private final Crew crew = new Crew();
  private final List<Client> clients = new ArrayList<>();
  private final Map<TopicPartition, LedgerChecker> checkers = new HashMap<>();
  private final List<Map<TopicPartition, Cursor>> tails = new ArrayList<>();
  private final List<Thread> writers = new ArrayList<>();
  private final List<Thread> readers = new ArrayList<>();
  private int visits;
  private volatile boolean writing = true;
  private volatile boolean reading = true;

  /** Creates the topics, and starts the clients. */
  Ledger(Operator operator, Cluster cluster, List<Transport> transports, Duration retention) {
    clients.add(new Client("stock", ClientKind.STOCK, cluster.clientSettings()));
    for (Transport each : transports) {
      clients.add(new Client(each.toString(), ClientKind.PENSTOCK, cluster.clientSettings(each)));
    }
    create(operator, RETAINED, "delete", retention);
    create(operator, COMPACTED, "compact", retention);
    for (Client client : clients) {
      Map<TopicPartition, Cursor> tail = cursors("the " + client.name() + " reader");
      tails.add(tail);
      writers.add(crew.start(client.name() + " writer", () -> write(client)));
      readers.add(crew.start(client.name() + " reader", () -> follow(client, tail)));
    }
  }

  /** Waits until, on every partition, each writer has had a new record stored and read by all. */
  void awaitProgress() {
    awaitTails(sentPlus(1));
  }

  /** A new reader, of each kind in turn, reads all that the logs still have. */
  void visit() {
    Client client = clients.get(visits++ % clients.size());
    Map<TopicPartition, Cursor> cursors = cursors("a new " + client.name() + " reader");
    Map<TopicPartition, long[]> goals = sentPlus(0);
    try (Consumer<byte[], byte[]> consumer = reader(client, "earliest")) {
      crew.await("a new reader")
          .pollInterval(Duration.ZERO)
          .until(
              () -> {
                poll(consumer, cursors);
                return behind(cursors, goals);
              },
              List::isEmpty);
    }
  }

  /** The offsets that every standing reader has passed. */
  Map<TopicPartition, Long> passed() {
    Map<TopicPartition, Long> passed = new HashMap<>();
    tails.forEach(
        tail -> tail.forEach((at, cursor) -> passed.merge(at, cursor.position(), Math::min)));
    return passed;
  }

  long acknowledged() {
    return checkers.values().stream().mapToLong(LedgerChecker::acknowledged).sum();
  }

  /** Whether a reader has found records of this topic gone, as cleanup allows. */
  boolean wasCleaned(String topic) {
    return checkers.entrySet().stream()
        .anyMatch(each -> each.getKey().topic().equals(topic) && each.getValue().skipped() > 0);
  }

  /** Stops writing, and then reading once the readers have everything. */
  void finish() {
    writing = false;
    Crew.join(writers);
    awaitTails(sentPlus(0));
    reading = false;
    Crew.join(readers);
    crew.assertNoFailure();
  }

  /** After {@link #finish}, a dead broker's logs must all be whole, and have every record. */
  void check(BrokerProcess broker) {
    Map<TopicPartition, Cursor> cursors = cursors("broker " + broker.id() + "'s disk");
    try (FolderInspector folder = FolderInspector.open(broker.dataFolder())) {
      RecordCursor records = new RecordCursor();
      for (StoredPartition stored : folder.partitions()) {
        Cursor cursor = cursors.get(new TopicPartition(stored.topic(), stored.partition()));
        var report =
            folder.walk(
                stored,
                (_, _, batch) -> {
                  if (cursor != null) {
                    records.wrap(batch, 0);
                    while (records.next()) {
                      cursor.read(
                          records.offset(), Value.read(records.buffer(), records.valuePosition()));
                    }
                  }
                });
        assertThat(report.damage()).as("damage in %s", stored.path()).isEmpty();
      }
    }
    cursors.values().forEach(Cursor::end);
  }

  /** Doesn't wait for the clients, which may be stuck if the test has failed. */
  @Override
  public void close() {
    if (reading) {
      writers.forEach(Crew::showStack);
      readers.forEach(Crew::showStack);
    }
    writing = false;
    reading = false;
  }

  private void create(Operator operator, String topic, String policy, Duration retention) {
    operator.create(
        new NewTopic(topic, PARTITIONS_EACH, (short) 3)
            .configs(
                Map.of(
                    "cleanup.policy",
                    policy,
                    "retention.ms",
                    String.valueOf(retention.toMillis()),
                    "min.cleanable.dirty.ratio",
                    "0.1",
                    "segment.bytes",
                    Machine.hasRdma() ? "16384" : "65536")));
    for (int index = 0; index < PARTITIONS_EACH; index++) {
      var partition = new TopicPartition(topic, index);
      checkers.put(
          partition,
          new LedgerChecker(
              partition.toString(),
              clients.size(),
              topic.equals(COMPACTED),
              retention,
              System::currentTimeMillis));
    }
  }

  private void write(Client client) {
    int writer = clients.indexOf(client);
    Random random = new Random(Saboteur.SEED + writer);
    Map<String, Object> settings = new HashMap<>(client.settings());
    settings.put("max.block.ms", Machine.patience().toMillis());
    settings.put("delivery.timeout.ms", (int) Machine.patience().multipliedBy(2).toMillis());
    Producer<byte[], byte[]> producer = client.kind().producer(settings);
    try {
      while (writing) {
        for (TopicPartition partition : checkers.keySet()) {
          for (int left = random.nextInt(MOST_RECORDS_AT_ONCE); left >= 0; left--) {
            send(producer, partition, writer);
          }
        }
        LockSupport.parkNanos(SEND_INTERVAL.toNanos());
      }
    } finally {
      producer.close(reading ? Machine.patience() : Duration.ZERO);
    }
  }

  private void send(Producer<byte[], byte[]> producer, TopicPartition to, int writer) {
    LedgerChecker checker = checkers.get(to);
    Value value = checker.next(writer);
    byte[] key = LedgerChecker.key(value).getBytes(UTF_8);
    var _ =
        producer.send(
            new ProducerRecord<>(to.topic(), to.partition(), key, value.toBytes()),
            (stored, failure) -> {
              if (failure != null) {
                crew.fail("A send failed: " + value + " to " + to, failure);
                return;
              }
              try {
                checker.acknowledge(stored.offset(), value);
              } catch (AssertionError violation) {
                // A producer would only log it.
                crew.fail(violation.getMessage(), violation);
              }
            });
  }

  /** A standing reader is never told to start over: a log that shrinks under it is a failure. */
  private void follow(Client client, Map<TopicPartition, Cursor> cursors) {
    try (Consumer<byte[], byte[]> consumer = reader(client, "none")) {
      cursors.keySet().forEach(partition -> consumer.seek(partition, 0));
      while (reading) {
        poll(consumer, cursors);
      }
    }
  }

  private Consumer<byte[], byte[]> reader(Client client, String reset) {
    Map<String, Object> settings = new HashMap<>(client.settings());
    settings.put("auto.offset.reset", reset);
    Consumer<byte[], byte[]> consumer = client.kind().consumer(settings);
    consumer.assign(checkers.keySet());
    return consumer;
  }

  private static void poll(Consumer<byte[], byte[]> consumer, Map<TopicPartition, Cursor> cursors) {
    for (var record : consumer.poll(POLL_INTERVAL)) {
      cursors
          .get(new TopicPartition(record.topic(), record.partition()))
          .read(record.offset(), Value.read(ByteBuffer.wrap(record.value()), 0));
    }
  }

  private void awaitTails(Map<TopicPartition, long[]> goals) {
    crew.await("the standing readers")
        .until(
            () -> tails.stream().flatMap(tail -> behind(tail, goals).stream()).toList(),
            List::isEmpty);
  }

  private static List<Cursor> behind(
      Map<TopicPartition, Cursor> cursors, Map<TopicPartition, long[]> goals) {
    return cursors.keySet().stream()
        .filter(partition -> !cursors.get(partition).hasReached(goals.get(partition)))
        .map(cursors::get)
        .toList();
  }

  private Map<TopicPartition, long[]> sentPlus(int more) {
    Map<TopicPartition, long[]> counts = new HashMap<>();
    checkers.forEach((partition, checker) -> counts.put(partition, checker.sentPlus(more)));
    return counts;
  }

  private Map<TopicPartition, Cursor> cursors(String reader) {
    Map<TopicPartition, Cursor> cursors = new HashMap<>();
    checkers.forEach((partition, checker) -> cursors.put(partition, checker.cursor(reader)));
    return cursors;
  }
}
