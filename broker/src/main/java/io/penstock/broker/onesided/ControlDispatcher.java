package io.penstock.broker.onesided;

import static io.penstock.broker.onesided.OneSidedSettings.HEARTBEAT_TIMEOUT_MS;
import static io.penstock.broker.onesided.OneSidedSettings.WINDOW_BYTES;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.broker.config.ContainerMemory;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.OpenConnection;
import io.penstock.broker.onesided.OneSidedService.Dependencies;
import io.penstock.broker.security.Authorizer;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlReply.Connected;
import io.penstock.protocol.control.ControlReply.Done;
import io.penstock.protocol.control.ControlReply.Holder;
import io.penstock.protocol.control.ControlRequest;
import io.penstock.protocol.control.ControlRequest.Await;
import io.penstock.protocol.control.ControlRequest.AwaitPages;
import io.penstock.protocol.control.ControlRequest.BorrowRing;
import io.penstock.protocol.control.ControlRequest.Connect;
import io.penstock.protocol.control.ControlRequest.ConnectMirror;
import io.penstock.protocol.control.ControlRequest.Describe;
import io.penstock.protocol.control.ControlRequest.GrantPager;
import io.penstock.protocol.control.ControlRequest.GrantSummary;
import io.penstock.protocol.control.ControlRequest.GrantTable;
import io.penstock.protocol.control.ControlRequest.GrantWindow;
import io.penstock.protocol.control.ControlRequest.Heartbeat;
import io.penstock.protocol.control.ControlRequest.Inspect;
import io.penstock.protocol.control.ControlRequest.ListAborts;
import io.penstock.protocol.control.ControlRequest.ListHolders;
import io.penstock.protocol.control.ControlRequest.Locate;
import io.penstock.protocol.control.ControlRequest.OpenAgentRing;
import io.penstock.protocol.control.ControlRequest.OpenDesk;
import io.penstock.protocol.control.ControlRequest.OpenFeed;
import io.penstock.protocol.control.ControlRequest.OpenRing;
import io.penstock.protocol.control.ControlRequest.OpenSlots;
import io.penstock.protocol.control.ControlRequest.ReportReads;
import io.penstock.protocol.control.ControlRequest.Survey;
import io.penstock.protocol.control.Opaque;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.LockedMemory;
import io.penstock.rdma.MirrorSource;
import io.penstock.rdma.Poller;
import io.penstock.rdma.RdmaPorts;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.InvalidRequestException;

/** Takes each control request to the thread and the class that serve it, and keeps their timers. */
final class ControlDispatcher {
  private static final long MAX_TICK_MS = 250;

  /** Commits within this time are folded into one write to the offsets topic. */
  private static final long SWEEP_INTERVAL_NS = MILLISECONDS.toNanos(5);

  private final SessionAgent agent;
  private final SessionWorkers workers = new SessionWorkers();
  private final Authorizer authorizer;
  private final Supplier<List<OpenConnection>> connections;
  private final PinnedBudget budget;
  private final WindowCache windows;
  private final Hosts hosts;
  private final Sessions sessions;
  private final LoginEnds logins;
  private final ReadGrants reads;
  private final ReadReports readReports;
  private final RingGrants rings;
  private final SlotGrants slots;
  private final DeskGrants desks;
  private final Revocations revocations;
  private final int heartbeatTimeoutMs;
  private final long tickMs;
  private long nextTickNs = System.nanoTime();
  private long nextSweepNs = nextTickNs;

  private ControlDispatcher(Dependencies broker, Poller poller, Setbacks setbacks) {
    agent = new SessionAgent(poller);
    authorizer = broker.authorizer();
    connections = broker.connections();
    heartbeatTimeoutMs = broker.settings().get(HEARTBEAT_TIMEOUT_MS);
    tickMs = Math.min(MAX_TICK_MS, heartbeatTimeoutMs / 4);

    budget =
        new PinnedBudget(broker.settings(), LockedMemory.current(), ContainerMemory.limitBytes());
    var tables = new StatusTables();
    windows = new WindowCache(budget, broker.settings().get(WINDOW_BYTES), workers.registrars());
    hosts = new Hosts(broker.settings(), authorizer, poller, budget);
    sessions =
        new Sessions(
            hosts,
            budget,
            windows,
            setbacks,
            authorizer.hasAcls(),
            broker.quotas(),
            agent,
            workers.resolvers());
    logins = new LoginEnds(sessions);
    var parts = new SegmentParts(windows, workers.registrars());
    reads =
        new ReadGrants(broker.metadata(), broker.partitions(), authorizer, tables, parts, logins);
    readReports = new ReadReports(broker.partitions(), authorizer);
    rings = new RingGrants(broker, budget, workers.registrars(), setbacks.errors());
    slots = new SlotGrants(broker.metadata(), broker.commits(), authorizer, agent);
    desks = new DeskGrants(broker);

    broker.partitions().addListener(tables);
    revocations = new Revocations(agent, sessions, broker.partitions());
  }

  static ControlDispatcher start(Dependencies broker, Poller poller, Setbacks setbacks) {
    var dispatcher = new ControlDispatcher(broker, poller, setbacks);
    dispatcher.agent.start(dispatcher::runTimers, dispatcher.sessions::close);
    // Only now: it hears of the stored ACLs at once, and waits for the agent.
    broker.metadata().addListener(dispatcher.revocations);
    return dispatcher;
  }

  /** Called on the connection's network thread. */
  CompletableFuture<ControlReply> dispatch(
      Connection connection, String clientId, ControlRequest request) {
    return switch (request) {
      case Connect connect -> connect(connection, clientId, connect);
      case Describe describe -> onAgent(() -> describe(connection, describe));
      case ListHolders _ -> onAgent(() -> listHolders(connection));
      case Inspect _ -> onAgent(() -> inspect(connection));
      case Survey _ -> onAgent(() -> survey(connection));
      case Await await -> heardFrom(connection).await(await.seen(), /* paged= */ false);
      case AwaitPages await -> heardFrom(connection).await(await.seen(), /* paged= */ true);
      case GrantPager _ -> inSession(connection, Session::grantPager);
      case Heartbeat beat when beat.releases().isEmpty() -> {
        heardFrom(connection);
        yield completedFuture(new Done());
      }
      case Heartbeat beat -> inSession(connection, session -> release(session, beat));
      case ReportReads report -> {
        Optional.ofNullable(sessions.find(connection)).ifPresent(Session::onRequest);
        yield completedFuture(readReports.add(connection, report));
      }
      case OpenFeed open -> inSession(connection, session -> reads.openFeed(session, open));
      case GrantTable grant -> inSession(connection, session -> reads.grantTable(session, grant));
      case GrantSummary _ -> inSession(connection, reads::grantSummary);
      case Locate locate -> beginInSession(connection, session -> reads.locate(session, locate));
      case GrantWindow grant ->
          beginInSession(connection, session -> reads.grantWindow(session, grant));
      case ListAborts list -> inSession(connection, session -> reads.listAborts(session, list));
      case OpenRing open -> inSession(connection, session -> rings.open(session, open));
      case OpenAgentRing open -> inSession(connection, session -> rings.open(session, open));
      case BorrowRing borrow -> beginInSession(connection, session -> rings.lend(session, borrow));
      case ConnectMirror connect ->
          inSession(connection, session -> connectMirror(session, connect));
      case OpenDesk open -> inSession(connection, session -> desks.open(session, open));
      case OpenSlots open -> beginInSession(connection, session -> slots.open(session, open));
    };
  }

  /** Any thread. */
  long sessionCount(Fabric transport) {
    return sessions.all().stream().filter(s -> s.tenant().host().transport() == transport).count();
  }

  /** Any thread. */
  List<Holder> holders() {
    return sessions.holders();
  }

  void close() {
    agent.stop();
    workers.close();
  }

  private CompletableFuture<ControlReply> connect(
      Connection connection, String clientId, Connect connect) {
    boolean rdma = connect.transport().equals("rdma");
    if (rdma && RdmaPorts.isEnquiry(connect.offer().bytes())) {
      return completedFuture(connection)
          .thenApplyAsync(hosts::advertise, workers.resolvers())
          .thenApply(ports -> new ControlReply.Ports(new Opaque(ports)));
    }
    return completedFuture(connect)
        .thenApplyAsync(_ -> hosts.choose(connection, connect), rdma ? workers.resolvers() : agent)
        .thenComposeAsync(
            where -> sessions.begin(connection, clientId, where, connect).thenApply(this::welcome),
            agent);
  }

  private ControlReply welcome(Session session) {
    session.connection().onClose(() -> onDisconnect(session));
    return new Connected(new Opaque(session.endpoint().answer()), heartbeatTimeoutMs);
  }

  private void onDisconnect(Session session) {
    session.stopWaiting();
    try {
      agent.execute(() -> sessions.end(session.connection(), null));
    } catch (RejectedExecutionException _) {
      // The agent ends every session as it stops.
    }
  }

  private ControlReply describe(Connection connection, Describe request) {
    requireDescribe(connection);
    return Reports.of(sessions, connections.get(), request.audit());
  }

  private ControlReply listHolders(Connection connection) {
    requireDescribe(connection);
    return new ControlReply.Holders(holders());
  }

  private ControlReply inspect(Connection connection) {
    requireDescribe(connection);
    return Reports.facts(budget, sessions.find(connection));
  }

  private ControlReply survey(Connection connection) {
    requireDescribe(connection);
    return Reports.survey(sessions, connections.get(), budget);
  }

  private void requireDescribe(Connection connection) {
    if (!authorizer.authorizeCluster(connection, AclOperation.DESCRIBE)) {
      throw new ClusterAuthorizationException(
          "Looking into a broker needs Describe on the cluster");
    }
  }

  private static ControlReply release(Session session, Heartbeat heartbeat) {
    session.release(heartbeat.releases());
    return new Done();
  }

  private static ControlReply connectMirror(Session session, ConnectMirror request) {
    MirrorSource mirror = session.lease(request.lease(), Lease.class).mirror();
    if (mirror == null) {
      throw new InvalidRequestException("Lease " + request.lease() + " has nothing to mirror");
    }
    mirror.connect(request.address().bytes());
    return new Done();
  }

  private Session heardFrom(Connection connection) {
    Session session = sessions.of(connection);
    session.onRequest();
    return session;
  }

  private <T> CompletableFuture<T> inSession(Connection connection, Function<Session, T> work) {
    heardFrom(connection);
    // Looked up again, since the session may end before its turn comes.
    return onAgent(() -> work.apply(sessions.of(connection)));
  }

  /** For work that the agent begins, and does not wait for. */
  private CompletableFuture<ControlReply> beginInSession(
      Connection connection, Function<Session, CompletableFuture<? extends ControlReply>> work) {
    heardFrom(connection);
    return completedFuture(connection)
        .thenComposeAsync(
            _ -> work.apply(sessions.of(connection)).thenApply(reply -> reply), agent);
  }

  private <T> CompletableFuture<T> onAgent(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, agent);
  }

  private long runTimers(long nowNs) {
    if (nowNs - nextTickNs >= 0) {
      nextTickNs = nowNs + MILLISECONDS.toNanos(tickMs);
      sessions.tick((int) (heartbeatTimeoutMs / tickMs));
      windows.tick();
      rings.tick(nowNs);
      slots.sweepAll();
    }
    if (slots.hasBusySlots() && nowNs - nextSweepNs >= 0) {
      nextSweepNs = nowNs + SWEEP_INTERVAL_NS;
      slots.sweepBusy();
    }
    long sleepNs = Math.min(nextTickNs - nowNs, logins.check(nowNs, nextTickNs));
    return slots.hasBusySlots() ? Math.min(sleepNs, nextSweepNs - nowNs) : sleepNs;
  }
}
