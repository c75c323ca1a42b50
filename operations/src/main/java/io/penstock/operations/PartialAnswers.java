package io.penstock.operations;

import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/** Reads one part of an admin call whose other parts count even if this one failed. */
public final class PartialAnswers {
  private PartialAnswers() {}

  public static <T> Optional<T> ifAny(Future<T> answer) throws InterruptedException {
    try {
      return Optional.of(answer.get());
    } catch (ExecutionException _) {
      return Optional.empty();
    }
  }

  public static Optional<Throwable> failure(Future<?> answer) throws InterruptedException {
    try {
      answer.get();
      return Optional.empty();
    } catch (ExecutionException e) {
      return Optional.of(Objects.requireNonNullElse(e.getCause(), e));
    }
  }
}
