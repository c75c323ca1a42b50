package io.penstock.broker.partition;

import java.time.Duration;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.agrona.concurrent.Agent;
import org.agrona.concurrent.AgentRunner;
import org.agrona.concurrent.AgentTerminationException;
import org.agrona.concurrent.NoOpIdleStrategy;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A thread that appends to its share of the partitions that this broker leads.
 *
 * <p>Each duty cycle reads the clock once, runs queued tasks and polls every {@link Duty}. After
 * the last piece of work it keeps polling for a short while, because waking a parked thread costs
 * several times the whole write path. Then it parks until it is woken, or for one {@link #TICK_NS}.
 */
public final class DataAgent implements Executor, AutoCloseable {
  /** The longest the agent sleeps, and so the resolution of the deadlines that duties keep. */
  public static final long TICK_NS = TimeUnit.MILLISECONDS.toNanos(100);

  private static final Logger LOG = LoggerFactory.getLogger(DataAgent.class);
  private static final int MAX_QUEUED_TASKS = 16_384;
  private static final int TASKS_PER_CYCLE = 64;

  /** Idle cycles between yields. Few, since the thread we wait for may need this very core. */
  private static final int SPINS_PER_YIELD = 8;

  // Agrona's queues would make every application that embeds a broker pass --add-opens.
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final Semaphore room = new Semaphore(MAX_QUEUED_TASKS);
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();
  private final int index;
  private final long spinNs;
  private final Thread thread;
  private volatile boolean sleeping;
  private volatile boolean closing;

  private Duty[] duties = {};
  private long nowNs = System.nanoTime();
  private long lastWorkNs = nowNs;
  private int idleCycles;

  private DataAgent(int index, Duration spin) {
    this.index = index;
    spinNs = spin.toNanos();
    var runner = new AgentRunner(NoOpIdleStrategy.INSTANCE, this::onError, null, new Cycle());
    thread = Thread.ofPlatform().name("penstock-data-" + index).daemon().unstarted(runner);
  }

  /** Starts an agent that polls for {@code spin} after its last work before it parks. */
  public static DataAgent start(int index, Duration spin) {
    var agent = new DataAgent(index, spin);
    agent.thread.start();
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
    tasks.add(task);
    // The agent drains the queue after it has seen `closing`: either it takes the task, or we do.
    if (closing && tasks.remove(task)) {
      room.release();
      throw new RejectedExecutionException("The broker is shutting down");
    }
    wake();
  }

  /** Ends the agent's sleep, if it is asleep. Any thread. */
  public void wake() {
    if (sleeping) {
      LockSupport.unpark(thread);
    }
  }

  /** Adds a duty to every later cycle. Any thread. */
  public void add(Duty duty) {
    execute(
        () -> {
          duties = Arrays.copyOf(duties, duties.length + 1);
          duties[duties.length - 1] = duty;
        });
  }

  /** This agent's place among the broker's, from 0. */
  public int index() {
    return index;
  }

  /** Whether the caller is the agent. */
  public boolean inAgentThread() {
    return Thread.currentThread().equals(thread);
  }

  /** The clock as this duty cycle read it. Agent thread only. */
  public long nowNs() {
    return nowNs;
  }

  /** Runs the tasks already queued, then stops. */
  @Override
  public void close() {
    // AgentRunner.close would interrupt the thread, and an interrupt closes a log's FileChannel.
    closing = true;
    LockSupport.unpark(thread);
    stopped.join();
  }

  private int runTasks() {
    int count = 0;
    for (Runnable task; count < TASKS_PER_CYCLE && (task = tasks.poll()) != null; count++) {
      room.release();
      try {
        task.run();
      } catch (RuntimeException | Error e) {
        onError(e);
      }
    }
    return count;
  }

  private int runDuties() {
    int work = 0;
    for (Duty duty : duties) {
      try {
        work += duty.doWork(nowNs);
      } catch (RuntimeException | Error e) {
        onError(e);
      }
    }
    return work;
  }

  @SuppressWarnings("ThreadPriorityCheck") // Nothing relies on the yield; it only lends the core.
  private void idle() {
    if (nowNs - lastWorkNs >= spinNs) {
      sleep();
    } else if (++idleCycles % SPINS_PER_YIELD == 0) {
      Thread.yield();
    } else {
      Thread.onSpinWait();
    }
  }

  private void sleep() {
    // Set before the last look for work: a waker adds its work first and reads the flag second, so
    // one of the two sees the other.
    sleeping = true;
    boolean idle = true;
    for (Duty duty : duties) {
      idle &= duty.prepareToSleep();
    }
    if (idle && tasks.isEmpty() && !closing) {
      LockSupport.parkNanos(this, TICK_NS);
    }
    sleeping = false;
    for (Duty duty : duties) {
      duty.awake();
    }
  }

  /** An Error too: it would end the runner, and leave a broker that leads but cannot append. */
  private void onError(Throwable error) {
    if (!(error instanceof AgentTerminationException)) {
      LOG.error("Unexpected failure on the data agent", error);
    }
  }

  private final class Cycle implements Agent {
    @Override
    public int doWork() {
      boolean lastCall = closing;
      nowNs = System.nanoTime();
      int work = runTasks() + runDuties();
      if (lastCall && tasks.isEmpty()) {
        throw new AgentTerminationException();
      }
      if (work > 0) {
        lastWorkNs = nowNs;
      } else {
        idle();
      }
      return work;
    }

    @Override
    public void onClose() {
      closing = true;
      stopped.complete(null);
    }

    @Override
    public String roleName() {
      return "penstock-data";
    }
  }
}
