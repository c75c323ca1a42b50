package io.penstock.rdma.linux;

import io.penstock.rdma.Poller;
import io.penstock.rdma.linux.Reactor.Registration;
import java.util.Comparator;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntConsumer;

/** The {@link Poller}. */
public final class Epoll implements Poller, Reactor {
  static final int EPOLL_CTL_ADD = 1;
  static final int EPOLL_CTL_DEL = 2;
  // struct epoll_event is packed on x86-64 alone.
  static final int EVENT_DATA = Platform.X86_64 ? 4 : 8;
  static final int EVENT_BYTES = EVENT_DATA + Long.BYTES;

  private static final int MAX_EVENTS = 64;
  private static final long NS_PER_MS = 1_000_000;

  private record Timer(long dueNs, long id, Runnable task) {}

  private final Descriptor epoll;
  private final Descriptor wakeUp;
  private final Struct events = Struct.allocate(EVENT_BYTES * MAX_EVENTS);
  // Keyed by ids that are never reused: a descriptor's number may be, within one batch of events.
  private final Map<Long, IntConsumer> handlers = new ConcurrentHashMap<>();
  private final Queue<Runnable> posted = new ConcurrentLinkedQueue<>();
  private final NavigableSet<Timer> timers =
      new TreeSet<>(Comparator.comparingLong(Timer::dueNs).thenComparingLong(Timer::id));
  private final long startNs = System.nanoTime();
  private final AtomicLong nextId = new AtomicLong();
  private boolean closed;

  private Epoll(Descriptor epoll, Descriptor wakeUp) {
    this.epoll = epoll;
    this.wakeUp = wakeUp;
  }

  /** See {@link Poller#open}. */
  public static Epoll open() {
    Descriptor epoll = create();
    Descriptor wakeUp = null;
    try {
      wakeUp = Descriptor.eventCounter();
      Epoll poller = new Epoll(epoll, wakeUp);
      poller.watch(wakeUp.number(), READABLE | EDGE_TRIGGERED, ready -> poller.takePosted());
      return poller;
    } catch (RuntimeException e) {
      if (wakeUp != null) {
        wakeUp.close();
      }
      epoll.close();
      throw e;
    }
  }

  static Descriptor create() {
    return new Descriptor(Errno.check(Libc.EPOLL_CREATE1.call(Libc.O_CLOEXEC), "create an epoll"));
  }

  @Override
  public Registration watch(int descriptor, int interest, IntConsumer handler) {
    long id = nextId.getAndIncrement();
    handlers.put(id, handler); // First, or a thread that is polling could lose an edge.
    try (Struct event = Struct.allocate(EVENT_BYTES)) {
      event.putInt(0, interest);
      event.putLong(EVENT_DATA, id);
      Errno.check(
          Libc.EPOLL_CTL.call(epoll.number(), EPOLL_CTL_ADD, descriptor, event.address()),
          "watch a descriptor");
    } catch (RuntimeException e) {
      handlers.remove(id);
      throw e;
    }
    return () -> {
      // Closing would not end the watch while a peer holds a copy of the descriptor.
      if (handlers.remove(id) != null) {
        Libc.EPOLL_CTL.call(epoll.number(), EPOLL_CTL_DEL, descriptor, 0);
      }
    };
  }

  @Override
  public void post(Runnable task) {
    posted.add(task);
    wake();
  }

  private void takePosted() {
    for (Runnable task; (task = posted.poll()) != null; ) {
      schedule(0, task);
    }
  }

  @Override
  public Registration schedule(long delayNs, Runnable task) {
    Timer timer = new Timer(nowNs() + delayNs, nextId.getAndIncrement(), task);
    timers.add(timer);
    return () -> timers.remove(timer);
  }

  @Override
  public int poll(long timeoutNs) {
    long waitNs =
        timers.isEmpty() ? timeoutNs : Math.min(timeoutNs, timers.first().dueNs() - nowNs());
    long waitMs = waitNs <= 0 ? 0 : Math.min((waitNs - 1) / NS_PER_MS + 1, Integer.MAX_VALUE);
    int ready =
        (int)
            Libc.EPOLL_WAIT.callWithoutErrno(epoll.number(), events.address(), MAX_EVENTS, waitMs);
    if (ready < 0) {
      // No signal interrupts a call that doesn't wait, and any other failure comes again.
      long result = Libc.EPOLL_WAIT.call(epoll.number(), events.address(), MAX_EVENTS, 0);
      ready = Errno.check(result, "wait for events");
    }
    dispatch(0, ready);
    return ready + runDueTimers();
  }

  private void dispatch(int from, int ready) {
    for (int i = from; i < ready; i++) {
      int at = i * EVENT_BYTES;
      IntConsumer handler = handlers.get(events.getLong(at + EVENT_DATA));
      try {
        if (handler != null) {
          handler.accept(events.getInt(at));
        }
      } catch (RuntimeException e) {
        // An edge is reported once, so the others must not be lost to this handler's failure.
        dispatch(i + 1, ready);
        throw e;
      }
    }
  }

  private int runDueTimers() {
    long nowNs = nowNs();
    int ran = 0;
    for (; !timers.isEmpty() && timers.first().dueNs() < nowNs; ran++) {
      Timer due = timers.first();
      timers.remove(due);
      due.task().run();
    }
    return ran;
  }

  private long nowNs() {
    return System.nanoTime() - startNs;
  }

  // Synchronized with close, or it could write to a number that now names another file.
  @Override
  public synchronized void wake() {
    if (!closed) {
      wakeUp.signal();
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    handlers.clear();
    timers.clear();
    wakeUp.close();
    epoll.close();
  }
}
