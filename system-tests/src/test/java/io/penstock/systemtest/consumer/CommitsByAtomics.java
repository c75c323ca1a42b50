package io.penstock.systemtest.consumer;

import static io.penstock.systemtest.consumer.Members.BRIEFLY;
import static io.penstock.systemtest.consumer.Members.next;
import static io.penstock.systemtest.consumer.Members.slotCommits;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import io.penstock.client.Transport;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import io.penstock.systemtest.onesided.CountingProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What committing through slots promises, on whichever transport a subclass names. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
abstract class CommitsByAtomics {
  @RegisterExtension final Rig rig = new Rig();

  private final Transport transport;
  private final int maxInFlight;
  private BrokerProcess broker;
  private CountingProxy proxy;
  private Admin admin;

  CommitsByAtomics(Transport transport, int maxInFlight) {
    this.transport = transport;
    this.maxInFlight = maxInFlight;
  }

  @BeforeAll
  void startBroker() {
    broker = rig.broker().offer(transport).set("group.initial.rebalance.delay.ms", 0);
    broker
        .set("group.consumer.min.heartbeat.interval.ms", 100)
        .set("group.consumer.heartbeat.interval.ms", 100);
    proxy = rig.own(new CountingProxy(broker.port()));
    broker.set("advertised.listeners", "PLAINTEXT://" + proxy.address()).start();
    admin = broker.admin();
  }

  @Test
  void commitAfterEveryRecordSendsNoCommitRequest() {
    TopicPartition partition = topic("every", 2, 500).get(0);
    PenstockConsumer<String, String> consumer = member("every", Map.of());
    proxy.reset();
    List<Object> answers = new ArrayList<>();
    for (int i = 0; i < 1000; i++) {
      next(consumer);
      int number = i;
      consumer.commitAsync((ignored, failure) -> answers.add(failure == null ? number : failure));
    }
    consumer.commitSync();

    assertThat(answers).isEqualTo(IntStream.range(0, 1000).boxed().toList());
    assertThat(consumer.transports()).containsEntry(partition, transport);
    assertThat(proxy.counts()).doesNotContainKeys("OffsetCommit", "Fetch");
    assertThat(committed("every").values()).containsExactly(500L, 500L);
  }

  @Test
  void consumerProtocolCommitsWithNoRequestFromEpochToEpoch() {
    List<TopicPartition> partitions = topic("epochs", 2, 0);
    var first = member("epochs", Map.of("group.protocol", "consumer"));
    consumeUntil(() -> first.assignment().size() == 2, new ArrayList<>(), List.of(first));
    int epoch = first.groupMetadata().generationId();
    var second = member("epochs", Map.of("group.protocol", "consumer"));
    List<Consumer<String, String>> both = List.of(first, second);
    consumeUntil(
        () -> second.assignment().size() == 1 && first.groupMetadata().generationId() > epoch,
        new ArrayList<>(),
        both);

    proxy.reset();
    fill(partitions, 20);
    List<String> seen = new ArrayList<>();
    consumeUntil(() -> seen.size() == 40, seen, both);

    assertThat(List.of(slotCommits(first), slotCommits(second))).containsOnly(20.0);
    assertThat(proxy.counts()).doesNotContainKeys("OffsetCommit", "Fetch");
    assertThat(committed("epochs").values()).containsExactly(20L, 20L);
  }

  @Test
  void successorOfAKilledConsumerRepeatsAtMostOneRecord() {
    topic("killed", 1, 100_000);
    Child child =
        rig.java(EveryRecordCommitter.class, proxy.address(), transport.name(), "killed").start();
    child.awaitStdout("\n300\n").kill();
    List<String> handled = child.stdout().lines().toList();
    long lastHandled = Long.parseLong(handled.get(handled.size() - 1));

    // The same instance id spares the wait for the dead member's session to time out.
    var successor = member("killed", Map.of("group.instance.id", EveryRecordCommitter.INSTANCE));
    assertThat(next(successor).offset()).isBetween(lastHandled - maxInFlight, lastHandled + 1);
  }

  @Test
  void commitAfterUnsubscribingWaitsUntilTheMemberHasLeft() {
    TopicPartition partition = topic("left", 1, 1).get(0);
    var consumer = member("left", Map.of());
    next(consumer);
    var offsets = Map.of(partition, new OffsetAndMetadata(1));
    var delivered = new CompletableFuture<Void>();
    proxy.hold("LeaveGroup", delivered);
    try {
      consumer.unsubscribe();
      assertThatThrownBy(() -> consumer.commitSync(offsets, Duration.ofMillis(300)))
          .isInstanceOf(TimeoutException.class);
    } finally {
      delivered.complete(null);
    }

    consumer.commitSync(offsets);
    assertThat(committed("left")).containsEntry(partition, 1L);
  }

  @ParameterizedTest
  @CsvSource({"classic, true", "consumer, true", "classic, false"})
  @SuppressWarnings("removal") // Applications still name a group without a member.
  void theLastCommitWinsAmongSlotsAndTransactions(String protocol, boolean namesMember) {
    String group = "mixed-" + protocol + "-" + namesMember;
    TopicPartition partition = topic(group, 1, 1).get(0);
    var consumer = member(group, Map.of("group.protocol", protocol));
    next(consumer);
    Map<String, Object> settings =
        Map.of("bootstrap.servers", proxy.address(), "transactional.id", group);
    try (var producer =
        new PenstockProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      producer.initTransactions();
      var early = Map.of(partition, new OffsetAndMetadata(10));
      var late = Map.of(partition, new OffsetAndMetadata(20));
      consumer.commitAsync(early, null);
      producer.beginTransaction();
      producer.sendOffsetsToTransaction(
          late, namesMember ? consumer.groupMetadata() : new ConsumerGroupMetadata(group));
      producer.commitTransaction();
      assertThat(slotCommits(consumer)).isOne();
      assertThat(consumer.committed(late.keySet())).isEqualTo(late);

      consumer.commitSync(early);
      assertThat(committed(group)).containsEntry(partition, 10L);
    }
  }

  @Test
  void removedMemberCannotMoveTheOffset() {
    TopicPartition partition = topic("removed", 1, 5).get(0);
    var consumer = member("removed", Map.of());
    next(consumer);
    consumer.commitSync();
    var everyone = new RemoveMembersFromConsumerGroupOptions();
    get(admin.removeMembersFromConsumerGroup("removed", everyone).all());

    assertThatThrownBy(() -> consumer.commitSync(Map.of(partition, new OffsetAndMetadata(4))))
        .isInstanceOf(CommitFailedException.class);
    assertThat(slotCommits(consumer)).as("it did write to its slot again").isEqualTo(2);
    consumer.close();
    assertThat(committed("removed")).containsEntry(partition, 1L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "consumer"})
  @Order(Integer.MAX_VALUE) // It replaces the broker with one that ends with the test.
  void acknowledgedCommitSurvivesAKilledBrokerAndTheSlotsComeBack(String protocol) {
    startBroker();
    TopicPartition partition = topic("crash", 1, 5).get(0);
    var consumer = member("crash", Map.of("group.protocol", protocol));
    next(consumer);
    consumer.commitSync(Map.of(partition, new OffsetAndMetadata(3)));
    assertThat(slotCommits(consumer)).isOne();

    broker.kill();
    broker.start();
    assertThat(committed("crash")).containsEntry(partition, 3L);

    AtomicLong offset = new AtomicLong(3);
    Machine.await("a commit with no request")
        .untilAsserted(
            () -> {
              proxy.reset();
              consumer.commitSync(
                  Map.of(partition, new OffsetAndMetadata(offset.incrementAndGet())));
              assertThat(proxy.counts()).doesNotContainKey("OffsetCommit");
            });
    consumer.close();
    assertThat(committed("crash")).containsEntry(partition, offset.get());
  }

  @Test
  void commitReachesATopicThatWasCreatedAgainWithinAGeneration() {
    TopicPartition partition = topic("again", 1, 1).get(0);
    var consumer = member("again", Map.of());
    next(consumer);
    consumer.commitSync();
    get(admin.deleteTopics(List.of("again")).all());
    topic("again", 1, 2);

    consumer.commitSync(Map.of(partition, new OffsetAndMetadata(2)));
    assertThat(committed("again")).containsEntry(partition, 2L);
  }

  @Test
  void commitIsNotAnsweredBeforeItIsStored() {
    TopicPartition partition = topic("frozen", 1, 5).get(0);
    var consumer = member("frozen", Map.of());
    next(consumer);
    List<Optional<Exception>> answers = new ArrayList<>();

    broker.freeze();
    try {
      consumer.commitAsync((ignored, failure) -> answers.add(Optional.ofNullable(failure)));
      assertThatThrownBy(() -> consumer.commitSync(Duration.ofMillis(200)))
          .isInstanceOf(TimeoutException.class);
      assertThat(answers).isEmpty();
    } finally {
      broker.thaw();
    }
    consumer.commitSync();
    assertThat(answers).containsExactly(Optional.empty());
    assertThat(committed("frozen")).containsEntry(partition, 1L);
  }

  @Test
  void onlyWhatASlotCannotHoldIsRequestedAndTheLastCommitWins() {
    TopicPartition partition = topic("order", 1, 1).get(0);
    var consumer = member("order", Map.of());
    next(consumer);
    proxy.reset();
    for (int base = 0; base < 100; base += 10) {
      assertLastWins(
          consumer, partition, new OffsetAndMetadata(base + 2), new OffsetAndMetadata(base + 1));
      assertLastWins(
          consumer,
          partition,
          new OffsetAndMetadata(base + 3),
          new OffsetAndMetadata(base + 4, "note"));
      assertLastWins(
          consumer,
          partition,
          new OffsetAndMetadata(base + 9, "note"),
          new OffsetAndMetadata(base + 5));
    }
    assertThat(proxy.counts()).containsEntry("OffsetCommit", 30);
  }

  private static void assertLastWins(
      PenstockConsumer<?, ?> consumer,
      TopicPartition partition,
      OffsetAndMetadata first,
      OffsetAndMetadata last) {
    consumer.commitAsync(Map.of(partition, first), null);
    consumer.commitSync(Map.of(partition, last));
    assertThat(consumer.committed(partition)).isEqualTo(last);
  }

  @Test
  void stockAndPenstockConsumersShareAGroupAndHandOverWithNoRepeat() {
    List<TopicPartition> partitions = topic("mixed", 2, 10);
    Map<String, Object> settings = Members.settings(proxy.address(), transport, "mixed");
    settings.put("heartbeat.interval.ms", 200);
    settings.put("partition.assignment.strategy", CooperativeStickyAssignor.class.getName());
    List<String> seen = new ArrayList<>();
    Consumer<String, String> penstock = rig.own(new PenstockConsumer<>(settings));
    penstock.subscribe(List.of("mixed"));
    consumeUntil(() -> seen.size() == 20, seen, List.of(penstock));

    Consumer<String, String> stock = rig.own(new KafkaConsumer<>(settings));
    stock.subscribe(List.of("mixed"));
    consumeUntil(
        () ->
            stock.assignment().size() == 1
                && penstock.groupMetadata().generationId() == stock.groupMetadata().generationId(),
        seen,
        List.of(penstock, stock));
    fill(partitions, 10);
    consumeUntil(() -> seen.size() >= 40, seen, List.of(penstock, stock));
    stock.close();
    consumeUntil(() -> penstock.assignment().size() == 2, seen, List.of(penstock));
    fill(partitions, 10);
    consumeUntil(() -> seen.size() >= 60, seen, List.of(penstock));

    assertThat(seen).hasSize(60).doesNotHaveDuplicates();
    assertThat(slotCommits(penstock)).isEqualTo(50);
    assertThat(committed("mixed").values()).containsExactly(30L, 30L);
  }

  private static void consumeUntil(
      BooleanSupplier done, List<String> seen, List<Consumer<String, String>> consumers) {
    Machine.await("the consumers")
        .pollInterval(Duration.ofMillis(1))
        .until(
            () -> {
              for (Consumer<String, String> consumer : consumers) {
                for (ConsumerRecord<String, String> record : consumer.poll(BRIEFLY)) {
                  seen.add(record.partition() + "@" + record.offset());
                  consumer.commitSync();
                }
              }
              return done.getAsBoolean();
            });
  }

  private PenstockConsumer<String, String> member(String topic, Map<String, Object> overrides) {
    Map<String, Object> settings = Members.settings(proxy.address(), transport, topic);
    settings.putAll(overrides);
    PenstockConsumer<String, String> consumer = rig.own(new PenstockConsumer<>(settings));
    consumer.subscribe(List.of(topic));
    return consumer;
  }

  private List<TopicPartition> topic(String name, int partitions, int recordsEach) {
    get(admin.createTopics(List.of(new NewTopic(name, partitions, (short) 1))).all());
    List<TopicPartition> all =
        IntStream.range(0, partitions).mapToObj(i -> new TopicPartition(name, i)).toList();
    fill(all, recordsEach);
    return all;
  }

  private void fill(List<TopicPartition> partitions, int recordsEach) {
    try (var producer =
        new PenstockProducer<>(
            broker.clientSettings(transport), new StringSerializer(), new StringSerializer())) {
      for (TopicPartition partition : partitions) {
        for (int i = 0; i < recordsEach; i++) {
          var ignored =
              producer.send(
                  new ProducerRecord<>(partition.topic(), partition.partition(), null, "value"));
        }
      }
    }
  }

  /** As Kafka's tools see it. */
  private Map<TopicPartition, Long> committed(String group) {
    return get(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
        .entrySet()
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
  }

  private static <T> T get(KafkaFuture<T> future) {
    return future.toCompletionStage().toCompletableFuture().join();
  }
}
