package io.penstock.broker.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.network.Request;
import io.penstock.broker.quota.Allowance;
import io.penstock.broker.quota.ClientQuotas;
import io.penstock.broker.quota.Quota;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.ThrottlingQuotaExceededException;

/** Holds one request to its client's quota on partitions created and deleted (KIP-599). */
final class MutationBudget {
  /** A count is charged before it is checked, and an absurd one must not stall its sharers. */
  private static final int MAX_CHARGE = 100_000;

  private final Allowance allowance;
  private final boolean refuses;

  /**
   * @param firstRefusingVersion older clients don't know the error, and are only told to wait
   */
  MutationBudget(ClientQuotas quotas, Request<?> request, int firstRefusingVersion) {
    String user = request.connection().principal().getName();
    allowance = quotas.allowance(Quota.MUTATE, user, request.clientId());
    refuses = request.version() >= firstRefusingVersion;
  }

  /** Charges first, or all the topics of a request would pass. A change that fails is refunded. */
  <T> CompletableFuture<T> charge(long partitions, Supplier<CompletableFuture<T>> change) {
    int amount = Math.clamp(partitions, 0, MAX_CHARGE);
    int waitMs = refuses && amount > 0 ? throttleMs() : 0;
    if (waitMs > 0) {
      throw new ThrottlingQuotaExceededException(
          waitMs, "This client is over its " + Quota.MUTATE.key());
    }
    spend(amount);
    return completedFuture(change)
        .thenCompose(Supplier::get)
        .whenComplete((_, failure) -> spend(failure == null ? 0 : -amount));
  }

  /** How long until all who share the quota are out of debt. */
  synchronized int throttleMs() {
    spend(0);
    return allowance.throttleMs(System.nanoTime());
  }

  private synchronized void spend(int amount) {
    allowance.spend(amount, System.nanoTime());
  }
}
