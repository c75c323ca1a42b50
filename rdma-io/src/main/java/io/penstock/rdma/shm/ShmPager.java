package io.penstock.rdma.shm;

import io.penstock.rdma.Pager;
import io.penstock.rdma.Poller;
import io.penstock.rdma.linux.CounterWatch;
import io.penstock.rdma.linux.Descriptor;
import io.penstock.rdma.linux.Reactor;
import io.penstock.rdma.linux.Reactor.Registration;

/** Hears an eventfd that only the host holds. */
final class ShmPager implements Pager {
  private final CounterWatch watch;
  private Registration registration = Registration.NONE;

  ShmPager(Descriptor watch) {
    this.watch = new CounterWatch(watch);
  }

  @Override
  public void wakes(Poller poller, Runnable onEnd) {
    Registration watched =
        ((Reactor) poller).watch(watch.descriptor().number(), Reactor.READABLE, ready -> {});
    registration =
        () -> {
          watched.cancel();
          onEnd.run();
        };
  }

  @Override
  public boolean take() {
    return watch.take();
  }

  void close() {
    registration.cancel();
    watch.close();
  }

  /** It ends under its lock, or a page could go to a number that now names another file. */
  static final class HostLine implements Line {
    private final Descriptor counter;
    private final byte[] grant;
    private boolean closed;

    HostLine(Descriptor counter, byte[] grant) {
      this.counter = counter;
      this.grant = grant;
    }

    @Override
    public byte[] grant() {
      return grant.clone();
    }

    @Override
    public synchronized void page() {
      if (!closed) {
        counter.signal();
      }
    }

    void close() {
      synchronized (this) {
        closed = true;
      }
      // This waits for the kernel's lock of the peer's epoll, and a page must not wait with it.
      counter.close();
    }
  }
}
