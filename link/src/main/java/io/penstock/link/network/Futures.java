package io.penstock.link.network;

import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Reads the outcome of a future on a thread that must never wait for it. */
public final class Futures {
  private Futures() {}

  public static boolean hasSucceeded(CompletableFuture<?> future) {
    return future.isDone() && !future.isCompletedExceptionally();
  }

  /** The result of a future that has succeeded. */
  public static <T extends @Nullable Object> T resultNow(CompletableFuture<T> future) {
    if (!hasSucceeded(future)) {
      throw new IllegalStateException("No result in " + future);
    }
    return future.join();
  }

  /** The cause of a future that has failed, as one of Kafka's exceptions. */
  public static KafkaException failureNow(CompletableFuture<?> future) {
    if (!future.isCompletedExceptionally()) {
      throw new IllegalStateException("No failure in " + future);
    }
    return future.handle((result, failure) -> Failures.unwrap(failure)).join();
  }
}
