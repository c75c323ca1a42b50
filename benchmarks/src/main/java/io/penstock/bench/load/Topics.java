package io.penstock.bench.load;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Uuid;

/** Makes topics whose names cannot be anyone else's, since the cluster may be in use. */
final class Topics implements AutoCloseable {
  private final Admin admin;
  private final short replicas;

  Topics(Job job) {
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
    return name;
  }

  void delete(String name) {
    join(admin.deleteTopics(List.of(name)).all());
  }

  @Override
  public void close() {
    admin.close();
  }

  private static void join(KafkaFuture<Void> future) {
    future.toCompletionStage().toCompletableFuture().join();
  }
}
