package io.penstock.operations.topic;

import io.penstock.operations.ClusterQueries;
import io.penstock.operations.text.ByteSize;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicDescription;
import org.jspecify.annotations.Nullable;

/** A topic in one row. */
public record TopicSummary(
    String topic,
    int partitions,
    int replicationFactor,
    long underReplicated,
    @Nullable ByteSize sizeBytes) {

  /** Every topic, by name. {@code wait} bounds the wait for the sizes. */
  public static List<TopicSummary> all(Admin admin, boolean internal, Duration wait)
      throws ExecutionException, InterruptedException {
    return of(ClusterQueries.allTopics(admin, internal), Sizes.fetch(admin, wait));
  }

  /** These topics, which must all exist. */
  public static List<TopicSummary> named(Admin admin, List<String> names, Duration wait)
      throws ExecutionException, InterruptedException {
    List<TopicDescription> topics = new ArrayList<>();
    for (String name : names.stream().distinct().toList()) {
      topics.add(ClusterQueries.topic(admin, name));
    }
    return of(topics, Sizes.fetch(admin, wait));
  }

  private static List<TopicSummary> of(List<TopicDescription> topics, Sizes sizes) {
    return topics.stream()
        .map(
            topic ->
                new TopicSummary(
                    topic.name(),
                    topic.partitions().size(),
                    topic.partitions().getFirst().replicas().size(),
                    topic.partitions().stream()
                        .filter(partition -> partition.isr().size() < partition.replicas().size())
                        .count(),
                    sizes.ofTopic(topic)))
        .toList();
  }
}
