package io.penstock.cli;

import io.penstock.cli.console.CommandException;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.OutputClosedException;
import io.penstock.cli.console.PartlyDoneException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Turns whatever a command throws into one line that names the cause and the fix. */
final class ErrorLine {
  private static final int MAX_CAUSES = 8;

  private ErrorLine() {}

  static int report(Console console, Exception failure, boolean verbose) {
    Throwable cause = unwrap(failure);
    if (cause instanceof OutputClosedException) {
      return ExitCode.OK;
    }
    console.note("penstock: " + describe(cause));
    if (verbose) {
      console.stackTrace(failure);
    }
    return ExitCode.SOFTWARE;
  }

  static int reportUsage(Console console, ParameterException failure) {
    var command = failure.getCommandLine().getCommandSpec();
    String message = message(failure).replaceFirst("^Error: ", "");
    if (message.equals("Missing required subcommand")) {
      message = "name a command: " + String.join(", ", command.subcommands().keySet());
    }
    String guess = failure instanceof UnmatchedArgumentException e ? guess(e) : "";
    console.note(
        "penstock: %s%s; see '%s --help'".formatted(message, guess, command.qualifiedName()));
    return ExitCode.USAGE;
  }

  /** picocli ranks by shared letters, by which "topcs" is nearer to "top" than to "topics". */
  private static String guess(UnmatchedArgumentException failure) {
    return failure.getSuggestions().stream()
        .min(
            Comparator.comparingInt(
                near -> Math.abs(near.length() - failure.getUnmatched().getFirst().length())))
        .map(near -> " (did you mean " + near + "?)")
        .orElse("");
  }

  private static Throwable unwrap(Throwable failure) {
    Throwable cause = failure.getCause();
    boolean wrapper =
        failure instanceof ExecutionException
            || failure instanceof CompletionException
            || failure instanceof UncheckedIOException
            || (failure.getClass() == KafkaException.class && cause instanceof KafkaException);
    return wrapper && cause != null ? unwrap(cause) : failure;
  }

  private static String describe(Throwable failure) {
    if (failure instanceof CommandException) {
      return message(failure);
    }
    if (failure instanceof PartlyDoneException) {
      return describe(unwrap(Objects.requireNonNull(failure.getCause())))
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
      fix = fix.isEmpty() ? fix(cause) : fix;
    }
    // A message of Penstock's own already ends in "; the fix".
    return fix.isEmpty() || line.indexOf("; ") >= 0 ? line.toString() : line + "; " + fix;
  }

  private static String message(Throwable failure) {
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

  private static String fix(Throwable failure) {
    return switch (failure) {
      case UnknownTopicOrPartitionException _ -> "'penstock topics list' shows the topics";
      case TopicExistsException _ -> "choose another name, or pass --if-not-exists";
      case InvalidTopicException _ -> "use up to 249 ASCII letters, digits, '.', '_' and '-'";
      case InvalidReplicationFactorException _ -> "'penstock cluster status' shows the brokers";
      case NotEnoughReplicasException _ -> "'penstock cluster status' shows what is down";
      case GroupIdNotFoundException _ -> "'penstock groups list' shows the groups";
      case GroupNotEmptyException _ -> "stop the group's consumers first";
      case RecordTooLargeException _ -> "raise the topic's max.message.bytes";
      case AuthorizationException _ -> "an administrator can allow it with 'penstock acls add'";
      case SaslAuthenticationException _ ->
          "check the user, password and sasl.mechanism in the --command-config file";
      case SslAuthenticationException _ -> "check the ssl settings in the --command-config file";
      case TimeoutException _ ->
          "check that the brokers are up and their advertised.listeners reachable, and pass"
              + " --command-config if they use TLS or SASL";
      case KafkaException e when message(e).startsWith("Failed to load SSL keystore") ->
          "check the store's location, password and type, which is JKS unless set to PKCS12 or PEM";
      case BindException _ -> "stop what holds the port, or choose another address";
      case NoSuchFileException _, NotDirectoryException _, FileAlreadyExistsException _ ->
          "check the path";
      case AccessDeniedException _ -> "run as its owner, or change its permissions";
      case NullPointerException _, IndexOutOfBoundsException _, ClassCastException _ ->
          "this is a bug: please report it with the output of --verbose";
      default -> "";
    };
  }
}
