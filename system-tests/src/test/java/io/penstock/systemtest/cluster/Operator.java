package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.QuorumInfo;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.config.ConfigResource;
import org.awaitility.core.ConditionFactory;

/** What an operator asks of a cluster, tried again until the cluster can answer. */
final class Operator implements AutoCloseable {
  private final Admin admin;

  Operator(Map<String, Object> settings) {
    admin = Admin.create(ClientKind.impatient(settings));
  }

  Admin admin() {
    return admin;
  }

  void create(NewTopic topic) {
    // A broker may be ready before the others have heard so.
    eventually("the creation of " + topic.name())
        .until(
            () ->
                admin.listTopics().names().get().contains(topic.name())
                    || admin.createTopics(List.of(topic)).topicId(topic.name()).get() != null);
  }

  /** Returns once no broker has a log of it, so that none takes a new one for the old. */
  void delete(String topic) {
    eventually("the deletion of " + topic)
        .until(
            () -> {
              if (admin.listTopics().names().get().contains(topic)) {
                admin.deleteTopics(List.of(topic)).all().get();
              }
              var brokers = admin.describeCluster().nodes().get().stream().map(Node::id).toList();
              return admin.describeLogDirs(brokers).allDescriptions().get().values().stream()
                  .flatMap(folders -> folders.values().stream())
                  .flatMap(folder -> folder.replicaInfos().keySet().stream())
                  .noneMatch(partition -> partition.topic().equals(topic));
            });
  }

  void configure(String topic, String key, String value) {
    configure(new ConfigResource(ConfigResource.Type.TOPIC, topic), key, value);
  }

  void configureGroup(String group, String key, String value) {
    configure(new ConfigResource(ConfigResource.Type.GROUP, group), key, value);
  }

  private void configure(ConfigResource resource, String key, String value) {
    var change =
        Map.<ConfigResource, Collection<AlterConfigOp>>of(
            resource,
            List.of(new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET)));
    eventually("a change of " + resource.name())
        .untilAsserted(() -> admin.incrementalAlterConfigs(change).all().get());
  }

  QuorumInfo quorum() {
    return ask("the quorum", () -> admin.describeMetadataQuorum().quorumInfo().get());
  }

  void awaitVoters(Integer... ids) {
    eventually("the voters")
        .untilAsserted(
            () ->
                assertThat(quorum().voters())
                    .map(QuorumInfo.ReplicaState::replicaId)
                    .containsExactlyInAnyOrder(ids));
  }

  List<TopicPartitionInfo> partitions(String topic) {
    return ask(
        "a description of " + topic,
        () -> admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions());
  }

  /** Waits until every replica of every topic is in sync, and the preferred ones lead. */
  void awaitHealthy() {
    eventually("a healthy cluster")
        .pollInterval(Machine.scaled(Duration.ofMillis(100)))
        .untilAsserted(
            () -> {
              admin.electLeaders(ElectionType.PREFERRED, null).partitions().get();
              var names = admin.listTopics(new ListTopicsOptions().listInternal(true)).names();
              for (var topic : admin.describeTopics(names.get()).allTopicNames().get().values()) {
                assertThat(topic.partitions()).as(topic.name()).allMatch(Operator::isHealthy);
              }
            });
  }

  /** Waits until the copies of each partition are of one size, as they are once writes stop. */
  void awaitCopied(String topic) {
    eventually("equal copies of " + topic)
        .untilAsserted(
            () -> {
              for (TopicPartitionInfo info : partitions(topic)) {
                var partition = new TopicPartition(topic, info.partition());
                List<Integer> brokers = info.replicas().stream().map(Node::id).toList();
                List<Long> sizes =
                    admin.describeLogDirs(brokers).allDescriptions().get().values().stream()
                        .flatMap(folders -> folders.values().stream())
                        .map(folder -> folder.replicaInfos().get(partition).size())
                        .toList();
                assertThat(sizes).hasSameSizeAs(brokers).containsOnly(sizes.getFirst());
              }
            });
  }

  long latestOffset(TopicPartition partition) {
    var request = Map.of(partition, OffsetSpec.latest());
    // Kafka's client remembers the leader, and waits all this time for one that has been fenced.
    int timeoutMs = (int) Machine.scaled(Duration.ofSeconds(3)).toMillis();
    var options = new ListOffsetsOptions().timeoutMs(timeoutMs);
    return ask(
        "the end of " + partition,
        () -> admin.listOffsets(request, options).partitionResult(partition).get().offset());
  }

  int leader(TopicPartition partition) {
    return ask(
        "the leader of " + partition,
        () -> partitions(partition.topic()).get(partition.partition()).leader().id());
  }

  int transactionCoordinator(String id) {
    return ask(
        "the coordinator of " + id,
        () -> admin.describeTransactions(List.of(id)).description(id).get().coordinatorId());
  }

  int groupCoordinator(String id) {
    return ask(
        "the coordinator of " + id,
        () -> admin.describeConsumerGroups(List.of(id)).all().get().get(id).coordinator().id());
  }

  int shareGroupCoordinator(String id) {
    return ask(
        "the coordinator of " + id,
        () -> admin.describeShareGroups(List.of(id)).all().get().get(id).coordinator().id());
  }

  /** The lag of each partition of a share group that has one. */
  List<Long> shareLags(String group) {
    var all = Map.of(group, new ListShareGroupOffsetsSpec());
    return ask(
            "the offsets of " + group,
            () -> admin.listShareGroupOffsets(all).partitionsToOffsetInfo(group).get())
        .values()
        .stream()
        .filter(Objects::nonNull)
        .flatMap(info -> info.lag().stream())
        .toList();
  }

  Map<TopicPartition, Long> committedOffsets(String group) {
    return ask(
        "the offsets of " + group,
        () ->
            admin
                .listConsumerGroupOffsets(group)
                .partitionsToOffsetAndMetadata()
                .get()
                .entrySet()
                .stream()
                .filter(entry -> entry.getValue() != null)
                .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().offset())));
  }

  /** Prints the answer, or that there is none, to explain a failure. */
  void show(Function<Admin, KafkaFuture<?>> question) {
    try {
      System.out.println(question.apply(admin).get(10, TimeUnit.SECONDS));
    } catch (ExecutionException | InterruptedException | TimeoutException e) {
      System.out.println("No answer: " + e);
    }
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }

  private static boolean isHealthy(TopicPartitionInfo partition) {
    return partition.replicas().getFirst().equals(partition.leader())
        && partition.isr().containsAll(partition.replicas());
  }

  private static <T> T ask(String what, Callable<T> question) {
    return eventually(what).until(question, Objects::nonNull);
  }

  private static ConditionFactory eventually(String what) {
    return Machine.await(what).ignoreExceptions();
  }
}
