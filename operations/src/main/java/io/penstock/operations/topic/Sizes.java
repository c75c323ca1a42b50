package io.penstock.operations.topic;

import io.penstock.operations.ClusterQueries;
import io.penstock.operations.PartialAnswers;
import io.penstock.operations.text.ByteSize;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeLogDirsOptions;
import org.apache.kafka.clients.admin.LogDirDescription;
import org.apache.kafka.clients.admin.ReplicaInfo;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.jspecify.annotations.Nullable;

/**
 * The sizes of logs and disks. A size is null if a broker that holds part of it is silent, or if
 * the user may not describe the cluster: half of a sum would pass for the whole.
 */
public final class Sizes {
  private final Map<Integer, Collection<LogDirDescription>> folders = new HashMap<>();

  private Sizes() {}

  public static Sizes fetch(Admin admin, Duration wait)
      throws ExecutionException, InterruptedException {
    List<Integer> live = ClusterQueries.ids(List.copyOf(admin.describeCluster().nodes().get()));
    var options = new DescribeLogDirsOptions().timeoutMs((int) wait.toMillis());
    Sizes sizes = new Sizes();
    for (var broker : admin.describeLogDirs(live, options).descriptions().entrySet()) {
      PartialAnswers.ifAny(broker.getValue())
          .ifPresent(found -> sizes.folders.put(broker.getKey(), found.values()));
    }
    return sizes;
  }

  /** The leader's log. */
  public @Nullable ByteSize ofPartition(String topic, TopicPartitionInfo partition) {
    if (partition.leader() == null) {
      return null;
    }
    for (LogDirDescription folder : folders.getOrDefault(partition.leader().id(), List.of())) {
      ReplicaInfo log = folder.replicaInfos().get(new TopicPartition(topic, partition.partition()));
      if (log != null && !log.isFuture()) {
        return new ByteSize(log.size());
      }
    }
    return null;
  }

  /** One copy of each partition. */
  public @Nullable ByteSize ofTopic(TopicDescription topic) {
    long bytes = 0;
    for (TopicPartitionInfo partition : topic.partitions()) {
      ByteSize size = ofPartition(topic.name(), partition);
      if (size == null) {
        return null;
      }
      bytes += size.bytes();
    }
    return new ByteSize(bytes);
  }

  /** Every replica that the broker holds. */
  public @Nullable ByteSize ofBroker(int id) {
    Collection<LogDirDescription> held = folders.get(id);
    return held == null
        ? null
        : new ByteSize(
            held.stream()
                .flatMap(folder -> folder.replicaInfos().values().stream())
                .mapToLong(ReplicaInfo::size)
                .sum());
  }

  public @Nullable ByteSize freeOn(int id) {
    return folders.getOrDefault(id, List.of()).stream()
        .flatMap(folder -> folder.usableBytes().stream().boxed())
        .reduce(Long::sum)
        .map(ByteSize::new)
        .orElse(null);
  }
}
