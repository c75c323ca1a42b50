package io.penstock.broker.raft;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.NotControllerException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The failures of calls between brokers. */
final class CallFailures {
  private CallFailures() {}

  static NotControllerException notLeader() {
    return new NotControllerException("This broker does not lead the metadata quorum");
  }

  static NotControllerException stopping() {
    return new NotControllerException("This broker is shutting down");
  }

  static Throwable unwrap(Throwable failure) {
    Throwable cause = failure.getCause();
    return cause != null
            && (failure instanceof CompletionException || failure instanceof ExecutionException)
        ? cause
        : failure;
  }

  /** The failure as one that a reply can carry. */
  static ApiException toApi(Throwable failure) {
    Throwable cause = unwrap(failure);
    return cause instanceof ApiException api
        ? api
        : Errors.UNKNOWN_SERVER_ERROR.exception(cause.toString());
  }

  /** Waits for a future, and throws its failure as it is. */
  static <T extends @Nullable Object> T join(CompletableFuture<T> future) {
    try {
      return future.get();
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException unchecked
          ? unchecked
          : new KafkaException(unwrap(e).toString(), e);
    }
  }

  static void pause(long durationNs) {
    try {
      TimeUnit.NANOSECONDS.sleep(durationNs);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }
}
