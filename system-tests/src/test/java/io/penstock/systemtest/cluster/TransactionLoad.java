package io.penstock.systemtest.cluster;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.cluster.FickleProducer.Order;
import io.penstock.systemtest.cluster.TransactionChecker.Violation;
import io.penstock.systemtest.cluster.TransactionHistory.Delivery;
import io.penstock.systemtest.cluster.TransactionHistory.Outcome;
import io.penstock.systemtest.cluster.TransactionHistory.Reading;
import io.penstock.systemtest.cluster.TransactionHistory.Transaction;
import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.StaleMemberEpochException;
import org.apache.kafka.common.errors.UnknownMemberIdException;

/**
 * Consume, transform and produce, with three clients of each kind.
 *
 * <pre>
 * sources ──> inputs ──> processors ──> outputs
 *               └──────> auditors <────────┘
 * </pre>
 *
 * The processors share a group, which they keep leaving and joining by either protocol. Now and
 * then a stranger opens a transaction and vanishes.
 */
final class TransactionLoad implements AutoCloseable {
  static final String GROUP = "processors";
  static final Duration HEARTBEAT = Machine.scaled(Duration.ofMillis(250));
  static final Duration SESSION = Machine.scaled(Duration.ofSeconds(6));

  private static final List<TopicPartition> INPUTS = partitions("inputs");
  private static final List<TopicPartition> OUTPUTS = partitions("outputs");
  static final List<TopicPartition> PARTITIONS =
      Stream.concat(INPUTS.stream(), OUTPUTS.stream()).toList();

  private static final Duration SOURCE_INTERVAL = Crew.interval(10);
  private static final Duration POLL_INTERVAL = Machine.scaled(Duration.ofMillis(100));
  private static final Duration STRANGER_INTERVAL = Machine.scaled(Duration.ofSeconds(7));
  private static final int MOST_SOURCE_WRITES = 8;
  private static final int TRANSACTIONS_PER_REJOIN = 150;
  private static final int POLLS_PER_REWIND = 50;
  private static final int LONGEST_REWIND = 500;
  private static final int SHOWN_VIOLATIONS = 20;

  /** With any listener, a member keeps its partitions from one poll to the next. */
  private static final ConsumerRebalanceListener BETWEEN_TRANSACTIONS =
      new ConsumerRebalanceListener() {
        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}
      };

  private record Lane(ClientKind auditor, TopicPartition partition) {}

  private final TransactionHistory history = new TransactionHistory();
  private final Crew crew = new Crew();
  private final Operator operator;
  private final Map<String, Object> settings;
  private final Map<String, Long> commits = new ConcurrentHashMap<>();
  private final Map<ClientKind, Long> longestTransactionNs = new ConcurrentHashMap<>();
  private final Map<Lane, Long> audited = new ConcurrentHashMap<>();
  private final List<Thread> sources = new ArrayList<>();
  private final List<Thread> processors = new ArrayList<>();
  private final List<Thread> auditors = new ArrayList<>();
  private volatile boolean writing = true;
  private volatile boolean processing = true;
  private volatile boolean auditing = true;

  /** Starts the clients, on topics that exist. */
  TransactionLoad(Operator operator, Map<String, Object> settings) {
    this.operator = operator;
    this.settings = Map.copyOf(settings);
    for (ClientKind kind : ClientKind.values()) {
      sources.add(crew.start(source(kind), () -> write(kind)));
      processors.add(crew.start(processor(kind), () -> process(kind)));
      auditors.add(crew.start(kind + "-auditor", () -> audit(kind)));
    }
    sources.add(crew.start("strangers", this::abandonTransactions));
  }

  /** Segments are small, so that a marker is often not in the one that holds its records. */
  static List<NewTopic> topics() {
    return Stream.of(INPUTS, OUTPUTS)
        .map(topic -> new NewTopic(topic.getFirst().topic(), topic.size(), (short) 3))
        .map(topic -> topic.configs(Map.of("min.insync.replicas", "2", "segment.bytes", "16384")))
        .toList();
  }

  static List<String> transactionalIds() {
    return Stream.of(ClientKind.values())
        .flatMap(kind -> Stream.of(source(kind), processor(kind)))
        .toList();
  }

  /** Waits until every client has committed or read something that was begun after this call. */
  void awaitProgress() {
    Map<String, Long> before = Map.copyOf(commits);
    crew.await("commits")
        .untilAsserted(
            () ->
                assertThat(transactionalIds())
                    .allMatch(
                        id -> commits.getOrDefault(id, 0L) > before.getOrDefault(id, 0L) + 1));
    awaitAudits(PARTITIONS);
  }

  /** By kind of client, the longest that a transaction took since the last call. */
  Map<ClientKind, Long> takeLongestPausesMs() {
    Map<ClientKind, Long> pauses = new TreeMap<>();
    for (ClientKind kind : Set.copyOf(longestTransactionNs.keySet())) {
      pauses.put(kind, TimeUnit.NANOSECONDS.toMillis(longestTransactionNs.remove(kind)));
    }
    return pauses;
  }

  /** Stops each stage once it has all that the one before it wrote. */
  void finish() {
    writing = false;
    sources.forEach(LockSupport::unpark);
    Crew.join(sources);
    awaitAudits(INPUTS);
    Map<TopicPartition, Long> inputEnds = new HashMap<>();
    for (Reading reading : history.readings) {
      if (INPUTS.contains(reading.partition()) && !reading.deliveries().isEmpty()) {
        long end = reading.deliveries().getLast().offset() + 1;
        inputEnds.merge(reading.partition(), end, Math::max);
      }
    }
    crew.await("the group to commit " + inputEnds)
        .until(
            () -> operator.committedOffsets(GROUP),
            offsets ->
                INPUTS.stream()
                    .allMatch(each -> offsets.getOrDefault(each, 0L) >= inputEnds.get(each)));
    processing = false;
    Crew.join(processors);
    awaitAudits(PARTITIONS);
    auditing = false;
    Crew.join(auditors);
    crew.assertNoFailure();
  }

  /** Reads everything once more, after {@link #finish}, and judges the history. */
  void check() {
    List<Violation> violations = TransactionChecker.check(history, readEverything());
    assertThat(violations.stream().limit(SHOWN_VIOLATIONS))
        .as("%s", violations.stream().collect(groupingBy(Violation::rule, counting())))
        .isEmpty();
    System.out.printf(
        "Checked transactions %s and %d readings%n",
        history.transactions.values().stream()
            .collect(groupingBy(Transaction::outcome, TreeMap::new, counting())),
        history.readings.size());
  }

  int transactions() {
    return history.transactions.size();
  }

  /** Doesn't wait for the clients, which may be stuck if the test has failed. */
  @Override
  public void close() {
    if (auditing) {
      showWhatIsStuck();
    }
    writing = false;
    processing = false;
    auditing = false;
  }

  private void showWhatIsStuck() {
    Stream.of(sources, processors, auditors).flatMap(List::stream).forEach(Crew::showStack);
    operator.show(admin -> admin.describeConsumerGroups(List.of(GROUP)).all());
    operator.show(admin -> admin.describeTransactions(transactionalIds()).all());
    operator.show(admin -> admin.describeProducers(PARTITIONS).all());
  }

  private void write(ClientKind kind) {
    Random random = random(source(kind));
    try (var producer = new FickleProducer(source(kind), kind, settings, history)) {
      while (writing) {
        List<Order> orders =
            random
                .ints(1 + random.nextInt(MOST_SOURCE_WRITES), 0, INPUTS.size())
                .mapToObj(index -> new Order(INPUTS.get(index), Optional.empty()))
                .toList();
        long startNs = System.nanoTime();
        count(source(kind), kind, producer.transact(orders, _ -> {}), startNs);
        LockSupport.parkNanos(SOURCE_INTERVAL.toNanos());
      }
    }
  }

  private void abandonTransactions() {
    Map<String, Object> hasty = new HashMap<>(settings);
    hasty.put("transaction.timeout.ms", (int) HEARTBEAT.toMillis());
    List<Order> orders = PARTITIONS.stream().map(to -> new Order(to, Optional.empty())).toList();
    for (int turn = 0; writing; turn++) {
      ClientKind kind = turn % 2 == 0 ? ClientKind.STOCK : ClientKind.PENSTOCK;
      try (var producer = new FickleProducer("stranger-" + turn, kind, hasty, history)) {
        producer.abandon(orders);
      }
      if (writing) {
        LockSupport.parkNanos(STRANGER_INTERVAL.toNanos());
      }
    }
  }

  private void process(ClientKind kind) {
    Random random = random(processor(kind));
    try (var producer = new FickleProducer(processor(kind), kind, settings, history)) {
      while (processing) {
        try (Consumer<byte[], byte[]> member = kind.member(memberSettings(random))) {
          member.subscribe(List.of(INPUTS.getFirst().topic()), BETWEEN_TRANSACTIONS);
          for (int left = random.nextInt(2 * TRANSACTIONS_PER_REJOIN); processing && left > 0; ) {
            ConsumerRecords<byte[], byte[]> records = member.poll(POLL_INTERVAL);
            if (!records.isEmpty()) {
              transform(kind, records, member, producer);
              left--;
            }
          }
        } catch (UnknownMemberIdException | StaleMemberEpochException expelled) {
          // Kafka's consumer throws these from committed() once its group has gone on without it.
          System.out.printf(", %s was expelled", processor(kind));
        }
      }
    }
  }

  /** Each input has two outputs, in different partitions. */
  private void transform(
      ClientKind kind,
      ConsumerRecords<byte[], byte[]> records,
      Consumer<byte[], byte[]> member,
      FickleProducer producer) {
    ConsumerGroupMetadata membership = member.groupMetadata();
    List<Order> orders = new ArrayList<>();
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    for (TopicPartition partition : records.partitions()) {
      List<Delivery> inputs = records.records(partition).stream().map(Delivery::of).toList();
      long end = inputs.getLast().offset() + 1;
      history.readings.add(
          new Reading(processor(kind), partition, inputs.getFirst().offset(), end, inputs));
      offsets.put(partition, new OffsetAndMetadata(end));
      for (Delivery input : inputs) {
        for (int step = 0; step < 2; step++) {
          TopicPartition to = OUTPUTS.get((partition.partition() + step) % OUTPUTS.size());
          orders.add(new Order(to, Optional.of(input.write().id())));
        }
      }
    }
    long startNs = System.nanoTime();
    Outcome outcome =
        producer.transact(orders, sender -> sender.sendOffsetsToTransaction(offsets, membership));
    count(processor(kind), kind, outcome, startNs);
    if (outcome != Outcome.COMMITTED) {
      var committed = member.committed(member.assignment(), Machine.patience());
      for (TopicPartition partition : member.assignment()) {
        OffsetAndMetadata offset = committed.get(partition);
        member.seek(partition, offset == null ? 0 : offset.offset());
      }
    }
  }

  /** Follows every partition, and keeps going back, often into the middle of a transaction. */
  private void audit(ClientKind kind) {
    Random random = random(kind.name());
    try (Consumer<byte[], byte[]> consumer = reader(kind)) {
      while (auditing) {
        for (Reading reading : poll(kind + "-auditor", consumer)) {
          history.readings.add(reading);
          audited.merge(new Lane(kind, reading.partition()), reading.to(), Math::max);
          if (random.nextInt(POLLS_PER_REWIND) == 0) {
            long earlier = Math.max(0, reading.to() - random.nextInt(LONGEST_REWIND));
            consumer.seek(reading.partition(), earlier);
          }
        }
      }
    }
  }

  private List<Reading> readEverything() {
    Map<TopicPartition, List<Delivery>> logs = new HashMap<>();
    Map<TopicPartition, Long> ends = new HashMap<>();
    PARTITIONS.forEach(partition -> ends.put(partition, operator.latestOffset(partition)));
    try (Consumer<byte[], byte[]> consumer = reader(ClientKind.STOCK)) {
      Machine.await("the final reading, up to " + ends)
          .pollInterval(Duration.ZERO)
          .until(
              () -> {
                for (Reading reading : poll("the final reader", consumer)) {
                  logs.computeIfAbsent(reading.partition(), _ -> new ArrayList<>())
                      .addAll(reading.deliveries());
                }
                return PARTITIONS.stream()
                    .allMatch(each -> consumer.position(each) >= ends.get(each));
              });
    }
    return PARTITIONS.stream()
        .map(each -> new Reading("the final reader", each, 0, ends.get(each), logs.get(each)))
        .toList();
  }

  /** What one poll gave, for each partition whose position it moved. */
  private static List<Reading> poll(String reader, Consumer<byte[], byte[]> consumer) {
    Map<TopicPartition, Long> before = new HashMap<>();
    PARTITIONS.forEach(each -> before.put(each, consumer.position(each, Machine.patience())));
    ConsumerRecords<byte[], byte[]> records = consumer.poll(POLL_INTERVAL);
    List<Reading> readings = new ArrayList<>();
    before.forEach(
        (partition, from) -> {
          long to = consumer.position(partition, Machine.patience());
          List<Delivery> deliveries =
              records.records(partition).stream().map(Delivery::of).toList();
          assertThat(to).as("%s's position in %s", reader, partition).isGreaterThanOrEqualTo(from);
          if (to > from || !deliveries.isEmpty()) {
            readings.add(new Reading(reader, partition, from, to, deliveries));
          }
        });
    return readings;
  }

  /** An auditor gets to the watermark only when every transaction below it has ended. */
  private void awaitAudits(List<TopicPartition> partitions) {
    for (TopicPartition partition : partitions) {
      long end = operator.latestOffset(partition);
      for (ClientKind kind : ClientKind.values()) {
        crew.await(kind + "-auditor to read " + partition + " up to " + end)
            .until(() -> audited.getOrDefault(new Lane(kind, partition), 0L), at -> at >= end);
      }
    }
  }

  private void count(String writer, ClientKind kind, Outcome outcome, long startNs) {
    longestTransactionNs.merge(kind, System.nanoTime() - startNs, Math::max);
    if (outcome == Outcome.COMMITTED) {
      commits.merge(writer, 1L, Long::sum);
    }
  }

  private Consumer<byte[], byte[]> reader(ClientKind kind) {
    Consumer<byte[], byte[]> consumer = kind.consumer(readerSettings());
    consumer.assign(PARTITIONS);
    PARTITIONS.forEach(partition -> consumer.seek(partition, 0));
    return consumer;
  }

  private Map<String, Object> readerSettings() {
    Map<String, Object> reader = new HashMap<>(settings);
    reader.put("isolation.level", "read_committed");
    reader.put("fetch.max.wait.ms", (int) POLL_INTERVAL.toMillis());
    return reader;
  }

  private Map<String, Object> memberSettings(Random random) {
    Map<String, Object> member = readerSettings();
    member.put("group.id", GROUP);
    member.put("enable.auto.commit", false);
    member.put("auto.offset.reset", "earliest");
    // Kafka's client waits this long for a JoinGroup, even if the coordinator has frozen.
    member.put("max.poll.interval.ms", (int) Machine.patience().dividedBy(2).toMillis());
    if (random.nextBoolean()) {
      member.put("group.protocol", "consumer");
    } else {
      member.put("heartbeat.interval.ms", (int) HEARTBEAT.toMillis());
      member.put("session.timeout.ms", (int) SESSION.toMillis());
    }
    return member;
  }

  private static String source(ClientKind kind) {
    return kind + "-source";
  }

  private static String processor(ClientKind kind) {
    return kind + "-processor";
  }

  private static Random random(String client) {
    return new Random(Saboteur.SEED * 31 + client.hashCode());
  }

  private static List<TopicPartition> partitions(String topic) {
    return IntStream.range(0, 3).mapToObj(index -> new TopicPartition(topic, index)).toList();
  }
}
