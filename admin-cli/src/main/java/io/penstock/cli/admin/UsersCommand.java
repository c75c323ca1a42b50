package io.penstock.cli.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.operations.CommandException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialAlteration;
import org.apache.kafka.clients.admin.UserScramCredentialDeletion;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code penstock users}. A password is never an argument, which {@code ps} would show. */
@Command(name = "users", description = "List SASL users, set their passwords and delete them.")
public final class UsersCommand {
  private static final int MAX_PASSWORD_BYTES = 4096;
  private static final List<ScramMechanism> MECHANISMS =
      List.of(ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512);

  private final Console console;

  @Mixin ConnectOptions connection = new ConnectOptions();
  @Mixin JsonOption report;

  UsersCommand(Console console) {
    this.console = console;
    this.report = new JsonOption(console);
  }

  @Command(description = "List the users.")
  void list() throws Exception {
    report.rows(Credential.class, connection.ask(UsersCommand::credentials));
  }

  @Command(
      aliases = "add",
      description = "Add a user or change a password, which is asked for or read from the input.")
  void set(
      @Parameters(paramLabel = "NAME", description = "The user.") String user,
      @Option(
              names = "--iterations",
              paramLabel = "N",
              defaultValue = "8192",
              description = "Rounds of hashing. Default: ${DEFAULT-VALUE}.")
          int iterations)
      throws Exception {
    String password = readPassword(user);
    connection.tell(
        admin -> {
          // Both, or a changed password would live on under the other mechanism.
          for (ScramMechanism mechanism : MECHANISMS) {
            var info = new ScramCredentialInfo(mechanism, iterations);
            alter(admin, new UserScramCredentialUpsertion(user, info, password));
          }
        });
    console.note("Set the password of " + user + ".");
  }

  @Command(description = "Delete a user. Its ACLs stay.")
  void delete(@Parameters(paramLabel = "NAME", description = "The user.") String user)
      throws Exception {
    connection.tell(
        admin -> {
          var held = credentials(admin).stream().filter(c -> c.user().equals(user)).toList();
          if (held.isEmpty()) {
            throw new CommandException(
                "there is no user '%s'; 'penstock users list' shows the users".formatted(user));
          }
          for (Credential credential : held) {
            var mechanism = ScramMechanism.fromMechanismName(credential.mechanism());
            alter(admin, new UserScramCredentialDeletion(user, mechanism));
          }
        });
    console.note("Deleted " + user + ".");
  }

  /** Kafka's protocol allows one change per user in a request. */
  private static void alter(Admin admin, UserScramCredentialAlteration change)
      throws ExecutionException, InterruptedException {
    admin.alterUserScramCredentials(List.of(change)).all().get();
  }

  private static List<Credential> credentials(Admin admin)
      throws ExecutionException, InterruptedException {
    List<Credential> credentials = new ArrayList<>();
    for (var user : new TreeMap<>(admin.describeUserScramCredentials().all().get()).values()) {
      for (ScramCredentialInfo info : user.credentialInfos()) {
        credentials.add(
            new Credential(user.name(), info.mechanism().mechanismName(), info.iterations()));
      }
    }
    return credentials;
  }

  private String readPassword(String user) throws IOException {
    String password;
    java.io.Console terminal = console.inIsTerminal() ? System.console() : null;
    if (terminal != null) {
      char[] typed = terminal.readPassword("Password for %s: ", user);
      password = typed == null ? "" : new String(typed);
    } else {
      byte[] bytes = console.in().readNBytes(MAX_PASSWORD_BYTES + 1);
      if (bytes.length > MAX_PASSWORD_BYTES) {
        throw new CommandException(
            "the password is over %d bytes; use a shorter one".formatted(MAX_PASSWORD_BYTES));
      }
      password = new String(bytes, UTF_8).replaceAll("\\A\uFEFF|\r?\n\\z", "");
    }
    if (password.lines().count() != 1) {
      throw new CommandException("no password was given; type it, or pipe in one line");
    }
    return password;
  }

  record Credential(String user, String mechanism, int iterations) {}
}
