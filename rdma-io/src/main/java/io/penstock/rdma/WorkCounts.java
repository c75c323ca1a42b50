package io.penstock.rdma;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/**
 * Counts what this process asks of its RDMA devices. Round trips decide a card's speed, and unlike
 * times, these counts are the same on soft-RoCE. Safe for any thread.
 */
public final class WorkCounts {
  /** What is counted. Each count only grows. */
  public enum Work {
    READS,
    WRITES,
    WRITES_WITH_IMMEDIATE,
    ATOMICS,
    /** Calls that post a chain of the four above. Each rings the card's doorbell once. */
    POST_CALLS,
    /** Times that a thread needed a completion that it had not yet taken. */
    WAITS
  }

  private static final WorkCounts PROCESS = new WorkCounts();

  private final Map<Work, LongAdder> counts = new EnumMap<>(Work.class);
  private final AtomicInteger mostReadsInFlight = new AtomicInteger();

  private WorkCounts() {
    for (Work work : Work.values()) {
      counts.put(work, new LongAdder());
    }
  }

  public static WorkCounts process() {
    return PROCESS;
  }

  public long count(Work work) {
    return adder(work).sum();
  }

  /** The work requests of every opcode. */
  public long workRequests() {
    return count(Work.READS)
        + count(Work.WRITES)
        + count(Work.WRITES_WITH_IMMEDIATE)
        + count(Work.ATOMICS);
  }

  /** The most reads that one queue pair has had posted and not yet polled. */
  public int mostReadsInFlight() {
    return mostReadsInFlight.get();
  }

  /** Starts {@link #mostReadsInFlight} afresh, for a measurement. */
  public void resetMostReadsInFlight() {
    mostReadsInFlight.set(0);
  }

  /** For the provider. */
  public void add(Work work) {
    adder(work).increment();
  }

  /** For the provider. */
  public void noteReadsInFlight(int reads) {
    // Read first, so that the usual case leaves the cache line shared.
    if (reads > mostReadsInFlight.get()) {
      mostReadsInFlight.accumulateAndGet(reads, Math::max);
    }
  }

  private LongAdder adder(Work work) {
    return requireNonNull(counts.get(work));
  }
}
