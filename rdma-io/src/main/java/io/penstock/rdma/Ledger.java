package io.penstock.rdma;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;

/** Counts what this module holds, to be set beside {@link KernelCounts}. Safe for any thread. */
public final class Ledger {
  /** What is counted. Quarantined objects are still alive, and also count under their own kind. */
  public enum Item {
    CONTEXTS,
    DOMAINS,
    COMPLETION_CHANNELS,
    COMPLETION_QUEUES,
    QUEUE_PAIRS,
    REGIONS,
    PINNED_BYTES,
    /** Objects whose destroy call failed and will be tried again. */
    QUARANTINED,
    /** Objects that were alive when their context had to be closed. The kernel may hold them. */
    ABANDONED,
    DESCRIPTORS,
    MAPPINGS
  }

  private static final Ledger PROCESS = new Ledger();

  private final AtomicLongArray counts = new AtomicLongArray(Item.values().length);

  /** The ledger of every host and endpoint in this process, which is how the kernel counts too. */
  public static Ledger process() {
    return PROCESS;
  }

  @SuppressWarnings("EnumOrdinal") // The index never leaves this class.
  public long count(Item item) {
    return counts.get(item.ordinal());
  }

  /** Records a change. For the providers. */
  @SuppressWarnings("EnumOrdinal") // The index never leaves this class.
  public void add(Item item, long delta) {
    counts.addAndGet(item.ordinal(), delta);
  }

  /** Every count, each read at a slightly different moment. */
  public Map<Item, Long> snapshot() {
    Map<Item, Long> snapshot = new EnumMap<>(Item.class);
    for (Item item : Item.values()) {
      snapshot.put(item, count(item));
    }
    return snapshot;
  }
}
