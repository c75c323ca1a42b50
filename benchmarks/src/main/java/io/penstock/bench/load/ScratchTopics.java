package io.penstock.bench.load;

import static java.util.stream.Collectors.toMap;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;

/** Makes topics whose names cannot be anyone else's, since the cluster may be in use. */
final class ScratchTopics implements AutoCloseable {
  private static final int MAX_TRIES = 600;
  private static final long RETRY_NS = 100_000_000;

  private final Job job;
  private final Admin admin;
  private final short replicas;

  ScratchTopics(Job job) {
    this.job = job;
    admin = Admin.create(new HashMap<String, Object>(job.settings()));
    replicas = (short) job.replicas();
  }

  String create(int partitions) {
    String name = "penstock-bench-" + Uuid.randomUuid();
    var configs = Map.of("min.insync.replicas", Integer.toString(replicas / 2 + 1));
    join(
        admin
            .createTopics(List.of(new NewTopic(name, partitions, replicas).configs(configs)))
            .all());
    if (partitions > 1) {
      awaitLeaders(name, partitions);
      BrokerCost.awaitQuiet(job);
    }
    return name;
  }

  static List<TopicPartition> partitions(String topic, int count) {
    return IntStream.range(0, count).mapToObj(each -> new TopicPartition(topic, each)).toList();
  }

  /** Kafka answers CreateTopics before it has made the logs. */
  private void awaitLeaders(String topic, int count) {
    Map<TopicPartition, OffsetSpec> ends =
        partitions(topic, count).stream()
            .collect(toMap(each -> each, ignored -> OffsetSpec.latest()));
    for (int tries = 1; ; tries++) {
      try {
        join(admin.listOffsets(ends).all());
        return;
      } catch (CompletionException e) {
        if (!(e.getCause() instanceof RetriableException) || tries == MAX_TRIES) {
          throw e;
        }
        LockSupport.parkNanos(RETRY_NS);
      }
    }
  }

  void delete(String name) {
    join(admin.deleteTopics(List.of(name)).all());
  }

  @Override
  public void close() {
    admin.close();
  }

  static <T> T join(KafkaFuture<T> future) {
    return future.toCompletionStage().toCompletableFuture().join();
  }
}
