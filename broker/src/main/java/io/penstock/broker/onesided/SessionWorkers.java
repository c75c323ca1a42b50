package io.penstock.broker.onesided;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * The threads that block in the session agent's place. Each starts on first use. Their queues are
 * bounded by the limit on each connection's unanswered requests.
 */
final class SessionWorkers implements AutoCloseable {
  private static final int REGISTRARS = 4;

  /**
   * Each may sleep for a second on a peer that does not answer, so it takes many to hold up all.
   */
  private static final int RESOLVERS = 64;

  /** These stay, since the kernel names the thread that made a region as its owner. */
  private final ExecutorService registrars =
      Executors.newFixedThreadPool(REGISTRARS, threads("penstock-register-"));

  private final ThreadPoolExecutor resolvers =
      new ThreadPoolExecutor(
          RESOLVERS,
          RESOLVERS,
          1,
          SECONDS,
          new LinkedBlockingQueue<>(),
          threads("penstock-resolve-"));

  SessionWorkers() {
    resolvers.allowCoreThreadTimeOut(true);
  }

  /** Registers windows and lent rings, and copies segments' bytes. Cold ones come from the disk. */
  Executor registrars() {
    return registrars;
  }

  /** Queries ports and routes, and brings up queue pairs, which waits for the peer's address. */
  Executor resolvers() {
    return resolvers;
  }

  /** Follows the closing of every host, which leaves no call under way. */
  @Override
  public void close() {
    registrars.close();
    resolvers.close();
  }

  private static ThreadFactory threads(String prefix) {
    return Thread.ofPlatform().name(prefix, 0).daemon().factory();
  }
}
