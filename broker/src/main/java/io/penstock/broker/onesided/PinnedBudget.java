package io.penstock.broker.onesided;

import static io.penstock.broker.onesided.OneSidedSettings.MAX_PINNED_BYTES_PER_PRINCIPAL;
import static io.penstock.broker.onesided.OneSidedSettings.PINNED_BUDGET_BYTES;

import io.penstock.broker.config.Settings;
import io.penstock.broker.security.SecuritySettings;
import io.penstock.rdma.LockedMemory;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.LongConsumer;
import org.apache.kafka.common.security.auth.KafkaPrincipal;

/** Shares out the memory that may be pinned. What no lease needs is left to idle windows. */
final class PinnedBudget {
  private static final long DEFAULT_BYTES = 1L << 30;
  private static final int MIN_SHARE_BYTES = 64 << 10;

  /** A smaller window would not repay its registration. */
  static final int MIN_WINDOW_BYTES = 16 << 10;

  /** Once the large ones have their part, a window leaves room for this many more like it. */
  private static final int SMALL_WINDOWS = 2048;

  private static final int MAX_SMALL_WINDOW_BYTES = 1 << 20;

  private final long budgetBytes;
  private final String source;
  private final long perPrincipalBytes;
  private final boolean hasAcls;
  private final Map<KafkaPrincipal, Long> leasedByPrincipal = new HashMap<>();
  private LongConsumer onSpare = _ -> {};
  private long leasedBytes;

  PinnedBudget(Settings settings, LockedMemory limit) {
    this(settings, limit, OptionalLong.empty());
  }

  PinnedBudget(Settings settings, LockedMemory limit, OptionalLong containerBytes) {
    // The kernel can't reclaim pinned pages, so it would kill a container that they fill.
    long usualBytes = Math.min(DEFAULT_BYTES, containerBytes.orElse(Long.MAX_VALUE) / 4);
    long wanted = settings.get(PINNED_BUDGET_BYTES).orElse(usualBytes);
    // The rest of the limit is for this broker's own followers and for the device's queues.
    long allowed = limit.binds() ? limit.limitBytes() / 4 * 3 : Long.MAX_VALUE;
    budgetBytes = Math.min(wanted, allowed);
    source = allowed < wanted ? limit.advice() : "raise " + PINNED_BUDGET_BYTES;
    perPrincipalBytes = settings.get(MAX_PINNED_BYTES_PER_PRINCIPAL);
    hasAcls = settings.get(SecuritySettings.ACLS_ENABLED);
  }

  /** Tells {@code listener} how much is spare, now and whenever that changes. */
  void onSpare(LongConsumer listener) {
    onSpare = listener;
    listener.accept(budgetBytes - leasedBytes);
  }

  /** The size for a ring or a window: a power of two that leaves room for many more. */
  int share(int wantedBytes) {
    long sixteenth = Math.max(MIN_SHARE_BYTES, Math.min(budgetBytes, perPrincipalBytes) / 16);
    return Integer.highestOneBit((int) Math.min(wantedBytes, sixteenth));
  }

  /**
   * The largest window that a principal may have now: a power of two, or 0 if its bytes have to go
   * by copy. Windows take at most half of the budget, as rings do. Large ones take at most a
   * quarter, and shrink as that fills, so readers that stop on them leave small ones for all.
   *
   * @param heldByWindowsBytes what all leased windows hold
   */
  int windowBytes(KafkaPrincipal principal, long heldByWindowsBytes) {
    // The last of the budget is for sessions and their status tables.
    long spare = spareBytes(principal) - Math.min(budgetBytes, perPrincipalBytes) / 64;
    long room = Math.min(spare, budgetBytes / 2 - heldByWindowsBytes);
    long large = Math.min(spare, budgetBytes / 4 - heldByWindowsBytes) / 4;
    long small = Math.clamp(room / SMALL_WINDOWS, MIN_WINDOW_BYTES, MAX_SMALL_WINDOW_BYTES);
    long bytes = Math.min(room, Math.max(small, large));
    return bytes < MIN_WINDOW_BYTES ? 0 : (int) Long.highestOneBit(Math.min(bytes, 1 << 30));
  }

  /** What a principal could still take. */
  long spareBytes(KafkaPrincipal principal) {
    long ownBytes = leasedByPrincipal.getOrDefault(principal, 0L);
    long leftByOthersBytes = budgetBytes - leasedBytes + ownBytes;
    // Any login can pin a page for each session, and any reader its windows. With ACLs, principals
    // are strangers to each other, so none may take the last of the budget.
    long shareBytes = hasAcls ? leftByOthersBytes / 4 * 3 : leftByOthersBytes;
    return Math.max(0, Math.min(shareBytes, perPrincipalBytes) - ownBytes);
  }

  /** Takes bytes from the budget, or throws a {@link TransportRefusal} that names the limit. */
  void take(KafkaPrincipal principal, long bytes) {
    if (bytes > budgetBytes - leasedBytes) {
      throw TransportRefusal.exhausted("leases fill the broker's " + this);
    }
    if (bytes > perPrincipalBytes - leasedByPrincipal.getOrDefault(principal, 0L)) {
      throw TransportRefusal.exhausted(
          "%s has reached %s=%d"
              .formatted(principal, MAX_PINNED_BYTES_PER_PRINCIPAL, perPrincipalBytes));
    }
    if (bytes > spareBytes(principal)) {
      throw TransportRefusal.exhausted(
          "%s has its share of the broker's %s".formatted(principal, this));
    }
    add(principal, bytes);
  }

  /**
   * Refuses a ring that would leave less of the budget than its principal's rings then hold. Rings
   * are kept for as long as their writers live, so without this one principal could hold it all.
   */
  void requireRoomForRing(KafkaPrincipal principal, long heldByItsRingsBytes, long ringBytes) {
    if (heldByItsRingsBytes + ringBytes > budgetBytes - leasedBytes - ringBytes) {
      throw TransportRefusal.exhausted(
          "the rings of %s have their share of the broker's %s".formatted(principal, this));
    }
  }

  void give(KafkaPrincipal principal, long bytes) {
    add(principal, -bytes);
  }

  long budgetBytes() {
    return budgetBytes;
  }

  long leasedBytes() {
    return leasedBytes;
  }

  String howToRaise() {
    return source;
  }

  @Override
  public String toString() {
    return "pinned budget of %d KiB (%s)".formatted(budgetBytes / 1024, source);
  }

  private void add(KafkaPrincipal principal, long bytes) {
    if (bytes != 0) {
      leasedBytes += bytes;
      leasedByPrincipal.merge(principal, bytes, (a, b) -> a + b == 0 ? null : a + b);
      onSpare.accept(budgetBytes - leasedBytes);
    }
  }
}
