package io.penstock.broker.group;

import io.penstock.broker.Broker;
import io.penstock.broker.network.WireClient;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.StringSerializer;

/** A broker in this process, whose parts a test can reach, with one partition of offsets. */
final class Site implements AutoCloseable {
  private final Map<String, String> settings = new HashMap<>();
  private final List<WireClient> clients = new ArrayList<>();
  private Broker broker;
  private Admin admin;

  Site(Path folder, Map<String, String> overrides) {
    settings.put("log.dirs", folder.toString());
    settings.put("listeners", "PLAINTEXT://127.0.0.1:0");
    settings.put("offsets.topic.num.partitions", "1");
    settings.put("group.min.session.timeout.ms", "1");
    settings.put("group.consumer.assignment.interval.ms", "0");
    settings.putAll(overrides);
    start();
  }

  static <T> T get(KafkaFuture<T> future) {
    return future.toCompletionStage().toCompletableFuture().join();
  }

  Admin admin() {
    return admin;
  }

  void restart() throws IOException {
    close();
    start();
  }

  /** One of the parts that the broker closes when it stops. */
  <T> T part(Class<T> type) throws ReflectiveOperationException {
    Field parts = Broker.class.getDeclaredField("stopOrder");
    parts.setAccessible(true);
    return ((Collection<?>) parts.get(broker))
        .stream().filter(type::isInstance).map(type::cast).findAny().orElseThrow();
  }

  WireClient connect() throws IOException {
    clients.add(new WireClient(broker.bootstrapServers()));
    return clients.getLast();
  }

  /** Creates a topic, and the offsets topic if it is the first. */
  List<TopicIdPartition> topic(String name, int partitions) {
    Uuid id =
        get(admin.createTopics(List.of(new NewTopic(name, partitions, (short) 1))).topicId(name));
    offsets("none");
    return IntStream.range(0, partitions).mapToObj(i -> new TopicIdPartition(id, i, name)).toList();
  }

  void produce(TopicPartition partition, int count) {
    Map<String, Object> client = Map.of("bootstrap.servers", broker.bootstrapServers());
    try (var producer =
        new KafkaProducer<>(client, new StringSerializer(), new StringSerializer())) {
      for (int i = 0; i < count; i++) {
        var _ =
            producer.send(
                new ProducerRecord<>(partition.topic(), partition.partition(), null, "job"));
      }
    }
  }

  Map<TopicPartition, Long> offsets(String group) {
    return get(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
        .entrySet()
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
  }

  /** Commits by request, in a version that has a retention if one is given. */
  Errors commit(MemberIdentity member, TopicIdPartition partition, long offset, long retentionMs)
      throws IOException {
    var topic =
        new OffsetCommitRequestTopic()
            .setName(partition.topic())
            .setPartitions(
                List.of(
                    new OffsetCommitRequestPartition()
                        .setPartitionIndex(partition.partition())
                        .setCommittedOffset(offset)));
    var request =
        new OffsetCommitRequestData()
            .setGroupId(member.groupId())
            .setMemberId(member.memberId())
            .setGenerationIdOrMemberEpoch(member.generation())
            .setRetentionTimeMs(retentionMs)
            .setTopics(List.of(topic));
    var response = connect().call(request, retentionMs < 0 ? 9 : 4, OffsetCommitResponseData.class);
    return Errors.forCode(response.topics().getFirst().partitions().getFirst().errorCode());
  }

  @Override
  public void close() throws IOException {
    for (WireClient client : clients) {
      client.close();
    }
    admin.close();
    broker.close();
  }

  private void start() {
    broker = Broker.start(settings);
    admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrapServers()));
  }
}
