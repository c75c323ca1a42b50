package io.penstock.broker.onesided;

import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Connection;
import io.penstock.broker.onesided.OneSidedService.Dependencies;
import io.penstock.broker.partition.DataAgent;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.quota.Quota;
import io.penstock.broker.share.Seat;
import io.penstock.broker.share.Worker;
import io.penstock.broker.share.state.ShareSettings;
import io.penstock.protocol.Words;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.OpenDesk;
import io.penstock.protocol.desk.DeskLayout;
import io.penstock.rdma.Intake;
import io.penstock.rdma.MirrorSource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.resource.ResourceType;

/** Grants desks, and seats their workers, after the checks that ShareFetch would make. */
final class DeskGrants {
  private final Dependencies broker;
  private final List<DataAgent> agents;
  private final int maxWorkers;

  /** The agents at which each worker's session has a desk. */
  private final Map<Session, Set<DataAgent>> workers = new HashMap<>();

  DeskGrants(Dependencies broker) {
    this.broker = broker;
    agents = broker.partitions().agents();
    maxWorkers = broker.settings().get(ShareSettings.MAX_SESSIONS);
  }

  Granted open(Session session, OpenDesk request) {
    if (!mayRead(session.connection(), ResourceType.GROUP, request.groupId())) {
      throw GroupAuthorizationException.forGroupId(request.groupId());
    } else if (request.groupId().isEmpty() || request.groupId().length() > Short.MAX_VALUE) {
      throw new InvalidGroupIdException("A group's id has from 1 to 32,767 characters");
    } else if (request.agent() < 0 || request.agent() >= agents.size()) {
      throw new InvalidRequestException("The broker has no data agent " + request.agent());
    }
    DataAgent agent = agents.get(request.agent());
    Set<DataAgent> served = workers.get(session);
    if (served == null && workers.size() >= maxWorkers) {
      throw TransportRefusal.exhausted(
          "the broker has reached %s=%d".formatted(ShareSettings.MAX_SESSIONS, maxWorkers));
    } else if (served != null && served.contains(agent)) {
      throw new InvalidRequestException("The session has a desk at agent " + request.agent());
    }
    var lease = new DeskLease(session, request, agent);
    workers.computeIfAbsent(session, _ -> new HashSet<>()).add(agent);
    session.onDeskOpened();
    return lease.memory.grant(session, session.hold(lease), DeskLayout.VERSION, lease.intake);
  }

  private boolean mayRead(Connection connection, ResourceType type, String name) {
    return broker.authorizer().authorize(connection, AclOperation.READ, type, name);
  }

  private final class DeskLease implements Lease {
    private final Session session;
    private final Connection connection;
    private final String groupId;
    private final DataAgent agent;
    private final Mailbox memory;
    private final MirrorSource mirror;
    private final Intake intake;
    private final DeskTrays trays;
    private final Desk desk;

    /** The topics that the worker has been seated at. Its agent adds to them. */
    private final Set<String> topics = ConcurrentHashMap.newKeySet();

    DeskLease(Session session, OpenDesk request, DataAgent agent) {
      this.session = session;
      this.agent = agent;
      connection = session.connection();
      groupId = request.groupId();
      memory = new Mailbox(session.tenant(), "penstock-desk", DeskLayout.BYTES);
      Words.put(memory.bytes(), DeskLayout.AGENTS, agents.size());
      var opened = new CompletableFuture<Desk>();
      MirrorSource source = MirrorSource.SHARED;
      try {
        source = session.endpoint().openMirror(DeskTrays.feedbackOf(memory.bytes()));
        intake = memory.openIntake(session, agent.poller(), () -> wake(opened));
      } catch (RuntimeException e) {
        source.close();
        memory.close();
        throw e;
      }
      mirror = source;
      trays = new DeskTrays(memory.bytes(), intake, mirror);
      desk =
          new Desk(
              agent,
              trays,
              this::seat,
              request.limitsRecords(),
              session.newAllowance(Quota.CONSUME),
              connection);
      opened.complete(desk);
    }

    /** A worker on rdma could guess its way to an intake that it has not been granted yet. */
    private static void wake(CompletableFuture<Desk> opened) {
      if (opened.isDone()) {
        opened.resultNow().onPublish();
      }
    }

    private Seat seat(Uuid topicId, int index, Worker worker) {
      TopicInfo topic = broker.metadata().image().topic(topicId);
      if (topic == null) {
        throw new UnknownTopicIdException("The broker knows no topic with id " + topicId);
      }
      requireRead(topic.name());
      topics.add(topic.name());
      // Again, or an ACL that went just now could be missed both here and by the session agent.
      requireRead(topic.name());
      Partition partition = broker.partitions().get(topicId, index);
      if (!partition.agent().equals(agent)) {
        throw new InvalidRequestException(partition + " belongs to another agent");
      }
      return broker.seats().take(partition, groupId, worker);
    }

    private void requireRead(String topic) {
      if (!mayRead(connection, ResourceType.TOPIC, topic)) {
        throw new TopicAuthorizationException(Set.of(topic));
      }
    }

    @Override
    public boolean isAuthorized() {
      return mayRead(connection, ResourceType.GROUP, groupId)
          && topics.stream().allMatch(topic -> mayRead(connection, ResourceType.TOPIC, topic));
    }

    @Override
    public long pinnedBytes() {
      return memory.pinnedBytes();
    }

    @Override
    public Progress progress() {
      return trays.progress();
    }

    @Override
    public MirrorSource mirror() {
      return mirror;
    }

    @Override
    public void close() {
      intake.close();
      CompletableFuture.runAsync(desk::close, agent).join();
      mirror.close();
      memory.close();
      workers.computeIfPresent(
          session, (_, served) -> served.remove(agent) && served.isEmpty() ? null : served);
    }
  }
}
