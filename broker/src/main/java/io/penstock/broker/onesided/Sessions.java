package io.penstock.broker.onesided;

import io.penstock.broker.network.Connection;
import io.penstock.broker.quota.ClientQuotas;
import io.penstock.protocol.control.ControlReply.Holder;
import io.penstock.protocol.control.ControlRequest.Connect;
import io.penstock.rdma.Host;
import io.penstock.rdma.HostEndpoint;
import io.penstock.rdma.TransportException;
import java.net.InetAddress;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/**
 * Begins and ends sessions. However one ends (a close, a crash, silence, an error completion, a
 * half-finished set-up, a lost ACL or login, a removed device, shutdown), it ends in {@link #end},
 * on the session agent. A session is either in the map with all it holds, or gone.
 */
final class Sessions {
  private final Hosts hosts;
  private final PinnedBudget budget;
  private final WindowCache windows;
  private final Setbacks setbacks;
  private final boolean hasAcls;
  private final Executor resolvers;
  private final ClientQuotas quotas;
  private final Executor agent;
  private final Map<Tenant.Key, Tenant> tenants = new HashMap<>();

  /** The ids of the connections whose endpoints are being brought up. */
  private final Set<Long> connecting = new HashSet<>();

  /** By connection id, what ended sessions left mapped in clients that have not noticed yet. */
  private final Map<Long, Holding> leftBehind = new ConcurrentHashMap<>();

  /** By connection id. The network threads read it. */
  private final Map<Long, Session> sessions = new ConcurrentHashMap<>();

  Sessions(
      Hosts hosts,
      PinnedBudget budget,
      WindowCache windows,
      Setbacks setbacks,
      boolean hasAcls,
      ClientQuotas quotas,
      Executor agent,
      Executor resolvers) {
    this.quotas = quotas;
    this.agent = agent;
    this.resolvers = resolvers;
    this.hasAcls = hasAcls;
    this.hosts = hosts;
    this.budget = budget;
    this.windows = windows;
    this.setbacks = setbacks;
  }

  /** Any thread. */
  @Nullable Session find(Connection connection) {
    return sessions.get(connection.id());
  }

  /** Any thread. */
  Session of(Connection connection) {
    Session session = find(connection);
    if (session == null) {
      throw new InvalidRequestException("The connection has no session");
    }
    return session;
  }

  Collection<Session> all() {
    return sessions.values();
  }

  /** Any thread. */
  List<Holder> holders() {
    return Stream.concat(
            all().stream().map(session -> session.holding(true)), leftBehind.values().stream())
        .map(Holding::describe)
        .filter(holder -> holder.deletedBytes() > 0)
        .toList();
  }

  /** Completes on the session agent, which serves others while the endpoint is brought up. */
  CompletableFuture<Session> begin(
      Connection connection, String clientId, Hosts.Key where, Connect connect) {
    if (find(connection) != null || connecting.contains(connection.id())) {
      throw new InvalidRequestException("The connection already has a session");
    }
    Host host = hosts.hostFor(where);
    InetAddress address = hasAcls ? connection.remoteAddress().getAddress() : null;
    Tenant tenant =
        tenants.computeIfAbsent(
            new Tenant.Key(host, connection.principal(), address), key -> new Tenant(key, budget));
    tenant.join();
    connecting.add(connection.id());
    return CompletableFuture.completedFuture(connect.offer().bytes())
        .thenCompose(offer -> tenant.domain().accept(offer, new Events(connection), resolvers))
        .thenApply(endpoint -> admit(connection, clientId, tenant, endpoint))
        .whenComplete(
            (_, failure) -> {
              connecting.remove(connection.id());
              if (failure != null) {
                leave(tenant);
              }
            });
  }

  private Session admit(
      Connection connection, String clientId, Tenant tenant, HostEndpoint endpoint) {
    try {
      budget.take(tenant.principal(), endpoint.pinnedBytes());
    } catch (RuntimeException e) {
      endpoint.close();
      throw e;
    }
    var session = new Session(connection, clientId, tenant, endpoint, quotas, agent);
    sessions.put(connection.id(), session);
    return session;
  }

  /**
   * Releases all that a connection's session holds, if it has one, and closes the connection.
   *
   * @param reason for the log; null if there is nothing to remark on
   */
  void end(Connection connection, @Nullable String reason) {
    Session session = sessions.remove(connection.id());
    if (session == null) {
      return;
    }
    long id = connection.id();
    leftBehind.put(id, session.holding(false));
    // The endpoint goes first. After that the client can touch no region on rdma, and the last
    // sweep of its offset slots sees every atomic that will ever land.
    session.endpoint().close(() -> leftBehind.remove(id));
    budget.give(session.tenant().principal(), session.endpointBytes());
    session.releaseAll();
    leave(session.tenant());
    if (reason == null) {
      connection.closeQuietly();
    } else {
      connection.close(reason);
    }
  }

  /** Ends the sessions that have been silent, or have ignored a recall, for too many ticks. */
  void tick(int timeoutTicks) {
    for (Session session : all()) {
      if (session.tickSilence() >= timeoutTicks) {
        cutOff(session, Setback.HEARTBEAT_MISSED, "it sent no heartbeat in time");
      } else if (session.tickRecall() >= timeoutTicks) {
        cutOff(session, Setback.RECALL_IGNORED, "it kept deleted records or a recalled ring");
      }
    }
  }

  void endUnauthorized() {
    for (Session session : all()) {
      if (!session.leases().stream().allMatch(Lease::isAuthorized)) {
        cutOff(session, Setback.ACL_REMOVED, "its principal lost an ACL");
      }
    }
    // An idle window is still registered, so any session of its tenant could use its key.
    windows.dropIdle();
  }

  /** Ends the sessions whose windows would let them read past a new quota. They come back. */
  void endUnmetered() {
    for (Session session : all()) {
      if (session.leases().stream().anyMatch(l -> l.segment().isPresent() && l.isMetered())) {
        end(session.connection(), "a quota now binds its reads");
        windows.dropIdle(session.tenant());
      }
    }
  }

  void close() {
    List.copyOf(all()).forEach(s -> end(s.connection(), null));
    hosts.close();
  }

  void cutOff(Session session, Setback setback, String reason) {
    setbacks.add(setback);
    end(session.connection(), reason);
  }

  private void leave(Tenant tenant) {
    if (tenant.leave()) {
      tenants.remove(tenant.key());
      windows.dropIdle(tenant);
      tenant.domain().close();
    }
  }

  private final class Events implements HostEndpoint.Listener {
    private final Connection connection;

    Events(Connection connection) {
      this.connection = connection;
    }

    @Override
    public void onDoorbell() {
      Session session = find(connection);
      if (session != null) {
        session.onDoorbell();
      }
    }

    @Override
    public boolean admitsPeerThatCouldWrite() {
      if (hasAcls) {
        setbacks.add(Setback.NOT_OFFERED);
      }
      return !hasAcls;
    }

    @Override
    public void onFailure(TransportException cause) {
      Session session = find(connection);
      if (session != null && session.tenant().pins()) {
        cutOff(session, Setback.ENDPOINT_FAILED, "its endpoint failed: " + cause.getMessage());
      } else {
        // On shm this is merely the first news that the client has left.
        end(connection, null);
      }
    }
  }
}
