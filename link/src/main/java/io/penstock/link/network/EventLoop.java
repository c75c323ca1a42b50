package io.penstock.link.network;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.penstock.link.counts.SocketCounts;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.Collections;
import java.util.List;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Delayed;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongUnaryOperator;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One daemon thread that serves sockets, tasks and timers. Nothing that it runs may block. */
final class EventLoop extends AbstractExecutorService implements ScheduledExecutorService {
  private static final Logger LOG = LoggerFactory.getLogger(EventLoop.class);

  /** Tasks that keep adding tasks must not starve the sockets. */
  private static final int TASKS_PER_TURN = 1024;

  /** Ending a connection queues its callers' reactions, and those may queue more. */
  private static final int SHUTDOWN_TURNS = 16;

  /** Far enough to mean never, and near enough that deadlines can be subtracted. */
  private static final long MAX_DELAY_NS = Long.MAX_VALUE / 4;

  /** The owner of a socket. */
  interface Handler {
    void onReady(SelectionKey key);

    /** Must close the socket. */
    void onShutdown();
  }

  private final Selector selector;
  private final SocketCounts counts;
  private final Thread thread;
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final NavigableSet<Timer<?>> timers =
      Collections.synchronizedNavigableSet(new TreeSet<>());
  private final AtomicLong timersMade = new AtomicLong();

  /** Set before the last look for work, or work added after that look would wake nobody. */
  private final AtomicBoolean asleep = new AtomicBoolean();

  // The times of the current turn.
  private long beganNs = System.nanoTime();
  private long wokeNs;
  private boolean woke;

  private volatile boolean stopping;
  private volatile boolean refusing;

  EventLoop(String threadName, SocketCounts counts) {
    this.counts = counts;
    try {
      selector = Selector.open();
    } catch (IOException e) {
      throw new KafkaException("Cannot open a selector: " + e.getMessage(), e);
    }
    thread = Daemons.unstarted(threadName, this::run);
    thread.start();
  }

  /** On the loop's thread only. */
  SelectionKey register(SelectableChannel socket, int interests, Handler handler)
      throws ClosedChannelException {
    return socket.register(selector, interests, handler);
  }

  boolean isCurrentThread() {
    return Thread.currentThread().equals(thread);
  }

  private void run() {
    while (!stopping) {
      guard(this::serveSockets);
      noteWaking();
      runTimers();
      runTasks(TASKS_PER_TURN);
      countTurn();
    }
    int turns = 0;
    do {
      runTasks(TASKS_PER_TURN);
      closeSockets();
    } while (!tasks.isEmpty() && ++turns < SHUTDOWN_TURNS);
    refusing = true;
    runTasks(Integer.MAX_VALUE);
    closeSockets();
    List.copyOf(timers).forEach(timer -> timer.cancel(false));
    guard(selector::close);
  }

  private void serveSockets() throws IOException {
    Thread.interrupted(); // Left set, it would end every wait at once.
    asleep.set(true);
    Timer<?> next = firstTimer();
    long waitNs = next == null ? MAX_DELAY_NS : next.getDelay(NANOSECONDS);
    if (waitNs <= 0 || !tasks.isEmpty() || stopping) {
      asleep.set(false);
      selector.selectNow(this::dispatch);
    } else {
      selector.select(this::dispatch, NANOSECONDS.toMillis(waitNs - 1) + 1);
      asleep.set(false);
    }
  }

  private void noteWaking() {
    if (!woke) {
      woke = true;
      wokeNs = System.nanoTime();
    }
  }

  private void countTurn() {
    long nowNs = System.nanoTime();
    counts.waitNs.add(nowNs, (double) (wokeNs - beganNs));
    counts.workNs.add(nowNs, (double) (nowNs - wokeNs));
    beganNs = nowNs;
    woke = false;
  }

  private void dispatch(SelectionKey key) {
    noteWaking();
    asleep.set(false);
    ((Handler) key.attachment()).onReady(key);
  }

  private @Nullable Timer<?> firstTimer() {
    synchronized (timers) {
      return timers.isEmpty() ? null : timers.first();
    }
  }

  private void runTimers() {
    long nowNs = System.nanoTime();
    for (int i = 0; i < TASKS_PER_TURN; i++) {
      Timer<?> timer = firstTimer();
      if (timer == null || timer.deadlineNs - nowNs > 0) {
        return;
      }
      timers.remove(timer);
      guard(timer::run);
    }
  }

  private void runTasks(int limit) {
    Runnable task;
    for (int i = 0; i < limit && (task = tasks.poll()) != null; i++) {
      guard(task::run);
    }
  }

  private void closeSockets() {
    for (SelectionKey key : List.copyOf(selector.keys())) {
      guard(((Handler) key.attachment())::onShutdown);
    }
  }

  private interface Step {
    void run() throws IOException;
  }

  /** No failure ends the thread, since every connection of the client would hang. */
  private static void guard(Step step) {
    try {
      step.run();
    } catch (IOException | RuntimeException | Error e) {
      LOG.warn("A task of the network thread failed", e);
    }
  }

  private void wake() {
    if (asleep.compareAndSet(true, false)) {
      selector.wakeup();
    }
  }

  /** A task that is accepted runs, even if the loop is shutting down. */
  @Override
  public void execute(Runnable task) {
    if (!refusing) {
      tasks.add(task);
      // Looks again, as the loop may have run its last task meanwhile.
      if (!refusing || !tasks.remove(task)) {
        wake();
        return;
      }
    }
    throw new RejectedExecutionException("The client is closed");
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
    return schedule(Executors.callable(task), delay, unit);
  }

  @Override
  public <V> ScheduledFuture<V> schedule(Callable<V> task, long delay, TimeUnit unit) {
    return start(new Timer<>(task, System.nanoTime() + toNs(delay, unit), null));
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(
      Runnable task, long firstDelay, long period, TimeUnit unit) {
    return repeat(task, toNs(firstDelay, unit), lastNs -> lastNs + toNs(period, unit));
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable task, long firstDelay, long delay, TimeUnit unit) {
    return repeat(task, toNs(firstDelay, unit), lastNs -> System.nanoTime() + toNs(delay, unit));
  }

  private ScheduledFuture<?> repeat(Runnable task, long delayNs, LongUnaryOperator nextDeadline) {
    return start(new Timer<>(Executors.callable(task), System.nanoTime() + delayNs, nextDeadline));
  }

  private static long toNs(long delay, TimeUnit unit) {
    return Math.min(Math.max(unit.toNanos(delay), 0), MAX_DELAY_NS);
  }

  private <V> Timer<V> start(Timer<V> timer) {
    timers.add(timer);
    if (isCurrentThread()) {
      return timer; // Even the last tasks may set one: they would else be cut short.
    } else if (refusing) {
      timer.cancel(false);
      throw new RejectedExecutionException("The client is closed");
    } else if (timers.lower(timer) == null) {
      wake();
    }
    return timer;
  }

  /** Runs the tasks that are queued, closes every socket and cancels every timer. */
  @Override
  public void shutdown() {
    stopping = true;
    wake();
  }

  /** As {@link #shutdown}: a dropped task would leave its caller waiting for ever. */
  @Override
  public List<Runnable> shutdownNow() {
    shutdown();
    return List.of();
  }

  @Override
  public boolean isShutdown() {
    return stopping;
  }

  @Override
  public boolean isTerminated() {
    return !thread.isAlive();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    unit.timedJoin(thread, timeout);
    return isTerminated();
  }

  private final class Timer<V> extends FutureTask<V> implements ScheduledFuture<V> {
    private final long number = timersMade.getAndIncrement();
    private final @Nullable LongUnaryOperator nextDeadline;

    /** Changes only while the timer is out of the set that it orders. */
    private volatile long deadlineNs;

    Timer(Callable<V> task, long deadlineNs, @Nullable LongUnaryOperator nextDeadline) {
      super(task);
      this.deadlineNs = deadlineNs;
      this.nextDeadline = nextDeadline;
    }

    @Override
    public void run() {
      if (nextDeadline == null) {
        super.run();
      } else if (runAndReset()) {
        deadlineNs = nextDeadline.applyAsLong(deadlineNs);
        timers.add(this);
      }
    }

    /** Leaves at once: each request has a timer, which would else stay for its whole time-out. */
    @Override
    public boolean cancel(boolean mayInterrupt) {
      timers.remove(this);
      return super.cancel(false);
    }

    @Override
    public long getDelay(TimeUnit unit) {
      return unit.convert(deadlineNs - System.nanoTime(), NANOSECONDS);
    }

    @Override
    public int compareTo(Delayed other) {
      if (other instanceof Timer<?> timer) {
        long aheadNs = deadlineNs - timer.deadlineNs;
        return aheadNs != 0 ? Long.signum(aheadNs) : Long.compare(number, timer.number);
      }
      return Long.compare(getDelay(NANOSECONDS), other.getDelay(NANOSECONDS));
    }
  }
}
