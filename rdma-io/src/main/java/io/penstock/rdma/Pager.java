package io.penstock.rdma;

/**
 * Lets a host wake the thread that uses an {@link Endpoint}, with no other thread between them. It
 * ends with its endpoint.
 */
public interface Pager {
  /**
   * Has {@code poller} return at once for as long as a page is waiting. Call it once.
   *
   * @param onEnd runs when the endpoint closes, unless this throws. The poller may then be closed.
   */
  void wakes(Poller poller, Runnable onEnd);

  /** Takes the pages that are waiting, and returns whether there were any. */
  boolean take();

  /** The host's side, which ends with its {@link HostEndpoint}. */
  interface Line {
    /** The bytes for {@link Endpoint#attachPager}. */
    byte[] grant();

    /** Never blocks, whatever the peer does. Any thread, even after the end. */
    void page();
  }
}
