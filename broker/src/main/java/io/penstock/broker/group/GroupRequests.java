package io.penstock.broker.group;

import io.penstock.broker.config.Settings;
import io.penstock.broker.coordinator.InternalTopic;
import io.penstock.broker.coordinator.MachineHost;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.network.Request;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.security.Authorizer;
import io.penstock.broker.share.state.ShareCoordinator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.group.GroupCoordinatorShard;
import org.jspecify.annotations.Nullable;

/** Takes calls to the coordinator's thread, and a client's only if it may act on the group. */
final class GroupRequests implements AutoCloseable {
  private final Authorizer authorizer;
  private final MachineHost<GroupCoordinatorShard, CoordinatorRecord> coordinator;

  /** Made by the coordinator's thread, and used only there. */
  private @Nullable GroupMachine machine;

  GroupRequests(
      Settings settings,
      InternalTopic topic,
      MetadataView metadata,
      Partitions partitions,
      Authorizer authorizer,
      ShareCoordinator shares) {
    this.authorizer = authorizer;
    coordinator =
        new MachineHost<>(
            "penstock-groups",
            topic,
            metadata,
            settings.get(GroupSettings.COMMIT_TIMEOUT_MS),
            () -> machine = new GroupMachine(settings, metadata, authorizer, shares));
    coordinator.follow(partitions);
    metadata.addListener((_, _) -> tell(GroupMachine::followImage));
  }

  /** The results in order, once all have arrived. */
  static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> parts) {
    return CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new))
        .thenApply(_ -> parts.stream().map(CompletableFuture::join).toList());
  }

  /** What to tell a client of a failure, which may be the log's. */
  static Errors errorOf(Throwable failure) {
    Errors error = Errors.forException(failure);
    return switch (error) {
      case NOT_LEADER_OR_FOLLOWER, KAFKA_STORAGE_ERROR -> Errors.NOT_COORDINATOR;
      case NOT_ENOUGH_REPLICAS, REQUEST_TIMED_OUT -> Errors.COORDINATOR_NOT_AVAILABLE;
      default -> error;
    };
  }

  boolean allows(Request<?> request, AclOperation operation, String groupId) {
    return authorizer.authorize(request.connection(), operation, ResourceType.GROUP, groupId);
  }

  /** Refuses what an older broker of the cluster could not load, were it to take over. */
  static void requireSecondLevel(ClusterImage image, String feature) {
    if (image.level() < MetadataLevel.SECOND) {
      throw new UnsupportedVersionException(
          feature + " can be used once every broker of the cluster has been upgraded");
    }
  }

  <T> CompletableFuture<T> call(
      Request<?> request,
      AclOperation operation,
      String groupId,
      Function<GroupMachine, CompletableFuture<T>> call) {
    return allows(request, operation, groupId)
        ? call(groupId, call)
        : CompletableFuture.failedFuture(Errors.GROUP_AUTHORIZATION_FAILED.exception());
  }

  <T> CompletableFuture<T> call(String groupId, Function<GroupMachine, CompletableFuture<T>> call) {
    return coordinator.call(groupId, (_, _) -> call.apply(current()));
  }

  <T> CompletableFuture<T> call(int partition, Function<GroupMachine, CompletableFuture<T>> call) {
    return coordinator.call(partition, (_, _) -> call.apply(current()));
  }

  <T> List<CompletableFuture<T>> callEach(
      BiFunction<GroupMachine, TopicPartition, CompletableFuture<T>> call) {
    return coordinator.callEach((_, partition) -> call.apply(current(), partition));
  }

  /** Runs the broker's own work, if the coordinator has started. */
  void tell(Consumer<GroupMachine> work) {
    coordinator.executeIfStarted(
        () -> {
          if (machine != null) {
            work.accept(machine);
          }
        });
  }

  @Override
  public void close() {
    coordinator.close();
  }

  /** Whoever made the call may have seen a newer image than the listener has. */
  private GroupMachine current() {
    GroupMachine started = Objects.requireNonNull(machine);
    started.followImage();
    return started;
  }
}
