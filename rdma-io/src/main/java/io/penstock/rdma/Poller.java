package io.penstock.rdma;

/** Runs any number of hosts on the calling thread. Listeners are called from {@link #poll} only. */
public interface Poller extends AutoCloseable {
  /**
   * Opens a poller.
   *
   * @throws TransportException if this platform has no one-sided transport
   */
  static Poller open() {
    throw new TransportException(TransportException.Reason.UNAVAILABLE, "not built yet");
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
