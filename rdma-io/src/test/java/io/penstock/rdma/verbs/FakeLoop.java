package io.penstock.rdma.verbs;

import io.penstock.rdma.Poller;
import io.penstock.rdma.linux.Reactor;
import io.penstock.rdma.linux.Reactor.Registration;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntConsumer;

/** An event loop with a clock that the test moves. Every watch fires on every turn. */
final class FakeLoop implements Reactor, Poller {
  private record Timer(long dueNs, long id, Runnable task) {}

  private final Set<IntConsumer> watches = new LinkedHashSet<>();
  private final NavigableSet<Timer> timers =
      new TreeSet<>(Comparator.comparingLong(Timer::dueNs).thenComparingLong(Timer::id));
  private long nowNs;
  private long nextId;

  @Override
  public Registration watch(int descriptor, int events, IntConsumer handler) {
    watches.add(handler);
    return () -> watches.remove(handler);
  }

  @Override
  public Registration schedule(long delayNs, Runnable task) {
    Timer timer = new Timer(nowNs + delayNs, nextId++, task);
    timers.add(timer);
    return () -> timers.remove(timer);
  }

  @Override
  public void post(Runnable task) {
    schedule(0, task);
  }

  @Override
  public int poll(long timeoutNs) {
    turn(timeoutNs);
    return 0;
  }

  @Override
  public void wake() {}

  @Override
  public void close() {}

  void turn(long elapsedNs) {
    nowNs += elapsedNs;
    for (IntConsumer watch : List.copyOf(watches)) {
      if (watches.contains(watch)) {
        watch.accept(READABLE);
      }
    }
    while (!timers.isEmpty() && timers.first().dueNs() <= nowNs) {
      timers.pollFirst().task().run();
    }
  }

  boolean isIdle() {
    return watches.isEmpty() && timers.isEmpty();
  }
}
