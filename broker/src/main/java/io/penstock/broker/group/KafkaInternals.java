package io.penstock.broker.group;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.util.Optional;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRuntime;
import org.apache.kafka.coordinator.group.GroupConfigManager;
import org.apache.kafka.coordinator.group.GroupCoordinatorConfig;
import org.apache.kafka.coordinator.group.GroupCoordinatorService;
import org.apache.kafka.coordinator.group.GroupCoordinatorShard;
import org.apache.kafka.coordinator.group.GroupMetadataManager;
import org.apache.kafka.coordinator.group.metrics.GroupCoordinatorMetrics;
import org.apache.kafka.server.share.persister.NoOpStatePersister;
import org.apache.kafka.server.util.timer.Timer;

/**
 * The two things that Kafka's coordinator does not make public. Its version is pinned, and every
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
      Timer timer) {
    try {
      Constructor<?> only = GroupCoordinatorService.class.getDeclaredConstructors()[0];
      only.setAccessible(true);
      // Only share groups use a persister, and ask for the ends of partitions.
      return (GroupCoordinatorService)
          only.newInstance(
              new LogContext(),
              config,
              runtime,
              metrics,
              groupConfigs,
              new NoOpStatePersister(),
              timer,
              /* partitionMetadataClient */ null,
              /* topologyDescriptionPlugin */ Optional.empty(),
              Time.SYSTEM);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This is not the group coordinator that Penstock was built with", e);
    }
  }

  /** A shard's groups. Each public way to ask whether a member may commit is also a heartbeat. */
  static GroupMetadataManager groupsOf(GroupCoordinatorShard shard) {
    try {
      Field field = GroupCoordinatorShard.class.getDeclaredField("groupMetadataManager");
      field.setAccessible(true);
      return (GroupMetadataManager) field.get(shard);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This is not the group coordinator that Penstock was built with", e);
    }
  }
}
