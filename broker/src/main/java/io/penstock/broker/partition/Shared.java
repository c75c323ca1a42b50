package io.penstock.broker.partition;

import io.penstock.broker.metadata.MetadataService;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;

/**
 * What the partitions of one agent have in common.
 *
 * @param workers the threads that decompress and recode batches
 * @param flushers the threads that wait for fsync
 */
record Shared(
    DataAgent agent,
    MetadataService metadata,
    PartitionListeners listeners,
    TermTimer timer,
    Executor workers,
    ScheduledExecutorService flushers,
    TransactionVerifier verifier,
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
