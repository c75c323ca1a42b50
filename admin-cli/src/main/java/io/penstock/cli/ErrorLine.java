package io.penstock.cli;

import io.penstock.cli.console.Console;
import io.penstock.cli.console.OutputClosedException;
import io.penstock.operations.FailureText;
import java.net.BindException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Comparator;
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
  private ErrorLine() {}

  static int report(Console console, Exception failure, boolean verbose) {
    Throwable cause = FailureText.unwrap(failure);
    if (cause instanceof OutputClosedException) {
      return ExitCode.OK;
    }
    console.note("penstock: " + FailureText.describe(cause, ErrorLine::fix));
    if (verbose) {
      console.stackTrace(failure);
    }
    return ExitCode.SOFTWARE;
  }

  static int reportUsage(Console console, ParameterException failure) {
    var command = failure.getCommandLine().getCommandSpec();
    String message = FailureText.message(failure).replaceFirst("^Error: ", "");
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
      case KafkaException e when FailureText.message(e).startsWith("Failed to load SSL keystore") ->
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
