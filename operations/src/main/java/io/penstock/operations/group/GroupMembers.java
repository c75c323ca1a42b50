package io.penstock.operations.group;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ClassicGroupDescription;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.ShareGroupDescription;
import org.apache.kafka.clients.admin.StreamsGroupDescription;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/**
 * A group of any kind, and who reads which partition.
 *
 * @param protocol what a classic group's members speak among themselves, if they are no consumers
 */
public record GroupMembers(
    GroupType type,
    Optional<String> protocol,
    GroupState state,
    int count,
    Map<TopicPartition, Owner> owners) {
  public record Owner(String clientId, String host) {}

  /** Kafka has a call for each kind, and each says of the other kinds that they don't exist. */
  public static GroupMembers fetch(Admin admin, String group)
      throws ExecutionException, InterruptedException {
    try {
      return of(
          admin.describeConsumerGroups(List.of(group)).all().get().values().iterator().next());
    } catch (ExecutionException notOfConsumers) {
      // How the admin client says that a classic group has other members than consumers.
      if (notOfConsumers.getCause() instanceof IllegalArgumentException) {
        return of(
            admin.describeClassicGroups(List.of(group)).all().get().values().iterator().next());
      }
      if (!(notOfConsumers.getCause() instanceof GroupIdNotFoundException)) {
        throw notOfConsumers;
      }
      var streams = admin.describeStreamsGroups(List.of(group)).all();
      if (isFound(streams)) {
        return of(streams.get().values().iterator().next());
      }
      var shares = admin.describeShareGroups(List.of(group)).all();
      if (isFound(shares)) {
        return of(shares.get().values().iterator().next());
      }
      throw notOfConsumers;
    }
  }

  /** As {@link #fetch}, but empty if there is no such group. */
  static Optional<GroupMembers> find(Admin admin, String group)
      throws ExecutionException, InterruptedException {
    try {
      return Optional.of(fetch(admin, group));
    } catch (ExecutionException e) {
      if (e.getCause() instanceof GroupIdNotFoundException) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** As {@code group.protocol} has it. */
  static String nameOf(GroupType type) {
    return type.toString().toLowerCase(Locale.ROOT);
  }

  /** A classic group of others than consumers goes by their protocol, such as {@code connect}. */
  static String nameOf(GroupType type, String protocol) {
    boolean ofConsumers = protocol.isEmpty() || protocol.equals("consumer");
    return type != GroupType.CLASSIC || ofConsumers ? nameOf(type) : protocol;
  }

  private static boolean isFound(Future<?> description)
      throws ExecutionException, InterruptedException {
    try {
      description.get();
      return true;
    } catch (ExecutionException e) {
      if (e.getCause() instanceof GroupIdNotFoundException
          || e.getCause() instanceof UnsupportedVersionException) {
        return false;
      }
      throw e;
    }
  }

  /** No member of a share group owns a partition. */
  private static GroupMembers of(ShareGroupDescription group) {
    return new GroupMembers(
        GroupType.SHARE, Optional.empty(), group.groupState(), group.members().size(), Map.of());
  }

  private static GroupMembers of(ClassicGroupDescription group) {
    return new GroupMembers(
        GroupType.CLASSIC,
        Optional.of(group.protocol()),
        GroupState.parse(group.state().toString()),
        group.members().size(),
        Map.of());
  }

  private static GroupMembers of(ConsumerGroupDescription group) {
    Map<TopicPartition, Owner> owners = new HashMap<>();
    for (var member : group.members()) {
      var owner = new Owner(member.clientId(), member.host());
      member.assignment().topicPartitions().forEach(partition -> owners.put(partition, owner));
    }
    return new GroupMembers(
        group.type(), Optional.empty(), group.groupState(), group.members().size(), owners);
  }

  /** A task reads one partition of each topic that its part of the topology starts from. */
  private static GroupMembers of(StreamsGroupDescription group) {
    Map<String, List<String>> sources = new HashMap<>();
    for (var part : group.subtopologies()) {
      sources.put(
          part.subtopologyId(),
          Stream.concat(
                  part.sourceTopics().stream(), part.repartitionSourceTopics().keySet().stream())
              .toList());
    }
    Map<TopicPartition, Owner> owners = new HashMap<>();
    for (var member : group.members()) {
      var owner = new Owner(member.clientId(), member.clientHost());
      for (var tasks : member.assignment().activeTasks()) {
        for (String topic : sources.getOrDefault(tasks.subtopologyId(), List.of())) {
          tasks.partitions().forEach(index -> owners.put(new TopicPartition(topic, index), owner));
        }
      }
    }
    return new GroupMembers(
        GroupType.STREAMS, Optional.empty(), group.groupState(), group.members().size(), owners);
  }
}
