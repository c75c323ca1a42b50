package io.penstock.operations.cluster;

import io.penstock.link.network.BrokerConnection;
import io.penstock.link.network.Dialer;
import io.penstock.link.onesided.ControlChannel;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.group.GroupProgress;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlRequest;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.ListGroupsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;

/** Takes samples. What one broker, partition or group can't say is left out of a sample. */
public final class Sampler {
  /** From the second sample on: a broker that has just died must not freeze the picture. */
  private static final Duration MAX_WAIT = Duration.ofSeconds(5);

  private final Admin admin;
  private final Dialer dialer;
  private int waitMs;
  private final Map<Node, CompletableFuture<BrokerConnection>> connections = new HashMap<>();

  public Sampler(Admin admin, Dialer dialer, Duration timeout) {
    this.admin = admin;
    this.dialer = dialer;
    waitMs = (int) timeout.toMillis();
  }

  public Sample take() throws ExecutionException, InterruptedException {
    connections.values().removeIf(Sampler::isLost);
    var brokers =
        admin.describeCluster(new DescribeClusterOptions().timeoutMs(waitMs)).nodes().get().stream()
            .sorted(Comparator.comparingInt(Node::id))
            .map(this::describe)
            .toList();
    List<TopicDescription> topics = ClusterQueries.allTopics(admin, false);
    var groups = admin.listGroups(new ListGroupsOptions().timeoutMs(waitMs)).valid().get();
    GroupProgress progress = GroupProgress.fetch(admin, topics, groups, Duration.ofMillis(waitMs));
    long timeNs = System.nanoTime();
    waitMs = Math.min(waitMs, (int) MAX_WAIT.toMillis());
    return new Sample(
        timeNs,
        brokers.stream().map(CompletableFuture::join).toList(),
        topics,
        progress.ends(),
        progress.committed());
  }

  public static String reason(Throwable failure) {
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
}
