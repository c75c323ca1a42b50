package io.penstock.broker.onesided;

import static io.penstock.broker.onesided.OneSidedSettings.MAX_RINGS_PER_PRINCIPAL;
import static io.penstock.broker.onesided.OneSidedSettings.RING_BYTES;

import io.penstock.broker.network.Connection;
import io.penstock.broker.network.NetworkSettings;
import io.penstock.broker.onesided.OneSidedService.Dependencies;
import io.penstock.broker.partition.DataAgent;
import io.penstock.broker.partition.Pipeline;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.OpenAgentRing;
import io.penstock.protocol.control.ControlRequest.OpenRing;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.Doorbell;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.KafkaPrincipal;

/**
 * Grants rings. A ring gives no right of itself: each batch in it is admitted as a socket's is.
 *
 * <p>A writer with one ring asks for a further one for each other agent that it writes to. It can
 * do without those, so they give way to the first rings of other writers.
 */
final class RingGrants {
  private static final int MIN_RING_BYTES = 4096;

  /** Further rings stop at about an eighth of the pinned budget, where first ones stop at half. */
  private static final int FURTHER_RING_WEIGHT = 7;

  private final Dependencies broker;
  private final List<DataAgent> agents;
  private final PinnedBudget budget;
  private final int maxRingBytes;
  private final int maxRings;
  private final BatchBuffers buffers;
  private final Map<DataAgent, Ring.Home> homes = new HashMap<>();
  private final Map<KafkaPrincipal, Integer> ringCounts = new HashMap<>();
  private final Map<KafkaPrincipal, Long> pinnedByRings = new HashMap<>();
  private int nextAgent;

  RingGrants(Dependencies broker, PinnedBudget budget) {
    this.broker = broker;
    this.budget = budget;
    agents = broker.partitions().agents();
    maxRingBytes = Integer.highestOneBit(broker.settings().get(RING_BYTES));
    maxRings = broker.settings().get(MAX_RINGS_PER_PRINCIPAL);
    buffers = new BatchBuffers(NetworkSettings.queuedMaxBytes(broker.settings()));
    agents.getFirst().onTick(buffers::evictStalled);
  }

  Granted open(Session session, OpenRing request) {
    nextAgent = (nextAgent + 1) % agents.size();
    return open(session, request.capacityBytes(), agents.get(nextAgent), false);
  }

  Granted open(Session session, OpenAgentRing request) {
    if (request.agent() < 0 || request.agent() >= agents.size()) {
      throw new InvalidRequestException("The broker has no data agent " + request.agent());
    }
    DataAgent agent = agents.get(request.agent());
    List<RingLease> held = ringsOf(session);
    boolean further = !held.isEmpty() && held.stream().noneMatch(ring -> ring.agent.equals(agent));
    return open(session, request.capacityBytes(), agent, further);
  }

  private Granted open(Session session, int wantedBytes, DataAgent agent, boolean further) {
    if (!mayWrite(session.connection())) {
      throw new TopicAuthorizationException("A ring needs Write on some topic");
    }
    Tenant tenant = session.tenant();
    if (!further && ringCounts.getOrDefault(tenant.principal(), 0) >= maxRings) {
      throw TransportRefusal.exhausted(
          "%s has reached %s=%d".formatted(tenant.principal(), MAX_RINGS_PER_PRINCIPAL, maxRings));
    }
    int wanted = Math.clamp(wantedBytes, MIN_RING_BYTES, maxRingBytes);
    int capacity = tenant.pins() ? budget.share(wanted) : Integer.highestOneBit(wanted);
    if (tenant.pins()) {
      long heldBytes = pinnedByRings.getOrDefault(tenant.principal(), 0L);
      long ringBytes = tenant.cost(RingLayout.DATA + capacity);
      budget.requireRoomForRing(
          tenant.principal(), further ? FURTHER_RING_WEIGHT * heldBytes : heldBytes, ringBytes);
    }
    var lease =
        new RingLease(session, homes.computeIfAbsent(agent, this::newHome), capacity, !further);
    return lease.memory.grant(session, session.hold(lease), RingLayout.VERSION, lease.doorbell);
  }

  private Ring.Home newHome(DataAgent agent) {
    return new Ring.Home(agent, agents.size(), ByteBuffer.allocateDirect(maxRingBytes), buffers);
  }

  private static List<RingLease> ringsOf(Session session) {
    return session.leases().stream()
        .filter(RingLease.class::isInstance)
        .map(RingLease.class::cast)
        .toList();
  }

  /** Followers report their progress through a ring. */
  private boolean mayWrite(Connection connection) {
    return broker.authorizer().authorizeAny(connection, AclOperation.WRITE, ResourceType.TOPIC)
        || broker.authorizer().authorizeCluster(connection, AclOperation.CLUSTER_ACTION);
  }

  private final class RingLease implements Lease {
    private final Session session;
    private final KafkaPrincipal principal;
    private final DataAgent agent;
    private final Mailbox memory;
    private final Ring ring;
    private final Doorbell doorbell;

    /** Whether it counts against the principal's limit on rings. */
    private boolean counted;

    RingLease(Session session, Ring.Home home, int capacityBytes, boolean counted) {
      this.session = session;
      this.counted = counted;
      principal = session.tenant().principal();
      agent = home.agent();
      memory = new Mailbox(session.tenant(), "penstock-ring", RingLayout.DATA + capacityBytes);
      Connection connection = session.connection();
      var pipeline =
          new Pipeline(connection, broker.metadata(), broker.partitions(), broker.authorizer());
      ring = new Ring(home, connection, pipeline, memory.bytes());
      try {
        doorbell = session.endpoint().openDoorbell(agent.poller(), ring::onDoorbell);
      } catch (RuntimeException e) {
        memory.close();
        throw e;
      }
      ringCounts.merge(principal, counted ? 1 : 0, Integer::sum);
      pinnedByRings.merge(principal, pinnedBytes(), Long::sum);
    }

    @Override
    public boolean isAuthorized() {
      return mayWrite(session.connection());
    }

    @Override
    public long pinnedBytes() {
      return memory.pinnedBytes();
    }

    @Override
    public Progress progress() {
      return ring.progress();
    }

    @Override
    public void close() {
      doorbell.close();
      CompletableFuture.runAsync(ring::close, agent).join();
      pinnedByRings.computeIfPresent(
          principal, (_, bytes) -> bytes == pinnedBytes() ? null : bytes - pinnedBytes());
      memory.close();
      if (counted) {
        ringsOf(session).stream()
            .filter(further -> !further.counted)
            .findAny()
            .ifPresentOrElse(
                heir -> heir.counted = true,
                () ->
                    ringCounts.computeIfPresent(
                        principal, (_, count) -> count == 1 ? null : count - 1));
      }
    }
  }
}
