package io.penstock.rdma.linux;

import java.util.function.IntConsumer;

/** What a host asks of its poller: readiness of descriptors, and timers. */
public interface Reactor {
  int READABLE = 0x1;
  int WRITABLE = 0x4;

  /** Reported whether or not it was asked for. */
  int HUNG_UP = 0x10;

  int EDGE_TRIGGERED = 1 << 31;

  /** A watch or a timer. Once cancelled, its handler is not called again. */
  @FunctionalInterface
  interface Registration {
    Registration NONE = () -> {};

    void cancel();
  }

  /**
   * Calls {@code handler} with the events that are ready. Cancel before closing the descriptor.
   * Other threads may watch and cancel too, but their cancelling can come too late for one call.
   */
  Registration watch(int descriptor, int events, IntConsumer handler);

  /** Runs {@code task} on the loop's thread, soon. Any thread. */
  void post(Runnable task);

  /** Runs {@code task} once. */
  Registration schedule(long delayNs, Runnable task);
}
