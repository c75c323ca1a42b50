package io.penstock.broker.onesided;

import io.penstock.rdma.Domain;
import io.penstock.rdma.Host;
import io.penstock.rdma.Region;
import io.penstock.rdma.SharedMemory;
import io.penstock.rdma.Transport;
import java.util.function.Supplier;
import org.apache.kafka.common.security.auth.KafkaPrincipal;

/**
 * One principal on one host. Keys can be guessed, so it is the tenant's protection domain that
 * keeps other principals out of what it was granted.
 */
final class Tenant {
  private static final int PAGE_BYTES = 4096;

  private final Host host;
  private final KafkaPrincipal principal;
  private final Domain domain;
  private final PinnedBudget budget;

  Tenant(Host host, KafkaPrincipal principal, PinnedBudget budget) {
    this.host = host;
    this.principal = principal;
    this.domain = host.newDomain();
    this.budget = budget;
  }

  Host host() {
    return host;
  }

  KafkaPrincipal principal() {
    return principal;
  }

  Domain domain() {
    return domain;
  }

  /** Whether exposing memory pins it. */
  boolean pins() {
    return host.transport() == Transport.RDMA;
  }

  /** Exposes memory within the budget. Undo it with {@link #withdraw}. */
  Region expose(SharedMemory memory) {
    return expose(memory.segment().byteSize(), () -> domain.expose(memory));
  }

  /** Makes room in the budget, which may unpin idle windows, and only then makes the region. */
  Region expose(long lengthBytes, Supplier<Region> region) {
    budget.take(principal, cost(lengthBytes));
    try {
      return region.get();
    } catch (RuntimeException e) {
      budget.give(principal, cost(lengthBytes));
      throw e;
    }
  }

  void withdraw(Region region) {
    region.close();
    budget.give(principal, cost(region.length()));
  }

  /** What a region of this length takes from the budget. */
  long cost(long lengthBytes) {
    return pins() ? Math.ceilDiv(lengthBytes, PAGE_BYTES) * PAGE_BYTES : 0;
  }
}
