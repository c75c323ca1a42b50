package io.penstock.broker.onesided;

import static io.penstock.broker.onesided.OneSidedSettings.MAX_RINGS_PER_PRINCIPAL;
import static io.penstock.broker.onesided.OneSidedSettings.RING_BYTES;

import io.penstock.broker.network.Connection;
import io.penstock.broker.network.NetworkSettings;
import io.penstock.broker.onesided.OneSidedService.Dependencies;
import io.penstock.broker.partition.DataAgent;
import io.penstock.broker.partition.Pipeline;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlReply.Done;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.BorrowRing;
import io.penstock.protocol.control.ControlRequest.OpenAgentRing;
import io.penstock.protocol.control.ControlRequest.OpenRing;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.Intake;
import io.penstock.rdma.MirrorSource;
import io.penstock.rdma.Ordering;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.KafkaPrincipal;

/**
 * Grants rings. A ring gives no right of itself: each batch in it is admitted as a socket's is.
 *
 * <p>A writer with one ring asks for a further one for each other agent that it writes to. It can
 * do without those, so they give way to the first rings of other writers. On rdma those rings are
 * small, and a busy writer borrows large ones: see {@link RingLoans}.
 */
final class RingGrants {
  private static final int MIN_RING_BYTES = 4096;
  private static final int SHM_RING_BYTES = 1 << 20;

  /** It must also hold what is on the wire, and what is consumed while its writer is woken. */
  private static final int RDMA_RING_BYTES = 4 << 20;

  /** Further rings stop at about an eighth of the pinned budget, where first ones stop at half. */
  private static final int FURTHER_RING_WEIGHT = 7;

  private final Dependencies broker;
  private final List<DataAgent> agents;
  private final PinnedBudget budget;
  private final int shmRingBytes;
  private final int rdmaRingBytes;
  private final int maxRings;
  private final BatchBuffers buffers;
  private final Map<DataAgent, Ring.Home> homes = new HashMap<>();
  private final Map<KafkaPrincipal, Integer> ringCounts = new HashMap<>();
  private final Map<KafkaPrincipal, Long> pinnedByRings = new HashMap<>();
  private final Map<KafkaPrincipal, RingLoans> loans = new HashMap<>();
  private int nextAgent;

  RingGrants(Dependencies broker, PinnedBudget budget) {
    this.broker = broker;
    this.budget = budget;
    agents = broker.partitions().agents();
    Optional<Integer> ringBytes = broker.settings().get(RING_BYTES).map(Integer::highestOneBit);
    shmRingBytes = ringBytes.orElse(SHM_RING_BYTES);
    rdmaRingBytes = Math.min(ringBytes.orElse(RDMA_RING_BYTES), Intake.MAX_RDMA_CAPACITY_BYTES);
    maxRings = broker.settings().get(MAX_RINGS_PER_PRINCIPAL);
    buffers = new BatchBuffers(NetworkSettings.queuedMaxBytes(broker.settings()));
    agents.getFirst().onTick(buffers::evictStalled);
  }

  Granted open(Session session, OpenRing request) {
    nextAgent = (nextAgent + 1) % agents.size();
    return open(session, request.capacityBytes(), agents.get(nextAgent), false);
  }

  Granted open(Session session, OpenAgentRing request) {
    DataAgent agent = agent(request.agent());
    List<RingLease> held = ringsOf(session);
    boolean further = !held.isEmpty() && held.stream().noneMatch(ring -> ring.agent.equals(agent));
    return open(session, request.capacityBytes(), agent, further);
  }

  ControlReply lend(Session session, BorrowRing request) {
    DataAgent agent = agent(request.agent());
    if (ringsOf(session).stream().filter(ring -> ring.agent.equals(agent)).count() != 1) {
      throw new InvalidRequestException("A ring is lent only beside one other on its agent");
    }
    requireWrite(session);
    int wanted = capacity(session.tenant(), request.capacityBytes());
    if (wanted < RingLoans.MIN_BYTES) {
      return new Done();
    }
    KafkaPrincipal principal = session.tenant().principal();
    RingLoans lent = loans.getOrDefault(principal, new RingLoans());
    var writer = List.of(session.connection().id(), request.agent());
    int capacity = lent.offer(writer, wanted, budget.spareBytes(principal), System.nanoTime());
    if (capacity == 0) {
      return new Done();
    }
    var lease = new LentRing(session, agent, capacity, wanted, lent);
    loans.put(principal, lent);
    return lease.grant();
  }

  private Granted open(Session session, int wantedBytes, DataAgent agent, boolean further) {
    requireWrite(session);
    Tenant tenant = session.tenant();
    if (!further && ringCounts.getOrDefault(tenant.principal(), 0) >= maxRings) {
      throw TransportRefusal.exhausted(
          "%s has reached %s=%d".formatted(tenant.principal(), MAX_RINGS_PER_PRINCIPAL, maxRings));
    }
    int capacity = capacity(tenant, wantedBytes);
    if (tenant.pins()) {
      long heldBytes = pinnedByRings.getOrDefault(tenant.principal(), 0L);
      long ringBytes = tenant.cost(RingLayout.DATA + capacity);
      budget.requireRoomForRing(
          tenant.principal(), further ? FURTHER_RING_WEIGHT * heldBytes : heldBytes, ringBytes);
    }
    return new OwnRing(session, agent, capacity, !further).grant();
  }

  private DataAgent agent(int index) {
    if (index < 0 || index >= agents.size()) {
      throw new InvalidRequestException("The broker has no data agent " + index);
    }
    return agents.get(index);
  }

  private int capacity(Tenant tenant, int wantedBytes) {
    return tenant.pins()
        ? budget.share(Math.clamp(wantedBytes, MIN_RING_BYTES, rdmaRingBytes))
        : Integer.highestOneBit(Math.clamp(wantedBytes, MIN_RING_BYTES, shmRingBytes));
  }

  private void requireWrite(Session session) {
    if (!mayWrite(session.connection())) {
      throw new TopicAuthorizationException("A ring needs Write on some topic");
    }
  }

  private Ring.Home newHome(DataAgent agent) {
    ByteBuffer scratch = ByteBuffer.allocateDirect(Math.max(shmRingBytes, rdmaRingBytes));
    return new Ring.Home(agent, agents.size(), scratch, buffers);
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

  private abstract class RingLease implements Lease {
    final Session session;
    final KafkaPrincipal principal;
    final DataAgent agent;
    final Ring ring;
    private final Mailbox memory;
    private final MirrorSource mirror;

    RingLease(Session session, DataAgent agent, int capacityBytes) {
      this.session = session;
      this.agent = agent;
      principal = session.tenant().principal();
      Ring.Home home = homes.computeIfAbsent(agent, RingGrants.this::newHome);
      Connection connection = session.connection();
      var pipeline =
          new Pipeline(connection, broker.metadata(), broker.partitions(), broker.authorizer());
      // Relaxed, since on rdma an intake learns of bytes from a completion.
      int lengthBytes = RingLayout.DATA + capacityBytes;
      memory = new Mailbox(session.tenant(), "penstock-ring", lengthBytes, Ordering.RELAXED);
      MirrorSource source = MirrorSource.SHARED;
      try {
        ByteBuffer feedback = memory.bytes().slice(RingLayout.FEEDBACK, RingLayout.FEEDBACK_BYTES);
        source = session.endpoint().openMirror(feedback);
        Function<Runnable, Intake> intakes =
            onPublish -> memory.openIntake(session, agent.poller(), onPublish);
        ring = new Ring(home, connection, pipeline, memory.bytes(), source, intakes);
      } catch (RuntimeException e) {
        source.close();
        memory.close();
        throw e;
      }
      mirror = source;
    }

    Granted grant() {
      return memory.grant(session, session.hold(this), RingLayout.VERSION, ring.intake());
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
    public MirrorSource mirror() {
      return mirror;
    }

    @Override
    public void close() {
      ring.intake().close();
      CompletableFuture.runAsync(ring::close, agent).join();
      mirror.close();
      memory.close();
    }
  }

  /** A ring that its writer keeps. */
  private final class OwnRing extends RingLease {
    /** Whether it counts against the principal's limit on rings. */
    private boolean counted;

    OwnRing(Session session, DataAgent agent, int capacityBytes, boolean counted) {
      super(session, agent, capacityBytes);
      this.counted = counted;
      ringCounts.merge(principal, counted ? 1 : 0, Integer::sum);
      pinnedByRings.merge(principal, pinnedBytes(), Long::sum);
    }

    @Override
    public void close() {
      pinnedByRings.computeIfPresent(
          principal, (_, bytes) -> bytes == pinnedBytes() ? null : bytes - pinnedBytes());
      super.close();
      if (counted) {
        handOnCount();
      }
    }

    private void handOnCount() {
      for (RingLease other : ringsOf(session)) {
        if (other instanceof OwnRing heir && !heir.counted) {
          heir.counted = true;
          return;
        }
      }
      ringCounts.computeIfPresent(principal, (_, count) -> count == 1 ? null : count - 1);
    }
  }

  private final class LentRing extends RingLease {
    private final RingLoans lent;
    private final RingLoans.Loan loan;

    LentRing(Session session, DataAgent agent, int capacityBytes, int wantedBytes, RingLoans lent) {
      super(session, agent, capacityBytes);
      this.lent = lent;
      loan = new RingLoans.Loan(capacityBytes, wantedBytes, ring::recall);
      lent.add(loan);
    }

    @Override
    public void close() {
      super.close();
      lent.remove(loan, budget.spareBytes(principal), System.nanoTime());
      if (lent.isEmpty()) {
        loans.remove(principal);
      }
    }
  }
}
