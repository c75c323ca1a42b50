package io.penstock.console.cluster;

import io.penstock.console.page.Account;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.PartialAnswers;
import io.penstock.operations.cluster.ClusterStatus;
import io.penstock.operations.cluster.OffsetGains;
import io.penstock.operations.group.PartitionEnds;
import io.penstock.operations.topic.Sizes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;

/** Has the cluster describe itself, again and again. For one thread at a time. */
final class Examiner {
  /** Over a longer time, a mean would not be the present rate. */
  private static final Duration MAX_INTERVAL = Duration.ofMinutes(1);

  private final Admin admin;
  private Map<Integer, String> roles = Map.of();
  private Map<TopicPartition, Long> ends = Map.of();
  private long endsNs;

  Examiner(Admin admin) {
    this.admin = admin;
  }

  /** {@code silent} brokers are not waited for where that can be avoided. */
  Checkup.Description describe(Set<Integer> silent)
      throws ExecutionException, InterruptedException {
    List<TopicDescription> topics = ClusterQueries.allTopics(admin, true);
    Map<String, Long> rates = rates(topics.stream().filter(t -> !t.isInternal()).toList(), silent);
    try {
      roles = ClusterStatus.quorumRoles(admin);
    } catch (ExecutionException _) {
      // An election is under way, or this user may not ask. The voters are still the same.
      roles = new HashMap<>(roles);
      roles.replaceAll((_, _) -> "voter");
    }
    var status = ClusterStatus.of(admin, topics, roles, Sizes.fetch(admin, Account.DETAIL_WAIT));
    return new Checkup.Description(Instant.now(), status, minInSync(status), rates);
  }

  private Map<String, Long> rates(List<TopicDescription> topics, Set<Integer> silent)
      throws InterruptedException {
    List<TopicPartition> reachable = new ArrayList<>();
    for (TopicDescription topic : topics) {
      for (TopicPartition led : ClusterQueries.ledPartitions(topic)) {
        if (!silent.contains(topic.partitions().get(led.partition()).leader().id())) {
          reachable.add(led);
        }
      }
    }
    // Before the call: a broker that dies meanwhile delays its end, but not the others' answers.
    long nowNs = System.nanoTime();
    var now =
        PartitionEnds.ofLed(admin, reachable, IsolationLevel.READ_UNCOMMITTED, Account.DETAIL_WAIT);
    Map<String, Long> rates = new HashMap<>();
    for (TopicDescription topic : topics) {
      Long rate =
          OffsetGains.perSecond(ClusterQueries.partitions(topic), ends, now, nowNs - endsNs);
      if (rate != null && nowNs - endsNs < MAX_INTERVAL.toNanos()) {
        rates.put(topic.name(), rate);
      }
    }
    ends = now;
    endsNs = nowNs;
    return rates;
  }

  private Map<String, Integer> minInSync(ClusterStatus status) throws InterruptedException {
    List<ConfigResource> topics =
        status.unhealthy().stream()
            .map(partition -> new ConfigResource(ConfigResource.Type.TOPIC, partition.topic()))
            .distinct()
            .toList();
    Map<String, Integer> minimums = new HashMap<>();
    for (var answer : admin.describeConfigs(topics).values().entrySet()) {
      PartialAnswers.ifAny(answer.getValue())
          .map(config -> config.get(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG))
          .map(ConfigEntry::value)
          .ifPresent(value -> minimums.put(answer.getKey().name(), Integer.valueOf(value)));
    }
    return minimums;
  }
}
