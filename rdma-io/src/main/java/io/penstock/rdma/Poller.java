package io.penstock.rdma;

import io.penstock.rdma.linux.Epoll;
import io.penstock.rdma.linux.Platform;

/** Runs any number of hosts on the calling thread. Listeners are called from {@link #poll} only. */
public interface Poller extends AutoCloseable {
  /**
   * Opens a poller.
   *
   * @throws TransportException if this platform has no one-sided transport
   */
  static Poller open() {
    Platform.require();
    return Epoll.open();
  }

  /**
   * Handles what is ready, first waiting up to {@code timeoutNs}, rounded up to a millisecond. It
   * may return early.
   *
   * @return the number of events handled
   */
  int poll(long timeoutNs);

  /** Makes the current or next {@link #poll} return. Safe for any thread, even after closing. */
  void wake();

  /** Closes the poller. Close its hosts first. */
  @Override
  void close();
}
