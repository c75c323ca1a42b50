package io.penstock.broker.onesided;

import io.penstock.rdma.Domain;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.Host;
import io.penstock.rdma.Ordering;
import io.penstock.rdma.Region;
import io.penstock.rdma.SharedMemory;
import java.net.InetAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.jspecify.annotations.Nullable;

/**
 * The sessions that the ACLs cannot tell apart, on one transport. Keys can be guessed, so it is the
 * tenant's protection domain that keeps others out of what it was granted.
 */
final class Tenant {
  private static final int PAGE_BYTES = 4096;

  /**
   * Names a tenant.
   *
   * @param clientAddress what host rules match; null without ACLs, when all hosts share windows
   */
  record Key(Host host, KafkaPrincipal principal, @Nullable InetAddress clientAddress) {}

  private final Key key;
  private final Domain domain;
  private final PinnedBudget budget;

  /** Those that have begun and not ended, and those that are connecting. */
  private int sessions;

  Tenant(Key key, PinnedBudget budget) {
    this.key = key;
    this.domain = key.host().newDomain();
    this.budget = budget;
  }

  Key key() {
    return key;
  }

  Host host() {
    return key.host();
  }

  KafkaPrincipal principal() {
    return key.principal();
  }

  Domain domain() {
    return domain;
  }

  void join() {
    sessions++;
  }

  /** Returns whether that was the last session. */
  boolean leave() {
    return --sessions == 0;
  }

  /** Whether exposing memory pins it. */
  boolean pins() {
    return host().transport() == Fabric.RDMA;
  }

  /**
   * Makes room in the budget, which may unpin idle windows, and only then exposes memory. Undo it
   * with {@link #withdraw}.
   */
  Region expose(SharedMemory memory) {
    return expose(memory, Ordering.STRICT);
  }

  Region expose(SharedMemory memory, Ordering ordering) {
    long lengthBytes = memory.buffer().capacity();
    budget.take(principal(), cost(lengthBytes));
    try {
      return domain.expose(memory, ordering);
    } catch (RuntimeException e) {
      budget.give(principal(), cost(lengthBytes));
      throw e;
    }
  }

  /** The same, with the registration left to {@code executor}. Completes on the session agent. */
  CompletableFuture<Region> expose(SharedMemory memory, Ordering ordering, Executor executor) {
    long costBytes = cost(memory.buffer().capacity());
    budget.take(principal(), costBytes);
    return CompletableFuture.completedFuture(memory)
        .thenCompose(_ -> domain.expose(memory, ordering, executor))
        .whenComplete((_, failure) -> budget.give(principal(), failure == null ? 0 : costBytes));
  }

  void withdraw(Region region) {
    region.close();
    budget.give(principal(), cost(region.length()));
  }

  /** What a region of this length takes from the budget. */
  long cost(long lengthBytes) {
    return pins() ? Math.ceilDiv(lengthBytes, PAGE_BYTES) * PAGE_BYTES : 0;
  }
}
