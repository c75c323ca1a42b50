package io.penstock.cli.admin;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.operations.access.AclRow;
import io.penstock.operations.text.Text;
import java.util.List;
import org.apache.kafka.common.acl.AclBinding;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code penstock acls}. */
@Command(name = "acls", description = "List, add and remove access rules.")
public final class AclsCommand {
  private final Console console;

  @Mixin ConnectOptions connection = new ConnectOptions();
  @Mixin JsonOption report;

  AclsCommand(Console console) {
    this.console = console;
    this.report = new JsonOption(console);
  }

  @Command(description = "List the rules.")
  void list(
      @Option(names = "--principal", paramLabel = "NAME", description = "Only this principal's.")
          @Nullable String principal)
      throws Exception {
    report.rows(AclRow.class, connection.ask(admin -> AclRow.all(admin, principal)));
  }

  @Command(
      description = {
        "Add rules.",
        "Example: penstock acls add --principal alice --consumer --topic orders --group billing"
      })
  void add(@Mixin AclOptions rules) throws Exception {
    List<AclBinding> bindings = rules.bindings();
    report.rows(AclRow.class, connection.ask(admin -> AclRow.add(admin, bindings)));
    console.note("Added " + Text.count(bindings.size(), "rule") + ".");
  }

  @Command(description = "Remove the rules that 'add' makes with the same options.")
  void remove(@Mixin AclOptions rules) throws Exception {
    List<AclBinding> bindings = rules.bindings();
    List<AclRow> removed = connection.ask(admin -> AclRow.remove(admin, bindings));
    report.rows(AclRow.class, removed);
    console.note("Removed " + Text.count(removed.size(), "rule") + ".");
  }
}
