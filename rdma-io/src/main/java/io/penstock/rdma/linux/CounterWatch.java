package io.penstock.rdma.linux;

/**
 * An epoll that watches one eventfd, and so lets another process hear it. Given the eventfd itself,
 * that process could make it blocking, fill it, and stop whoever signals it next.
 */
public final class CounterWatch implements AutoCloseable {
  private final Descriptor epoll;
  private final Struct event = Struct.allocate(Epoll.EVENT_BYTES);

  /** Takes over the descriptor of a watch that another process has made. */
  public CounterWatch(Descriptor epoll) {
    this.epoll = epoll;
  }

  /** Makes a watch, which lasts for as long as {@code counter} is open. */
  public static CounterWatch of(Descriptor counter) {
    var watch = new CounterWatch(Epoll.create());
    watch.event.putInt(0, Reactor.READABLE | Reactor.EDGE_TRIGGERED);
    try {
      long result =
          Libc.EPOLL_CTL.call(
              watch.epoll.number(), Epoll.EPOLL_CTL_ADD, counter.number(), watch.event.address());
      Errno.check(result, "watch an eventfd");
      return watch;
    } catch (RuntimeException e) {
      watch.close();
      throw e;
    }
  }

  /** It is readable from a signal until the next {@link #take}. */
  public Descriptor descriptor() {
    return epoll;
  }

  /** Whether the counter has been signalled since the last call. */
  public boolean take() {
    return (int) Libc.EPOLL_WAIT.callWithoutErrno(epoll.number(), event.address(), 1, 0) > 0;
  }

  @Override
  public void close() {
    epoll.close();
    event.close();
  }
}
