package io.penstock.broker.group;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRuntime;
import org.apache.kafka.coordinator.group.GroupConfigManager;
import org.apache.kafka.coordinator.group.GroupCoordinatorConfig;
import org.apache.kafka.coordinator.group.GroupCoordinatorService;
import org.apache.kafka.coordinator.group.GroupCoordinatorShard;
import org.apache.kafka.coordinator.group.GroupMetadataManager;
import org.apache.kafka.coordinator.group.OffsetAndMetadata;
import org.apache.kafka.coordinator.group.generated.OffsetCommitKey;
import org.apache.kafka.coordinator.group.metrics.GroupCoordinatorMetrics;
import org.apache.kafka.server.share.persister.Persister;
import org.apache.kafka.server.util.timer.Timer;

/**
 * The few things that Kafka's coordinator does not make public. Its version is pinned, and every
 * test of a group comes through here.
 */
final class KafkaInternals {
  private KafkaInternals() {}

  /**
   * A service on a runtime of ours. Its builder makes a runtime that nobody else can reach, and
   * that takes only Kafka's own metadata.
   */
  static GroupCoordinatorService newService(
      GroupCoordinatorConfig config,
      CoordinatorRuntime<GroupCoordinatorShard, CoordinatorRecord> runtime,
      GroupCoordinatorMetrics metrics,
      GroupConfigManager groupConfigs,
      Persister persister,
      Timer timer) {
    Constructor<?> only = GroupCoordinatorService.class.getDeclaredConstructors()[0];
    only.setAccessible(true);
    // It would ask for the ends of partitions only to describe the offsets of share groups.
    return (GroupCoordinatorService)
        reflect(
            () ->
                only.newInstance(
                    new LogContext(),
                    config,
                    runtime,
                    metrics,
                    groupConfigs,
                    persister,
                    timer,
                    /* partitionMetadataClient */ null,
                    /* topologyDescriptionPlugin */ Optional.empty(),
                    Time.SYSTEM));
  }

  /** A shard's groups. Each public way to ask whether a member may commit is also a heartbeat. */
  static GroupMetadataManager groupsOf(GroupCoordinatorShard shard) {
    return (GroupMetadataManager) part(shard, "groupMetadataManager");
  }

  /** Looks up a shard's stored offsets, with the times that a fetch leaves out. */
  static Function<OffsetCommitKey, OffsetAndMetadata> offsetsOf(GroupCoordinatorShard shard) {
    Object offsets = part(shard, "offsetMetadataManager");
    Method lookUp =
        reflect(
            () ->
                offsets
                    .getClass()
                    .getDeclaredMethod("offset", String.class, String.class, int.class));
    lookUp.setAccessible(true);
    return key ->
        (OffsetAndMetadata)
            reflect(() -> lookUp.invoke(offsets, key.group(), key.topic(), key.partition()));
  }

  private static Object part(GroupCoordinatorShard shard, String name) {
    Field field = reflect(() -> GroupCoordinatorShard.class.getDeclaredField(name));
    field.setAccessible(true);
    return reflect(() -> field.get(shard));
  }

  private static <T> T reflect(Callable<T> access) {
    try {
      return access.call();
    } catch (Exception e) {
      throw new LinkageError("This is not the group coordinator that Penstock was built with", e);
    }
  }
}
