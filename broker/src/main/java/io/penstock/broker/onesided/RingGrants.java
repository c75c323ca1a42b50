package io.penstock.broker.onesided;

import static io.penstock.broker.onesided.OneSidedSettings.MAX_RINGS_PER_PRINCIPAL;
import static io.penstock.broker.onesided.OneSidedSettings.RING_BYTES;

import io.penstock.broker.network.Connection;
import io.penstock.broker.network.NetworkSettings;
import io.penstock.broker.onesided.OneSidedService.Dependencies;
import io.penstock.broker.partition.DataAgent;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.OpenRing;
import io.penstock.protocol.ring.RingLayout;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.KafkaPrincipal;

/** Grants rings. A ring gives no right of itself: each batch in it is checked as Produce would. */
final class RingGrants {
  private static final int MIN_RING_BYTES = 4096;

  private final Dependencies broker;
  private final DataAgent dataAgent;
  private final PinnedBudget budget;
  private final int maxRingBytes;
  private final int maxRings;
  private final Assemblies assemblies;
  private final RingDuty duty;
  private final Map<KafkaPrincipal, Integer> ringCounts = new HashMap<>();
  private final Map<KafkaPrincipal, Long> pinnedByRings = new HashMap<>();

  RingGrants(Dependencies broker, PinnedBudget budget) {
    this.broker = broker;
    this.budget = budget;
    dataAgent = broker.partitions().agents().getFirst();
    maxRingBytes = Integer.highestOneBit(broker.settings().get(RING_BYTES));
    maxRings = broker.settings().get(MAX_RINGS_PER_PRINCIPAL);
    assemblies = new Assemblies(NetworkSettings.queuedMaxBytes(broker.settings()));
    duty = new RingDuty(maxRingBytes, assemblies);
    dataAgent.add(duty);
  }

  Granted open(Session session, OpenRing request) {
    if (!mayWrite(session.connection())) {
      throw new TopicAuthorizationException("A ring needs Write on some topic");
    }
    Tenant tenant = session.tenant();
    if (ringCounts.getOrDefault(tenant.principal(), 0) >= maxRings) {
      throw Refusal.exhausted(
          "%s has reached %s=%d".formatted(tenant.principal(), MAX_RINGS_PER_PRINCIPAL, maxRings));
    }
    int wanted = Math.clamp(request.capacityBytes(), MIN_RING_BYTES, maxRingBytes);
    int capacity = tenant.pins() ? budget.share(wanted) : Integer.highestOneBit(wanted);
    if (tenant.pins()) {
      long heldBytes = pinnedByRings.getOrDefault(tenant.principal(), 0L);
      budget.requireRoomForRing(
          tenant.principal(), heldBytes, tenant.cost(RingLayout.DATA + capacity));
    }
    var memory = new Mailbox(tenant, "penstock-ring", RingLayout.DATA + capacity);
    return memory.grant(session, session.hold(new RingLease(session, memory)), RingLayout.VERSION);
  }

  /** Followers report their progress through a ring. */
  private boolean mayWrite(Connection connection) {
    return broker.authorizer().authorizeAny(connection, AclOperation.WRITE, ResourceType.TOPIC)
        || broker.authorizer().authorizeCluster(connection, AclOperation.CLUSTER_ACTION);
  }

  private final class RingLease implements Lease.WithDoorbell {
    private final KafkaPrincipal principal;
    private final Connection connection;
    private final Mailbox memory;
    private final Ring ring;
    private final RingDuty.Member member;

    /** Keeps a client that rings without end to one task in the data agent's queue. */
    private final AtomicBoolean ringing = new AtomicBoolean();

    private final Runnable answerDoorbell = this::answerDoorbell;

    RingLease(Session session, Mailbox memory) {
      this.memory = memory;
      connection = session.connection();
      principal = session.tenant().principal();
      var assembly = assemblies.open(session.connection()::close);
      ring = new Ring(memory.bytes(), new Routes(session.connection(), broker), assembly);
      member = new RingDuty.Member(ring, session.connection());
      ringCounts.merge(principal, 1, Integer::sum);
      pinnedByRings.merge(principal, pinnedBytes(), Long::sum);
    }

    @Override
    public boolean isAuthorized() {
      return mayWrite(connection);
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
    public void onDoorbell() {
      if (!ringing.getAndSet(true)) {
        dataAgent.execute(answerDoorbell);
      }
    }

    @Override
    public void close() {
      CompletableFuture.runAsync(() -> duty.close(member), dataAgent).join();
      pinnedByRings.computeIfPresent(
          principal, (_, bytes) -> bytes == pinnedBytes() ? null : bytes - pinnedBytes());
      memory.close();
      ringCounts.computeIfPresent(principal, (_, count) -> count == 1 ? null : count - 1);
    }

    private void answerDoorbell() {
      ringing.set(false);
      duty.onDoorbell(member, dataAgent.nowNs());
    }
  }
}
