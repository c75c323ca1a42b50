package io.penstock.broker.partition;

import io.penstock.broker.thread.Runner;
import io.penstock.link.SpinWindow;
import io.penstock.rdma.Poller;
import io.penstock.rdma.TransportException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.agrona.collections.ArrayListUtil;
import org.jspecify.annotations.Nullable;

/**
 * A thread that appends to its share of the partitions that this broker leads.
 *
 * <p>Each duty cycle reads the clock once, runs queued tasks and polls every {@link Duty} that is
 * awake. After the last piece of work it keeps polling for a short while, because waking a thread
 * costs several times the whole write path, unless its {@link SpinWindow} finds that it catches
 * nothing. Then it sleeps until a task or a doorbell comes, or for one {@link #TICK_NS}.
 */
public final class DataAgent implements Executor, AutoCloseable {
  /** The longest the agent sleeps, and so the resolution of the deadlines that are kept on it. */
  public static final long TICK_NS = TimeUnit.MILLISECONDS.toNanos(100);

  private static final int MAX_QUEUED_TASKS = 16_384;
  private static final int TASKS_PER_CYCLE = 64;

  /** Idle cycles between yields. Few, since the thread we wait for may need this very core. */
  private static final int SPINS_PER_YIELD = 8;

  /** How often an agent that is awake listens for doorbells, which takes a system call. */
  private static final long LISTEN_INTERVAL_NS = TimeUnit.MICROSECONDS.toNanos(25);

  /** How long a busy agent goes on polling a duty that has no work, if its spin is no longer. */
  private static final long IDLE_DUTY_NS = TimeUnit.MILLISECONDS.toNanos(10);

  // Agrona's queues would make every application that embeds a broker pass --add-opens.
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final Semaphore room = new Semaphore(MAX_QUEUED_TASKS);
  private final List<LongConsumer> timers = new CopyOnWriteArrayList<>();
  private final AtomicBoolean sleeping = new AtomicBoolean();
  private final int index;
  private final long spinNs;
  private final SpinWindow spinWindow;
  private final Runner runner;
  private final Consumer<Throwable> logFailure;

  /** Null on a platform that has no one-sided transport, and so no doorbells. */
  private final @Nullable Poller poller = openPoller();

  private volatile boolean closing;

  private final ArrayList<Duty> duties = new ArrayList<>();
  private long nowNs = System.nanoTime();
  private long listenedNs = nowNs;
  private long tickedNs = nowNs;
  private int idleCycles;

  private DataAgent(int index, Duration spin) {
    this.index = index;
    spinNs = spin.toNanos();
    spinWindow = new SpinWindow(spinNs, nowNs);
    String name = "penstock-data-" + index;
    logFailure = Runner.logFailureOf(name);
    runner = new Runner(name, this::cycle, this::closePoller);
  }

  /** Starts an agent that polls for {@code spin} after its last work before it sleeps. */
  public static DataAgent start(int index, Duration spin) {
    var agent = new DataAgent(index, spin);
    agent.runner.start();
    return agent;
  }

  /**
   * Runs a task on the agent, after those queued before it. A full queue holds the caller back
   * until there is room, which is soon, because the agent never blocks.
   *
   * @throws RejectedExecutionException if the agent is closed, or queues more than fits itself
   */
  @Override
  public void execute(Runnable task) {
    if (!inAgentThread()) {
      room.acquireUninterruptibly();
    } else if (!room.tryAcquire()) {
      throw new RejectedExecutionException("The data agent's queue is full");
    }
    Runnable counted =
        () -> {
          room.release();
          task.run();
        };
    if (!post(counted)) {
      room.release();
      throw new RejectedExecutionException("The broker is shutting down");
    }
  }

  /**
   * As {@link #execute}, but never waits, so agents can call each other. The caller must itself
   * bound how many of its tasks are queued.
   *
   * @return false if the agent is closed
   */
  public boolean post(Runnable task) {
    tasks.add(task);
    // The agent drains the queue after it has seen `closing`: either it takes the task, or we do.
    if (closing && tasks.remove(task)) {
      return false;
    }
    wake();
    return true;
  }

  /** Agent: adds a duty to every cycle until it sleeps, unless it is awake already. */
  public void poll(Duty duty) {
    if (!duty.polled) {
      duty.polled = true;
      duty.lastWorkNs = nowNs;
      duties.add(duty);
    }
  }

  /** Gives {@code timer} the time once in each {@link #TICK_NS}, on the agent. Any thread. */
  public void onTick(LongConsumer timer) {
    timers.add(timer);
  }

  /** Where to open a doorbell that this agent hears. */
  public Poller poller() {
    return Objects.requireNonNull(poller, "this platform has no doorbells");
  }

  /** This agent's place among the broker's, from 0. */
  public int index() {
    return index;
  }

  /** Whether the caller is the agent. */
  public boolean inAgentThread() {
    return runner.isCurrent();
  }

  /** The clock as this duty cycle read it. Agent thread only. */
  public long nowNs() {
    return nowNs;
  }

  /** Runs the tasks already queued, then stops. */
  @Override
  public void close() {
    closing = true;
    wake();
    runner.stopped().join();
  }

  private boolean cycle() {
    boolean lastCall = closing;
    nowNs = System.nanoTime();
    if (poller != null && nowNs - listenedNs >= LISTEN_INTERVAL_NS) {
      listenedNs = nowNs;
      poller.poll(0);
    }
    int work = runTasks() + runDuties();
    if (nowNs - tickedNs >= TICK_NS) {
      tickedNs = nowNs;
      timers.forEach(timer -> Runner.attempt(() -> timer.accept(nowNs), logFailure));
    }
    if (lastCall) {
      return !tasks.isEmpty();
    } else if (work > 0) {
      spinWindow.onWork(nowNs);
    } else {
      idle();
    }
    return true;
  }

  private int runTasks() {
    int count = 0;
    for (Runnable task; count < TASKS_PER_CYCLE && (task = tasks.poll()) != null; count++) {
      Runner.attempt(task, logFailure);
    }
    return count;
  }

  private int runDuties() {
    int work = 0;
    for (int i = duties.size() - 1; i >= 0; i--) {
      Duty duty = duties.get(i);
      int done = duty.doWork(nowNs);
      work += done;
      if (done > 0) {
        duty.lastWorkNs = nowNs;
      } else if (nowNs - duty.lastWorkNs > Math.max(IDLE_DUTY_NS, spinNs)) {
        dropIfAsleep(i);
      }
    }
    return work;
  }

  private void dropIfAsleep(int dutyIndex) {
    Duty duty = duties.get(dutyIndex);
    if (duty.trySleep()) {
      duty.polled = false;
      ArrayListUtil.fastUnorderedRemove(duties, dutyIndex);
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // Nothing relies on the yield; it only lends the core.
  private void idle() {
    if (!spinWindow.onIdle(nowNs)) {
      sleep();
    } else if (++idleCycles % SPINS_PER_YIELD == 0) {
      Thread.yield();
    } else {
      Thread.onSpinWait();
    }
  }

  private void sleep() {
    for (int i = duties.size() - 1; i >= 0; i--) {
      dropIfAsleep(i);
    }
    // Set before the last look for work: a waker adds its work first and reads the flag second, so
    // one of the two sees the other.
    sleeping.set(true);
    if (duties.isEmpty() && tasks.isEmpty() && !closing) {
      long untilTickNs = tickedNs + TICK_NS - nowNs;
      if (poller == null) {
        LockSupport.parkNanos(this, untilTickNs);
      } else {
        poller.poll(untilTickNs);
        listenedNs = System.nanoTime();
      }
    }
    sleeping.set(false);
  }

  /** Of several wakers, only the first pays for a system call. */
  private void wake() {
    if (sleeping.get() && sleeping.compareAndSet(true, false)) {
      if (poller == null) {
        runner.unpark();
      } else {
        poller.wake();
      }
    }
  }

  private static @Nullable Poller openPoller() {
    try {
      return Poller.open();
    } catch (TransportException _) {
      return null; // The one-sided service finds the same, and says why.
    }
  }

  private void closePoller() {
    if (poller != null) {
      poller.close();
    }
  }
}
