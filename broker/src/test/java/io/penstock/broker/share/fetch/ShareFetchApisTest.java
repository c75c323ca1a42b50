package io.penstock.broker.share.fetch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.Broker;
import io.penstock.broker.network.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** ShareFetch and ShareAcknowledge on the wire, on a broker with two agents. */
class ShareFetchApisTest {
  private static final AtomicInteger NAMES = new AtomicInteger();
  private static final int FOREVER_MS = Integer.MAX_VALUE;
  private static final int MAX_SESSIONS = 6;
  private static final int PARTITIONS = 4;
  private static final byte ACCEPT = 1;
  private static final byte RELEASE = 2;
  private static final byte REJECT = 3;
  private static final byte RENEW = 4;

  private static Broker broker;
  private static Admin admin;
  private static KafkaProducer<String, String> producer;

  private final List<Member> members = new ArrayList<>();

  /** Of the topic and of the group. */
  private String name;

  private Uuid topicId;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker =
        Broker.start(
            Map.of(
                "log.dirs", folder.toString(),
                "listeners", "PLAINTEXT://127.0.0.1:0",
                "agent.threads", "2",
                "offsets.topic.num.partitions", "1",
                "share.coordinator.state.topic.num.partitions", "1",
                "transaction.state.log.num.partitions", "1",
                "group.share.assignment.interval.ms", "0",
                "group.share.max.size", "" + MAX_SESSIONS,
                "group.share.max.share.sessions", "" + MAX_SESSIONS));
    admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrapServers()));
    producer = producer("linger.ms", "60000");
  }

  @AfterAll
  static void stop() {
    producer.close();
    admin.close();
    broker.close();
  }

  @BeforeEach
  void createTopicAndGroup() throws Exception {
    name = "jobs" + NAMES.incrementAndGet();
    topicId =
        admin.createTopics(List.of(new NewTopic(name, PARTITIONS, (short) 1))).topicId(name).get();
    for (int partition = 0; partition < PARTITIONS; partition++) {
      resetTo(partition, 0);
    }
  }

  @AfterEach
  void disconnect() throws IOException {
    for (Member member : members) {
      member.client.close();
    }
  }

  @Test
  void aStockConsumerGetsEveryJobOnce() {
    IntStream.range(0, PARTITIONS).forEach(partition -> produce(partition, 3000));
    List<String> jobs = new ArrayList<>();
    Map<String, Object> settings =
        Map.of("bootstrap.servers", broker.bootstrapServers(), "group.id", name);
    try (var consumer =
        new KafkaShareConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(name));
      for (int polls = 0; jobs.size() < PARTITIONS * 3000 && polls < 300; polls++) {
        consumer
            .poll(Duration.ofMillis(100))
            .forEach(job -> jobs.add(job.partition() + "@" + job.offset()));
      }
      assertThat(consumer.commitSync().values()).isNotEmpty().allMatch(error -> error.isEmpty());
    }
    assertThat(jobs).hasSize(PARTITIONS * 3000).doesNotHaveDuplicates();
  }

  @Test
  void aWaitingFetchEndsWithTheAppend() throws IOException {
    Member member = new Member();
    produce(1, 1);
    assertThat(member.take(10)).containsExactly("1:0-0x1");

    member.client.send(member.fetch(10).setMaxWaitMs(FOREVER_MS), 2);
    produce(2, 3);

    assertThat(runs(member.client.receive(ShareFetchResponseData.class)))
        .containsExactly("2:0-2x1");
  }

  @Test
  void partitionsOfAllAgentsShareOneLimitAndTakeTurns() throws IOException {
    IntStream.range(0, PARTITIONS).forEach(partition -> produce(partition, 1000));
    Member member = new Member();
    List<String> runs = new ArrayList<>();
    while (runs.stream().map(run -> run.charAt(0)).distinct().count() < PARTITIONS) {
      List<String> taken = member.take(1);
      assertThat(taken).singleElement().asString().matches("\\d:(\\d+)-\\1x1");
      runs.addAll(taken);
    }
    assertThat(runs).hasSizeLessThan(1000);
  }

  @Test
  void eachOffsetGetsItsOwnVerdictAndBadOnesChangeNothing() throws IOException {
    produce(0, 4);
    Member member = new Member();
    member.take(4);

    assertThat(member.answer(0, 3, ACCEPT, ACCEPT)).isEqualTo(Errors.INVALID_REQUEST);
    assertThat(member.answer(0, 3)).isEqualTo(Errors.INVALID_REQUEST);
    assertThat(member.answer(0, 3, (byte) 5)).isEqualTo(Errors.INVALID_REQUEST);
    assertThat(member.answer(0, 3, RENEW)).isEqualTo(Errors.INVALID_REQUEST);
    assertThat(member.answer(3, 0, ACCEPT)).isEqualTo(Errors.INVALID_REQUEST);
    assertThat(member.answer(0, Long.MAX_VALUE, ACCEPT)).isEqualTo(Errors.INVALID_RECORD_STATE);
    assertThat(member.answer(0, 3, ACCEPT, RELEASE, RELEASE, REJECT)).isEqualTo(Errors.NONE);

    assertThat(member.take(10)).containsExactly("0:1-2x2");
  }

  @Test
  void aSessionThatClosesOrDropsReleasesOnlyItsOwnLocks() throws IOException {
    produce(0, 6);
    Member closing = new Member();
    Member dropping = new Member();
    Member staying = new Member();
    closing.take(2);
    dropping.take(2);
    staying.take(2);
    assertThat(closing.answer(2, 3, ACCEPT)).isEqualTo(Errors.INVALID_RECORD_STATE);

    closing.epoch = -1;
    assertThat(closing.answer(0, 0, ACCEPT)).isEqualTo(Errors.NONE);
    assertThat(staying.take(10)).containsExactly("0:1-1x2");
    dropping.client.close();
    assertThat(staying.take(10)).containsExactly("0:2-3x2");
    assertThat(staying.answer(1, 5, ACCEPT)).isEqualTo(Errors.NONE);
  }

  @Test
  void aForgottenPartitionIsNotFetchedAndKeepsItsLocks() throws IOException {
    produce(0, 2);
    Member member = new Member();
    member.take(1);

    ShareFetchRequestData request = member.fetch(1).setMaxWaitMs(0);
    request
        .forgottenTopicsData()
        .add(
            new ShareFetchRequestData.ForgottenTopic()
                .setTopicId(topicId)
                .setPartitions(List.of(0)));

    assertThat(runs(member.call(request))).isEmpty();
    assertThat(member.answer(0, 0, ACCEPT)).isEqualTo(Errors.NONE);
  }

  @Test
  void sessionsAreCheckedAndBounded() throws IOException {
    Member member = new Member();
    assertThat(member.errorAt(1)).isEqualTo(Errors.SHARE_SESSION_NOT_FOUND);
    assertThat(member.errorAt(0)).isEqualTo(Errors.NONE);
    assertThat(member.errorAt(2)).isEqualTo(Errors.INVALID_SHARE_SESSION_EPOCH);
    assertThat(member.errorAt(1)).isEqualTo(Errors.NONE);
    assertThat(member.call(member.fetch(1).setMemberId("")).errorCode())
        .isEqualTo(Errors.INVALID_REQUEST.code());
    assertThat(member.call(member.fetch(1).setIsRenewAck(true)).errorCode())
        .isEqualTo(Errors.INVALID_REQUEST.code());

    for (int i = 1; i < MAX_SESSIONS; i++) {
      Member other = new Member();
      await().pollDelay(Duration.ZERO).until(() -> other.errorAt(0) == Errors.NONE);
    }
    Member extra = new Member();
    assertThat(extra.errorAt(0)).isEqualTo(Errors.SHARE_SESSION_LIMIT_REACHED);
    assertThat(member.errorAt(-1)).isEqualTo(Errors.NONE);
    assertThat(extra.errorAt(0)).isEqualTo(Errors.NONE);
  }

  @Test
  void aSessionOfPartitionsThatDoNotExistIsAnsweredAndEnded() throws IOException {
    Member member = new Member();
    ShareFetchRequestData request = member.fetch(1);
    request.topics().add(topic(Uuid.randomUuid(), 2000));

    assertThat(member.call(request).responses().iterator().next().partitions())
        .hasSize(2000)
        .allMatch(partition -> partition.errorCode() == Errors.UNKNOWN_TOPIC_ID.code());
    assertThat(member.errorAt(1)).isEqualTo(Errors.SHARE_SESSION_NOT_FOUND);
  }

  @Test
  void aNewMemberSeesAResetAndTheLogStart() throws Exception {
    produce(0, 10);
    Member lingering = new Member();
    lingering.take(10);
    assertThat(lingering.answer(0, 8, ACCEPT)).isEqualTo(Errors.NONE);

    resetTo(0, 2);
    admin
        .deleteRecords(Map.of(new TopicPartition(name, 0), RecordsToDelete.beforeOffset(4)))
        .all()
        .get();

    assertThat(new Member().take(10)).containsExactly("0:4-9x1");
    assertThat(lingering.answer(9, 9, ACCEPT)).isEqualTo(Errors.INVALID_RECORD_STATE);
  }

  @Test
  void abortedBatchesAndMarkersArePassedOverInABacklogAndAtTheEnd() throws Exception {
    configure("share.isolation.level", "read_committed");
    try (var transactional = producer("transactional.id", name)) {
      transactional.initTransactions();
      Member member = new Member();
      for (String expected : List.of("0:2-2x1", "0:6-6x1")) {
        for (boolean commit : List.of(false, true)) {
          transactional.beginTransaction();
          transactional.send(new ProducerRecord<>(name, 0, null, "job")).get();
          if (commit) {
            transactional.commitTransaction();
          } else {
            transactional.abortTransaction();
          }
        }
        assertThat(member.take(10)).containsExactly(expected);
      }
    }
  }

  @Test
  void aRejectedRecordWaitsUntilItsDeadLetterTopicIsFit() throws Exception {
    String letters = "dlq." + name;
    configure("errors.deadletterqueue.topic.name", letters);
    configure("errors.deadletterqueue.copy.record.enable", "true");
    produce(0, 3);
    Member member = new Member();
    member.take(3);
    assertThat(member.answer(0, 2, ACCEPT, REJECT, ACCEPT)).isEqualTo(Errors.NONE);

    var topic = new NewTopic(letters, 1, (short) 1);
    topic.configs(Map.of("errors.deadletterqueue.group.enable", "true"));
    admin.createTopics(List.of(topic)).all().get();

    Map<String, Object> settings =
        Map.of("bootstrap.servers", broker.bootstrapServers(), "auto.offset.reset", "earliest");
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(new TopicPartition(letters, 0)));
      assertThat(consumer.poll(Duration.ofSeconds(30)))
          .singleElement()
          .satisfies(
              letter -> {
                assertThat(letter.key() + "=" + letter.value()).isEqualTo("key=job1");
                assertThat(letter.headers())
                    .map(header -> header.key() + "=" + new String(header.value(), UTF_8))
                    .containsExactly(
                        "__dlq.errors.topic=" + name,
                        "__dlq.errors.partition=0",
                        "__dlq.errors.offset=1",
                        "__dlq.errors.group=" + name,
                        "__dlq.errors.delivery.count=1",
                        "__dlq.errors.message=Offset rejected by client.");
              });
    }
  }

  private void configure(String config, String value) throws Exception {
    var change = new AlterConfigOp(new ConfigEntry(config, value), AlterConfigOp.OpType.SET);
    var group = new ConfigResource(ConfigResource.Type.GROUP, name);
    admin.incrementalAlterConfigs(Map.of(group, List.of(change))).all().get();
  }

  private void resetTo(int partition, long offset) throws Exception {
    admin
        .alterShareGroupOffsets(name, Map.of(new TopicPartition(name, partition), offset))
        .all()
        .get();
  }

  private void produce(int partition, int count) {
    for (int i = 0; i < count; i++) {
      var _ = producer.send(new ProducerRecord<>(name, partition, "key", "job" + i));
    }
    producer.flush();
  }

  private static KafkaProducer<String, String> producer(String setting, String value) {
    return new KafkaProducer<>(
        Map.of("bootstrap.servers", broker.bootstrapServers(), setting, value),
        new StringSerializer(),
        new StringSerializer());
  }

  private static ShareFetchRequestData.FetchTopic topic(Uuid id, int partitions) {
    var topic = new ShareFetchRequestData.FetchTopic().setTopicId(id);
    for (int i = 0; i < partitions; i++) {
      topic.partitions().add(new ShareFetchRequestData.FetchPartition().setPartitionIndex(i));
    }
    return topic;
  }

  /** Each as partition:first-last x delivery count. */
  private static List<String> runs(ShareFetchResponseData response) {
    assertThat(Errors.forCode(response.errorCode())).isEqualTo(Errors.NONE);
    List<String> runs = new ArrayList<>();
    for (var topic : response.responses()) {
      for (var data : topic.partitions()) {
        assertThat(Errors.forCode(data.errorCode())).isEqualTo(Errors.NONE);
        for (var run : data.acquiredRecords()) {
          runs.add(
              "%d:%d-%dx%d"
                  .formatted(
                      data.partitionIndex(),
                      run.firstOffset(),
                      run.lastOffset(),
                      run.deliveryCount()));
        }
      }
    }
    return runs;
  }

  /**
   * A connection that fetches all of the topic in {@code record_limit}, and answers partition 0.
   */
  private final class Member {
    final WireClient client = new WireClient(broker.bootstrapServers());
    final String id = Uuid.randomUuid().toString();
    int epoch;

    Member() throws IOException {
      members.add(this);
    }

    ShareFetchRequestData fetch(int maxRecords) {
      var request = new ShareFetchRequestData().setGroupId(name).setMemberId(id);
      if (epoch == 0) {
        request.topics().add(topic(topicId, PARTITIONS));
      }
      return request
          .setShareSessionEpoch(epoch++)
          .setShareAcquireMode((byte) 1)
          .setMaxRecords(maxRecords)
          .setMaxWaitMs(FOREVER_MS);
    }

    ShareFetchResponseData call(ShareFetchRequestData request) throws IOException {
      return client.call(request, 2, ShareFetchResponseData.class);
    }

    List<String> take(int maxRecords) throws IOException {
      return runs(call(fetch(maxRecords)));
    }

    Errors errorAt(int sessionEpoch) throws IOException {
      epoch = sessionEpoch;
      return Errors.forCode(call(fetch(1).setMaxWaitMs(0)).errorCode());
    }

    Errors answer(long firstOffset, long lastOffset, Byte... types) throws IOException {
      var partition = new ShareAcknowledgeRequestData.AcknowledgePartition();
      partition
          .acknowledgementBatches()
          .add(
              new ShareAcknowledgeRequestData.AcknowledgementBatch()
                  .setFirstOffset(firstOffset)
                  .setLastOffset(lastOffset)
                  .setAcknowledgeTypes(List.of(types)));
      var topic = new ShareAcknowledgeRequestData.AcknowledgeTopic().setTopicId(topicId);
      topic.partitions().add(partition);
      var request = new ShareAcknowledgeRequestData().setGroupId(name).setMemberId(id);
      request.setShareSessionEpoch(epoch++).topics().add(topic);
      var response = client.call(request, 2, ShareAcknowledgeResponseData.class);
      return Errors.forCode(response.responses().find(topicId).partitions().getFirst().errorCode());
    }
  }
}
