package io.penstock.console.page;

import io.penstock.operations.CommandException;
import io.penstock.operations.FailureText;
import io.penstock.operations.PartlyDoneException;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TransactionalIdNotFoundException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** A failure as the user is told of it, with its HTTP status. */
public record Trouble(int status, String title, String detail) {
  private static final int MAX_CAUSES = 8;
  private static final Pattern PLAIN_FIRST_WORD = Pattern.compile("^[a-z](?![^ ]*[._=])");

  public static Trouble of(Throwable failure) {
    List<Throwable> causes =
        Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
            .limit(MAX_CAUSES)
            .filter(cause -> !(cause instanceof ExecutionException))
            .filter(cause -> !(cause instanceof CompletionException))
            .toList();
    if (causes.isEmpty()) {
      return bug();
    }
    boolean worded =
        causes.getFirst() instanceof CommandException
            || causes.getFirst() instanceof PartlyDoneException;
    String detail = sentence(FailureText.describe(failure, _ -> ""));
    for (Throwable cause : causes) {
      switch (cause) {
        case UnknownTopicOrPartitionException _,
            GroupIdNotFoundException _,
            TransactionalIdNotFoundException _ -> {
          return new Trouble(404, "Not found", detail);
        }
        case AuthorizationException _ -> {
          return new Trouble(403, "Not allowed", detail + " An administrator can add an ACL.");
        }
        case AuthenticationException _ -> {
          return new Trouble(403, "The cluster refused the credentials", detail);
        }
        case TimeoutException _, java.util.concurrent.TimeoutException _ -> {
          return silence(
              worded ? detail : "No answer came in time. Check that the brokers are up.");
        }
        case RetriableException _, IOException _ -> {
          return silence(detail);
        }
        default -> {}
      }
    }
    return worded || causes.stream().anyMatch(KafkaException.class::isInstance)
        ? new Trouble(400, "That did not work", detail)
        : bug();
  }

  /** Whether asking again may help. */
  public boolean passes() {
    return status == 503;
  }

  public boolean isBug() {
    return status == 500;
  }

  private static Trouble silence(String detail) {
    return new Trouble(503, "The cluster does not answer", detail);
  }

  /** Its message stays in the log: nobody has checked it for secrets. */
  private static Trouble bug() {
    return new Trouble(
        500, "The console failed", "This is a bug. Please report it with the console's log.");
  }

  private static String sentence(String text) {
    // It may begin with a setting's name, which keeps its case.
    return PLAIN_FIRST_WORD
            .matcher(text)
            .replaceFirst(first -> first.group().toUpperCase(Locale.ROOT))
        + (text.isEmpty() ? "" : ".");
  }
}
