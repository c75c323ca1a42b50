package io.penstock.cli.top;

import io.penstock.cli.connect.ClusterQueries;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.network.Dialer;
import io.penstock.link.onesided.ControlChannel;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlRequest;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListGroupsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsOptions;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;

/** Takes samples. What one broker, partition or group can't say is left out of a sample. */
final class Sampler {
  /** From the second sample on: a broker that has just died must not freeze the picture. */
  private static final Duration MAX_WAIT = Duration.ofSeconds(5);

  private final Admin admin;
  private final Dialer dialer;
  private int waitMs;
  private final Map<Node, CompletableFuture<BrokerConnection>> connections = new HashMap<>();

  Sampler(Admin admin, Dialer dialer, Duration timeout) {
    this.admin = admin;
    this.dialer = dialer;
    waitMs = (int) timeout.toMillis();
  }

  Sample take() throws ExecutionException, InterruptedException {
    connections.values().removeIf(Sampler::isLost);
    var brokers =
        admin.describeCluster(new DescribeClusterOptions().timeoutMs(waitMs)).nodes().get().stream()
            .sorted(Comparator.comparingInt(Node::id))
            .map(this::describe)
            .toList();
    List<TopicDescription> topics = ClusterQueries.allTopics(admin, false);
    // Before the ends, so that no group seems to be ahead of its topic.
    var groups =
        admin.listGroups(new ListGroupsOptions().timeoutMs(waitMs)).valid().get().stream()
            .collect(
                Collectors.partitioningBy(
                    group -> group.type().equals(Optional.of(GroupType.SHARE)),
                    Collectors.mapping(GroupListing::groupId, Collectors.toList())));
    var committed = committed(groups.getOrDefault(false, List.of()));
    var ends = ends(topics);
    for (String group : groups.getOrDefault(true, List.of())) {
      committed.put(group, finished(group, ends));
    }
    long timeNs = System.nanoTime();
    waitMs = Math.min(waitMs, (int) MAX_WAIT.toMillis());
    return new Sample(
        timeNs, brokers.stream().map(CompletableFuture::join).toList(), topics, ends, committed);
  }

  static String reason(Throwable failure) {
    Throwable cause = Objects.requireNonNullElse(failure.getCause(), failure);
    return Objects.requireNonNullElse(cause.getMessage(), "no answer");
  }

  private CompletableFuture<Sample.Broker> describe(Node node) {
    return connections
        .computeIfAbsent(node, dialer::connect)
        .thenCompose(Sampler::report)
        .orTimeout(waitMs, TimeUnit.MILLISECONDS)
        .handle(
            (report, failure) ->
                new Sample.Broker(node, report, failure == null ? null : reason(failure)));
  }

  private static boolean isLost(CompletableFuture<BrokerConnection> connection) {
    return connection.isCompletedExceptionally()
        || (connection.isDone() && connection.resultNow().closed().toCompletableFuture().isDone());
  }

  private static CompletableFuture<ControlReply.Report> report(BrokerConnection connection) {
    if (!connection.isPenstock()) {
      throw new KafkaException("not Penstock");
    }
    return new ControlChannel(connection)
        .ask(new ControlRequest.Describe(false), ControlReply.Report.class);
  }

  private Map<TopicPartition, Long> ends(List<TopicDescription> topics)
      throws InterruptedException {
    Map<TopicPartition, OffsetSpec> request = new HashMap<>();
    topics.forEach(
        topic ->
            ClusterQueries.ledPartitions(topic).forEach(p -> request.put(p, OffsetSpec.latest())));
    var answers = admin.listOffsets(request, new ListOffsetsOptions().timeoutMs(waitMs));
    Map<TopicPartition, Long> ends = new HashMap<>();
    for (TopicPartition partition : request.keySet()) {
      ifAnswered(answers.partitionResult(partition))
          .ifPresent(end -> ends.put(partition, end.offset()));
    }
    return ends;
  }

  private Map<String, Map<TopicPartition, Long>> committed(List<String> groupIds)
      throws InterruptedException {
    Map<String, ListConsumerGroupOffsetsSpec> request = new HashMap<>();
    groupIds.forEach(group -> request.put(group, new ListConsumerGroupOffsetsSpec()));
    var answers =
        admin.listConsumerGroupOffsets(
            request, new ListConsumerGroupOffsetsOptions().timeoutMs(waitMs));
    Map<String, Map<TopicPartition, Long>> groups = new HashMap<>();
    for (String group : request.keySet()) {
      Map<TopicPartition, Long> offsets = new HashMap<>();
      for (var entry :
          ifAnswered(answers.partitionsToOffsetAndMetadata(group)).orElse(Map.of()).entrySet()) {
        if (entry.getValue() != null) {
          offsets.put(entry.getKey(), entry.getValue().offset());
        }
      }
      groups.put(group, offsets);
    }
    return groups;
  }

  /** Where a share group would stand if it finished its records in order. */
  private Map<TopicPartition, Long> finished(String group, Map<TopicPartition, Long> ends)
      throws InterruptedException {
    var answers =
        admin.listShareGroupOffsets(
            Map.of(group, new ListShareGroupOffsetsSpec()),
            new ListShareGroupOffsetsOptions().timeoutMs(waitMs));
    Map<TopicPartition, Long> offsets = new HashMap<>();
    for (var entry :
        ifAnswered(answers.partitionsToOffsetInfo(group)).orElse(Map.of()).entrySet()) {
      Long end = ends.get(entry.getKey());
      if (end != null && entry.getValue() != null) {
        entry.getValue().lag().ifPresent(lag -> offsets.put(entry.getKey(), end - lag));
      }
    }
    return offsets;
  }

  private static <T> Optional<T> ifAnswered(Future<T> answer) throws InterruptedException {
    try {
      return Optional.of(answer.get());
    } catch (ExecutionException _) {
      return Optional.empty();
    }
  }
}
