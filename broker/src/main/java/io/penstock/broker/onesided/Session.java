package io.penstock.broker.onesided;

import io.penstock.broker.network.Connection;
import io.penstock.broker.quota.Allowance;
import io.penstock.broker.quota.ClientQuotas;
import io.penstock.broker.quota.Quota;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlRequest.Seen;
import io.penstock.protocol.control.Opaque;
import io.penstock.rdma.HostEndpoint;
import io.penstock.rdma.Pager;
import io.penstock.rdma.Region;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/** One client's endpoint, and every lease that it holds. {@link Sessions} begins and ends it. */
final class Session {
  private static final int MAX_LEASES = 100_000;

  private final Connection connection;
  private final String clientId;
  private final Tenant tenant;
  private final HostEndpoint endpoint;
  private final long endpointBytes;
  private final long startNs = System.nanoTime();

  /** Changed by the session agent alone; the network thread reads it to {@link #await}. */
  private final Map<Integer, Lease> leases = new ConcurrentHashMap<>();

  private final Watchlist watchlist = new Watchlist(leases, System::nanoTime);
  private final List<Lease.WithDoorbell> doorbells = new ArrayList<>();
  private final ClientQuotas quotas;
  private final MeteredReads meteredReads;
  private volatile Pager.@Nullable Line pager;
  private boolean hasDesk;
  private int lastLease;
  private volatile boolean heard = true;
  private int silentTicks;
  private int recalledTicks;

  Session(
      Connection connection,
      String clientId,
      Tenant tenant,
      HostEndpoint endpoint,
      ClientQuotas quotas,
      Executor agent) {
    this.connection = connection;
    this.clientId = clientId;
    this.tenant = tenant;
    this.endpoint = endpoint;
    this.quotas = quotas;
    endpointBytes = endpoint.pinnedBytes();
    meteredReads = new MeteredReads(connection, newAllowance(Quota.CONSUME), agent);
  }

  Connection connection() {
    return connection;
  }

  Tenant tenant() {
    return tenant;
  }

  HostEndpoint endpoint() {
    return endpoint;
  }

  /** What the endpoint took from the pinned budget. */
  long endpointBytes() {
    return endpointBytes;
  }

  Allowance newAllowance(Quota quota) {
    return quotas.allowance(quota, connection.principal().getName(), clientId);
  }

  MeteredReads meteredReads() {
    return meteredReads;
  }

  /** Whether a quota counts what the client reads. A worker's counts what it is dealt instead. */
  boolean metersReads() {
    return !hasDesk && meteredReads.isLimited();
  }

  void onDeskOpened() {
    hasDesk = true;
  }

  Collection<Lease> leases() {
    return leases.values();
  }

  /** Takes charge of a lease, closing it if it is one too many, and returns its number. */
  int hold(Lease lease) {
    if (leases.size() >= MAX_LEASES) {
      lease.close();
      throw TransportRefusal.exhausted("a connection may hold at most " + MAX_LEASES + " leases");
    }
    do {
      lastLease = lastLease % Integer.MAX_VALUE + 1;
    } while (leases.putIfAbsent(lastLease, lease) != null);
    if (lease instanceof Lease.WithDoorbell doorbell) {
      doorbells.add(doorbell);
    }
    return lastLease;
  }

  /** Grants the region of a lease that is held, and releases the lease if that fails. */
  Opaque grant(int lease, Region region) {
    try {
      return new Opaque(endpoint.grant(region));
    } catch (RuntimeException e) {
      release(List.of(lease));
      throw e;
    }
  }

  <L extends Lease> L lease(int number, Class<L> type) {
    Lease lease = leases.get(number);
    if (!type.isInstance(lease)) {
      throw new InvalidRequestException("The session holds no such lease: " + number);
    }
    return type.cast(lease);
  }

  void release(Collection<Integer> numbers) {
    for (Integer number : numbers) {
      Lease lease = leases.remove(number);
      if (lease instanceof Lease.WithDoorbell doorbell) {
        doorbells.remove(doorbell);
      }
      if (lease != null) {
        watchlist.forget(number, lease);
        lease.close();
      }
    }
  }

  void releaseAll() {
    meteredReads.close();
    release(List.copyOf(leases.keySet()));
  }

  void onDoorbell() {
    doorbells.forEach(Lease.WithDoorbell::onDoorbell);
  }

  /** Any request shows that the client lives. Network thread. */
  void onRequest() {
    heard = true;
  }

  /**
   * For how many ticks in a row the client has been silent. Ticks rather than time, so that a
   * broker which was itself frozen does not blame its clients.
   */
  int tickSilence() {
    silentTicks = heard ? 0 : silentTicks + 1;
    if (silentTicks == 0) {
      heard = false;
    }
    return silentTicks;
  }

  /** For how many ticks in a row the client has held something that was recalled. */
  int tickRecall() {
    recalledTicks = leases().stream().anyMatch(Lease::isRecalled) ? recalledTicks + 1 : 0;
    return recalledTicks;
  }

  /** The session's one pager, which is no lease: it ends with the endpoint. */
  ControlReply.Granted grantPager() {
    Pager.Line opened =
        endpoint
            .openPager()
            .orElseThrow(() -> new InvalidRequestException("A session has one pager, on shm"));
    pager = opened;
    return new ControlReply.Granted(0, 0, 0, new Opaque(opened.grant()));
  }

  /**
   * Completes when a watched lease moves on and is not paged for, or the next wait begins. Network
   * thread.
   */
  CompletableFuture<ControlReply> await(List<Seen> seen, boolean paged) {
    // A data agent does the waking, and has better things to do than what follows.
    return watchlist
        .await(seen, paged ? pager : null)
        .thenApplyAsync(ControlReply.Moved::new, connection.eventLoop());
  }

  /** Drops the wait in progress. Network thread. */
  void stopWaiting() {
    watchlist.stopWaiting();
  }

  /** Any thread. */
  Holding holding(boolean connected) {
    return new Holding(
        describe(),
        leases().stream().flatMap(lease -> lease.segment().stream()).distinct().toList(),
        connected);
  }

  ControlReply.Client describe() {
    return new ControlReply.Client(
        tenant.host().transport().name().toLowerCase(Locale.ROOT),
        tenant.principal().toString(),
        clientId,
        connection.remoteAddress().getHostString() + ":" + connection.remoteAddress().getPort(),
        endpoint.queuePairNumber().orElse(-1),
        endpointBytes + leases().stream().mapToLong(Lease::pinnedBytes).sum(),
        TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNs));
  }
}
