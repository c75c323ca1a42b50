package io.penstock.operations.topic;

import io.penstock.operations.config.Configs;
import io.penstock.operations.text.Units;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.config.ConfigResource;

/**
 * Creates, grows, configures and deletes topics. A setting's value may have a {@link Units unit}.
 */
public final class TopicEdits {
  private TopicEdits() {}

  public static NewTopic plan(
      String name,
      Optional<Integer> partitions,
      Optional<Short> replicationFactor,
      Map<String, String> settings) {
    Map<String, String> plain = new HashMap<>(settings);
    plain.replaceAll(Units::resolve);
    return new NewTopic(name, partitions, replicationFactor).configs(plain);
  }

  /** Returns the number of partitions, which may be the cluster's default. */
  public static int create(Admin admin, NewTopic topic)
      throws ExecutionException, InterruptedException {
    return admin.createTopics(List.of(topic)).numPartitions(topic.name()).get();
  }

  public static void grow(Admin admin, String name, int partitions)
      throws ExecutionException, InterruptedException {
    admin.createPartitions(Map.of(name, NewPartitions.increaseTo(partitions))).all().get();
  }

  /** Sets some settings, and returns others to their defaults. */
  public static List<AlterConfigOp> changes(Map<String, String> settings, List<String> resets) {
    List<AlterConfigOp> changes = new ArrayList<>();
    settings.forEach((key, value) -> changes.add(Configs.setting(key, Units.resolve(key, value))));
    resets.forEach(key -> changes.add(Configs.deletion(key)));
    return changes;
  }

  public static void configure(
      Admin admin, String name, List<AlterConfigOp> changes, boolean validateOnly)
      throws ExecutionException, InterruptedException {
    Configs.alter(admin, resource(name), changes, validateOnly);
  }

  /** By id, a topic that has taken the name since the user was asked is safe. */
  public static void delete(Admin admin, TopicCollection topics)
      throws ExecutionException, InterruptedException {
    admin.deleteTopics(topics).all().get();
  }

  static ConfigResource resource(String name) {
    return new ConfigResource(ConfigResource.Type.TOPIC, name);
  }
}
