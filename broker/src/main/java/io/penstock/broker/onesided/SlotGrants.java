package io.penstock.broker.onesided;

import io.penstock.broker.group.MemberCommits;
import io.penstock.broker.group.MemberIdentity;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Connection;
import io.penstock.broker.security.Authorizer;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlRequest.OpenSlots;
import io.penstock.protocol.control.ControlRequest.SlotPartition;
import io.penstock.protocol.slot.SlotLayout;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.resource.ResourceType;

/** Grants offset slots, after the checks that OffsetCommit would make, and sweeps them. */
final class SlotGrants {
  private final MetadataView metadata;
  private final MemberCommits commits;
  private final Authorizer authorizer;
  private final Executor sessionAgent;
  private final Set<Slots> attached = new HashSet<>();

  /** Those whose last sweep found a commit. */
  private final Set<Slots> busy = new HashSet<>();

  SlotGrants(
      MetadataView metadata, MemberCommits commits, Authorizer authorizer, Executor sessionAgent) {
    this.metadata = metadata;
    this.commits = commits;
    this.authorizer = authorizer;
    this.sessionAgent = sessionAgent;
  }

  CompletableFuture<ControlReply> open(Session session, OpenSlots request) {
    if (request.partitions().size() > SlotLayout.MAX_PARTITIONS) {
      throw TransportRefusal.exhausted(
          "a member may have at most " + SlotLayout.MAX_PARTITIONS + " slots");
    }
    if (!mayUseGroup(session.connection(), request)) {
      throw GroupAuthorizationException.forGroupId(request.groupId());
    }
    Set<String> forbidden = forbiddenTopics(session.connection(), request);
    if (!forbidden.isEmpty()) {
      throw new TopicAuthorizationException(forbidden);
    }
    ClusterImage image = metadata.image();
    List<TopicIdPartition> partitions =
        request.partitions().stream().map(partition -> resolve(image, partition)).toList();
    var member =
        new MemberIdentity(
            request.groupId(), request.memberId(), request.instanceId(), request.generation());

    var memory =
        new Mailbox(session.tenant(), "penstock-slots", SlotLayout.lengthBytes(partitions.size()));
    var slots = new Slots(commits, member, partitions, this::exists, memory.bytes());
    int lease = session.hold(new SlotLease(session.connection(), request, memory, slots));
    attached.add(slots);
    return commits
        .attach(member, slots)
        .handleAsync(
            (_, failure) -> {
              if (failure != null) {
                session.release(List.of(lease));
                return TransportRefusal.toReply(failure);
              }
              session.lease(lease, SlotLease.class); // The session may have ended meanwhile.
              return memory.grant(session, lease, SlotLayout.VERSION);
            },
            sessionAgent);
  }

  boolean hasBusySlots() {
    return !busy.isEmpty();
  }

  void sweepBusy() {
    busy.removeIf(slots -> !slots.sweep(false));
  }

  /** Finds the commits of members that have not looked at their flag. */
  void sweepAll() {
    attached.forEach(slots -> sweep(slots, false));
  }

  private void sweep(Slots slots, boolean urgent) {
    if (slots.sweep(urgent)) {
      busy.add(slots);
    }
  }

  private boolean exists(TopicIdPartition partition) {
    return metadata.image().topic(partition.topicId()) != null;
  }

  private boolean mayUseGroup(Connection connection, OpenSlots request) {
    return authorizer.authorize(
        connection, AclOperation.READ, ResourceType.GROUP, request.groupId());
  }

  private Set<String> forbiddenTopics(Connection connection, OpenSlots request) {
    return request.partitions().stream()
        .map(SlotPartition::topic)
        .distinct()
        .filter(topic -> !authorizer.authorizeTopic(connection, AclOperation.READ, topic))
        .collect(Collectors.toSet());
  }

  private static TopicIdPartition resolve(ClusterImage image, SlotPartition slot) {
    TopicInfo topic = image.topic(slot.topic());
    if (topic == null || topic.partition(slot.partition()) == null) {
      throw new UnknownTopicOrPartitionException(
          "There is no partition " + slot.topic() + "-" + slot.partition());
    }
    return new TopicIdPartition(topic.id(), slot.partition(), slot.topic());
  }

  private final class SlotLease implements Lease.WithDoorbell {
    private final Connection connection;
    private final OpenSlots request;
    private final Mailbox memory;
    private final Slots slots;

    SlotLease(Connection connection, OpenSlots request, Mailbox memory, Slots slots) {
      this.connection = connection;
      this.request = request;
      this.memory = memory;
      this.slots = slots;
    }

    @Override
    public long pinnedBytes() {
      return memory.pinnedBytes();
    }

    @Override
    public Progress progress() {
      return slots.progress();
    }

    @Override
    public void onDoorbell() {
      sweep(slots, true);
    }

    @Override
    public boolean isAuthorized() {
      return mayUseGroup(connection, request) && forbiddenTopics(connection, request).isEmpty();
    }

    @Override
    public void close() {
      attached.remove(slots);
      busy.remove(slots);
      slots.close();
      memory.close();
    }
  }
}
