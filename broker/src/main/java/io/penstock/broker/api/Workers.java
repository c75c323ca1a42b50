package io.penstock.broker.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.network.Connection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/**
 * Threads for work that is too slow for an event loop, such as a look-up by time.
 *
 * <p>Each connection's tasks run one at a time and in order. So the queue holds at most one task
 * for each connection, and one client's slow work takes turns with everyone else's.
 */
final class Workers implements AutoCloseable {
  private final ExecutorService threads =
      Executors.newFixedThreadPool(
          Math.max(2, Runtime.getRuntime().availableProcessors() / 2),
          Thread.ofPlatform().name("penstock-worker-", 0).daemon().factory());
  private final Map<Long, CompletableFuture<?>> lastTasks = new ConcurrentHashMap<>();

  /** Runs a task after the connection's earlier ones. Call it on the connection's event loop. */
  <T> CompletableFuture<T> submit(Connection connection, Supplier<T> task) {
    long id = connection.id();
    CompletableFuture<?> previous = lastTasks.getOrDefault(id, completedFuture(id));
    CompletableFuture<T> next = previous.handleAsync((_, _) -> task.get(), threads);
    lastTasks.put(id, next);
    return next.whenComplete((_, _) -> lastTasks.remove(id, next));
  }

  @Override
  public void close() {
    threads.close();
  }
}
