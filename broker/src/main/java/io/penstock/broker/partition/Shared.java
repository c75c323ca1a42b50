package io.penstock.broker.partition;

import io.penstock.broker.metadata.MetadataService;
import io.penstock.protocol.record.BatchValidator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;

/**
 * What the partitions of one agent have in common.
 *
 * @param agentValidator for the agent's use only
 * @param flushers the threads that wait for fsync
 */
record Shared(
    DataAgent agent,
    MetadataService metadata,
    Listeners listeners,
    BatchValidator agentValidator,
    ScheduledExecutorService flushers,
    long maxLagNs) {
  /** Runs a task on the agent, unless that has stopped. */
  void onAgent(Runnable task) {
    onAgent(new CompletableFuture<>(), task);
  }

  /** Runs a task on the agent. If it throws or cannot run, that fails {@code result}. */
  void onAgent(CompletableFuture<?> result, Runnable task) {
    try {
      agent.execute(
          () -> {
            try {
              task.run();
            } catch (RuntimeException e) {
              result.completeExceptionally(e);
            }
          });
    } catch (RejectedExecutionException e) {
      result.completeExceptionally(new NotLeaderOrFollowerException(e.getMessage(), e));
    }
  }
}
