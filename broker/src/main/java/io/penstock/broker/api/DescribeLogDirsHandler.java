package io.penstock.broker.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Request;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.security.Authorizer;
import io.penstock.storage.folder.DataFolder;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsPartition;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsResult;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsTopic;

/** Reports the size of the data folder and of each replica in it. */
final class DescribeLogDirsHandler implements ApiHandler<DescribeLogDirsRequestData> {
  private final DataFolder folder;
  private final Partitions partitions;
  private final Authorizer authorizer;

  DescribeLogDirsHandler(DataFolder folder, Partitions partitions, Authorizer authorizer) {
    this.folder = folder;
    this.partitions = partitions;
    this.authorizer = authorizer;
  }

  @Override
  public CompletableFuture<DescribeLogDirsResponseData> handle(
      Request<DescribeLogDirsRequestData> request) {
    authorizer.requireCluster(request.connection(), AclOperation.DESCRIBE);
    Predicate<TopicPartition> wanted = filterOf(request.body());
    Map<String, DescribeLogDirsTopic> topics = new TreeMap<>();
    for (Partition partition : partitions.all()) {
      TopicPartition name = partition.topicPartition();
      if (wanted.test(name)) {
        topics
            .computeIfAbsent(name.topic(), topic -> new DescribeLogDirsTopic().setName(topic))
            .partitions()
            .add(
                new DescribeLogDirsPartition()
                    .setPartitionIndex(name.partition())
                    .setPartitionSize(partition.log().sizeBytes()));
      }
    }
    var result =
        new DescribeLogDirsResult()
            .setLogDir(folder.path().toAbsolutePath().toString())
            .setTotalBytes(folder.totalBytes())
            .setUsableBytes(folder.usableBytes())
            .setTopics(List.copyOf(topics.values()));
    return completedFuture(new DescribeLogDirsResponseData().setResults(List.of(result)));
  }

  private static Predicate<TopicPartition> filterOf(DescribeLogDirsRequestData request) {
    if (request.topics() == null) {
      return _ -> true;
    }
    Set<TopicPartition> named = new HashSet<>();
    for (var topic : request.topics()) {
      topic.partitions().forEach(index -> named.add(new TopicPartition(topic.topic(), index)));
    }
    return named::contains;
  }
}
