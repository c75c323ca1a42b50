package io.penstock.operations;

import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.apache.kafka.common.KafkaException;

/** Puts whatever an operation throws into words. */
public final class FailureText {
  private static final int MAX_CAUSES = 8;

  private FailureText() {}

  /** The failure inside what only carries it. */
  public static Throwable unwrap(Throwable failure) {
    Throwable cause = failure.getCause();
    boolean wrapper =
        failure instanceof ExecutionException
            || failure instanceof CompletionException
            || failure instanceof UncheckedIOException
            || (failure.getClass() == KafkaException.class && cause instanceof KafkaException);
    return wrapper && cause != null ? unwrap(cause) : failure;
  }

  /**
   * One line: the causes, a semicolon, then the fix.
   *
   * @param fixes what the caller's user can do about a cause, or ""
   */
  public static String describe(Throwable thrown, Function<Throwable, String> fixes) {
    Throwable failure = unwrap(thrown);
    if (failure instanceof CommandException) {
      return message(failure);
    }
    if (failure instanceof PartlyDoneException) {
      return describe(Objects.requireNonNull(failure.getCause()), fixes)
          + " ("
          + message(failure)
          + ")";
    }
    StringBuilder line = new StringBuilder();
    String fix = "";
    Throwable cause = failure;
    for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
      String message = message(cause);
      if (line.indexOf(message) < 0) {
        line.append(line.isEmpty() ? "" : ": ").append(message);
      }
      fix = fix.isEmpty() ? fixes.apply(cause) : fix;
    }
    // A message of Penstock's own already ends in "; the fix".
    return fix.isEmpty() || line.indexOf("; ") >= 0 ? line.toString() : line + "; " + fix;
  }

  /** The message of this failure alone, on one line. */
  public static String message(Throwable failure) {
    String message = failure.getMessage();
    if (message == null || message.isBlank()) {
      return failure.getClass().getSimpleName();
    }
    return switch (failure) {
      case NoSuchFileException _ -> message + " does not exist";
      case AccessDeniedException _ -> "no permission for " + message;
      case NotDirectoryException _, FileAlreadyExistsException _ -> message + " is not a folder";
      default ->
          String.join(" ", Arrays.asList(message.strip().split("\\s*\\R\\s*", -1)))
              .replaceFirst("\\.$", "");
    };
  }
}
