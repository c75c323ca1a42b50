package io.penstock.broker.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ApiError;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns the work for each item of a request into that item's part of the response. */
final class Outcomes {
  private static final Logger LOG = LoggerFactory.getLogger(Outcomes.class);
  private static final int MAX_CHANGES = 10_000;

  private Outcomes() {}

  /** Refuses a request for more changes to the metadata than Kafka would take at once. */
  static void checkChangeCount(int count) {
    if (count > MAX_CHANGES) {
      throw new PolicyViolationException("Ask for at most " + MAX_CHANGES + " changes at a time");
    }
  }

  /** Starts work that may throw, and yields its error, which is {@code NONE} on success. */
  static CompletableFuture<ApiError> attempt(Supplier<CompletableFuture<?>> work) {
    try {
      return work.get().handle((_, failure) -> failure == null ? ApiError.NONE : errorOf(failure));
    } catch (RuntimeException e) {
      return completedFuture(errorOf(e));
    }
  }

  /** The same, and puts the error in an item's result. */
  static CompletableFuture<Void> attempt(
      Supplier<CompletableFuture<?>> work, Consumer<Short> setCode, Consumer<String> setMessage) {
    return attempt(work)
        .thenAccept(
            error -> {
              setCode.accept(error.error().code());
              setMessage.accept(error.message());
            });
  }

  /** Kafka's error for a failure. One that has none is a fault of ours, so it is logged. */
  static ApiError errorOf(Throwable failure) {
    ApiError error = ApiError.fromThrowable(failure);
    if (error.is(Errors.UNKNOWN_SERVER_ERROR)) {
      LOG.error("A request failed unexpectedly", failure);
    }
    return error;
  }

  /** Completes with the response once all the work that fills it in is done. */
  static <R> CompletableFuture<R> after(List<? extends CompletableFuture<?>> work, R response) {
    return CompletableFuture.allOf(work.toArray(CompletableFuture<?>[]::new))
        .thenApply(_ -> response);
  }

  /** The keys that more than one item has. */
  static <T, K> Set<K> repeated(Collection<T> items, Function<T, K> key) {
    Set<K> seen = new HashSet<>();
    Set<K> repeated = new HashSet<>();
    for (T item : items) {
      if (!seen.add(key.apply(item))) {
        repeated.add(key.apply(item));
      }
    }
    return repeated;
  }
}
