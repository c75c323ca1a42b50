package io.penstock.operations.group;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ClassicGroupDescription;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.ShareGroupDescription;
import org.apache.kafka.clients.admin.StreamsGroupDescription;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;

/**
 * A group of any kind, and who reads which partition.
 *
 * @param protocol what a classic group's members speak among themselves, if they are no consumers
 */
public record GroupMembers(
    GroupType type, Optional<String> protocol, GroupState state, List<Member> members) {
  /**
   * One member.
   *
   * @param instanceId its {@code group.instance.id}, if it is static
   */
  public record Member(
      String memberId,
      @Nullable String instanceId,
      String clientId,
      String host,
      Set<TopicPartition> partitions) {}

  public int count() {
    return members.size();
  }

  /** Who reads each partition, in a group whose members share none. */
  Map<TopicPartition, Member> owners() {
    Map<TopicPartition, Member> owners = new HashMap<>();
    members.forEach(member -> member.partitions().forEach(each -> owners.put(each, member)));
    return owners;
  }

  /** Deletes stopped groups of any kind, with their offsets. */
  public static void delete(Admin admin, List<String> groups)
      throws ExecutionException, InterruptedException {
    admin.deleteConsumerGroups(groups).all().get();
  }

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
  public static Optional<GroupMembers> find(Admin admin, String group)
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

  private static GroupMembers of(ShareGroupDescription group) {
    var members =
        group.members().stream()
            .map(
                member ->
                    new Member(
                        member.consumerId(),
                        null,
                        member.clientId(),
                        member.host(),
                        member.assignment().topicPartitions()))
            .toList();
    return new GroupMembers(GroupType.SHARE, Optional.empty(), group.groupState(), members);
  }

  private static GroupMembers of(ClassicGroupDescription group) {
    return new GroupMembers(
        GroupType.CLASSIC,
        Optional.of(group.protocol()),
        GroupState.parse(group.state().toString()),
        group.members().stream().map(GroupMembers::of).toList());
  }

  private static GroupMembers of(ConsumerGroupDescription group) {
    return new GroupMembers(
        group.type(),
        Optional.empty(),
        group.groupState(),
        group.members().stream().map(GroupMembers::of).toList());
  }

  private static Member of(MemberDescription member) {
    return new Member(
        member.consumerId(),
        member.groupInstanceId().orElse(null),
        member.clientId(),
        member.host(),
        member.assignment().topicPartitions());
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
    List<Member> members = new ArrayList<>();
    for (var member : group.members()) {
      Set<TopicPartition> partitions = new HashSet<>();
      for (var tasks : member.assignment().activeTasks()) {
        for (String topic : sources.getOrDefault(tasks.subtopologyId(), List.of())) {
          tasks.partitions().forEach(index -> partitions.add(new TopicPartition(topic, index)));
        }
      }
      members.add(
          new Member(
              member.memberId(),
              member.instanceId().orElse(null),
              member.clientId(),
              member.clientHost(),
              partitions));
    }
    return new GroupMembers(GroupType.STREAMS, Optional.empty(), group.groupState(), members);
  }
}
