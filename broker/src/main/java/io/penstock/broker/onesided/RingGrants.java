package io.penstock.broker.onesided;

import static io.penstock.broker.onesided.OneSidedSettings.MAX_RINGS_PER_PRINCIPAL;
import static io.penstock.broker.onesided.OneSidedSettings.RING_BYTES;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.network.Connection;
import io.penstock.broker.network.ErrorCounts;
import io.penstock.broker.network.NetworkSettings;
import io.penstock.broker.onesided.OneSidedService.Dependencies;
import io.penstock.broker.partition.DataAgent;
import io.penstock.broker.partition.Pipeline;
import io.penstock.broker.quota.Quota;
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
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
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

  private static final String NAME = "penstock-ring";

  /** Safe, since on rdma an intake learns of bytes from a completion. */
  private static final Ordering ORDERING = Ordering.RELAXED;

  /** A session's way to one agent. */
  private record Writer(long connectionId, int agent) {}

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
  private final RingLoans loans;
  private final Executor registrars;
  private final ErrorCounts errors;

  /** Those whose loans are being registered. */
  private final Set<Writer> awaitingLoans = new HashSet<>();

  private int nextAgent;

  RingGrants(Dependencies broker, PinnedBudget budget, Executor registrars, ErrorCounts errors) {
    this.errors = errors;
    this.registrars = registrars;
    loans = new RingLoans(budget);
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

  /** Completes on the session agent, which serves others while the ring is registered. */
  CompletableFuture<ControlReply> lend(Session session, BorrowRing request) {
    DataAgent agent = agent(request.agent());
    var writer = new Writer(session.connection().id(), request.agent());
    if (!hasOnlyItsOwnRing(session, agent) || awaitingLoans.contains(writer)) {
      throw new InvalidRequestException("One ring is lent, beside the session's own on its agent");
    }
    requireWrite(session);
    Tenant tenant = session.tenant();
    int wanted = capacity(tenant, request.capacityBytes());
    // On shm no budget would bound them, and a writer's own ring is already as large as any.
    RingLoans.Loan loan =
        tenant.pins() && wanted >= RingLoans.MIN_BYTES
            ? loans.lend(tenant.principal(), writer, wanted, System.nanoTime())
            : null;
    if (loan == null) {
      return completedFuture(new Done());
    }
    awaitingLoans.add(writer);
    int lengthBytes = RingLayout.DATA + loan.capacityBytes();
    return completedFuture(loan)
        .thenCompose(_ -> Mailbox.open(tenant, NAME, lengthBytes, ORDERING, registrars))
        .thenApply(memory -> newLentRing(session, agent, memory, loan))
        .whenComplete(
            (_, failure) -> {
              awaitingLoans.remove(writer);
              if (failure != null) {
                loan.end();
              }
            })
        .thenApply(RingLease::grant);
  }

  void tick(long nowNs) {
    loans.tick(nowNs);
  }

  private LentRing newLentRing(
      Session session, DataAgent agent, Mailbox memory, RingLoans.Loan loan) {
    // A session that has ended holds nothing.
    if (!hasOnlyItsOwnRing(session, agent)) {
      memory.close();
      throw new InvalidRequestException("The session's rings changed while one was being lent");
    }
    return new LentRing(session, agent, memory, loan);
  }

  private static boolean hasOnlyItsOwnRing(Session session, DataAgent agent) {
    List<RingLease> held = ringsOf(session).stream().filter(r -> r.agent.equals(agent)).toList();
    return held.size() == 1 && held.getFirst() instanceof OwnRing;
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
    var memory = new Mailbox(tenant, NAME, RingLayout.DATA + capacity, ORDERING);
    return new OwnRing(session, agent, memory, !further).grant();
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

    /** Whether it counts against the principal's limit. One of a session's rings always does. */
    private boolean counted;

    /** Takes charge of {@code memory}, even if it fails. */
    RingLease(Session session, DataAgent agent, Mailbox memory, boolean counted) {
      this.session = session;
      this.agent = agent;
      this.memory = memory;
      this.counted = counted;
      principal = session.tenant().principal();
      Connection connection = session.connection();
      MirrorSource source = MirrorSource.SHARED;
      try {
        Ring.Home home = homes.computeIfAbsent(agent, RingGrants.this::newHome);
        var pipeline =
            new Pipeline(connection, broker.metadata(), broker.partitions(), broker.authorizer());
        ByteBuffer feedback = memory.bytes().slice(RingLayout.FEEDBACK, RingLayout.FEEDBACK_BYTES);
        source = session.endpoint().openMirror(feedback);
        Function<Runnable, Intake> intakes =
            onPublish -> memory.openIntake(session, agent.poller(), onPublish);
        ring =
            new Ring(
                home,
                connection,
                pipeline,
                session.newAllowance(Quota.PRODUCE),
                memory.bytes(),
                new RingFeedback(memory.bytes(), source, errors),
                intakes);
      } catch (RuntimeException | OutOfMemoryError e) {
        source.close();
        memory.close();
        throw e;
      }
      mirror = source;
      ringCounts.merge(principal, counted ? 1 : 0, Integer::sum);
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
      if (counted) {
        handOnCount();
      }
    }

    private void handOnCount() {
      for (RingLease heir : ringsOf(session)) {
        if (!heir.counted) {
          heir.counted = true;
          return;
        }
      }
      ringCounts.computeIfPresent(principal, (_, count) -> count == 1 ? null : count - 1);
    }
  }

  /** A ring that its writer keeps. */
  private final class OwnRing extends RingLease {
    OwnRing(Session session, DataAgent agent, Mailbox memory, boolean counted) {
      super(session, agent, memory, counted);
      pinnedByRings.merge(principal, pinnedBytes(), Long::sum);
    }

    @Override
    public void close() {
      pinnedByRings.computeIfPresent(
          principal, (_, bytes) -> bytes == pinnedBytes() ? null : bytes - pinnedBytes());
      super.close();
    }
  }

  private final class LentRing extends RingLease {
    private final RingLoans.Loan loan;

    LentRing(Session session, DataAgent agent, Mailbox memory, RingLoans.Loan loan) {
      super(session, agent, memory, false);
      this.loan = loan;
      loan.onRecall(ring::recall);
    }

    @Override
    public boolean isRecalled() {
      return ring.isDueBack();
    }

    @Override
    public void close() {
      super.close();
      loan.end();
    }
  }
}
