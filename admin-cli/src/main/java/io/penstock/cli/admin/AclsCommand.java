package io.penstock.cli.admin;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.operations.CommandException;
import io.penstock.operations.access.AclRules;
import io.penstock.operations.text.Text;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.ResourcePatternFilter;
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
    var filter =
        new AclBindingFilter(
            ResourcePatternFilter.ANY,
            new AccessControlEntryFilter(
                principal == null ? null : AclRules.qualify(principal),
                null,
                AclOperation.ANY,
                AclPermissionType.ANY));
    print(connection.ask(admin -> admin.describeAcls(filter).values().get()));
  }

  @Command(
      description = {
        "Add rules.",
        "Example: penstock acls add --principal alice --consumer --topic orders --group billing"
      })
  void add(@Mixin AclOptions rules) throws Exception {
    List<AclBinding> bindings = rules.bindings();
    connection.tell(admin -> admin.createAcls(bindings).all().get());
    print(bindings);
    console.note("Added " + Text.count(bindings.size(), "rule") + ".");
  }

  @Command(description = "Remove the rules that 'add' makes with the same options.")
  void remove(@Mixin AclOptions rules) throws Exception {
    List<AclBindingFilter> filters = rules.bindings().stream().map(AclBinding::toFilter).toList();
    Collection<AclBinding> removed = connection.ask(admin -> admin.deleteAcls(filters).all().get());
    if (removed.isEmpty()) {
      throw new CommandException("no rule matches; 'penstock acls list' shows the rules");
    }
    print(removed);
    console.note("Removed " + Text.count(removed.size(), "rule") + ".");
  }

  private void print(Collection<AclBinding> bindings) {
    report.rows(
        Rule.class,
        bindings.stream().map(Rule::of).sorted(Comparator.comparing(Rule::toString)).toList());
  }

  record Rule(
      String principal,
      String resource,
      String name,
      String pattern,
      String operation,
      String permission,
      String host) {

    static Rule of(AclBinding binding) {
      return new Rule(
          binding.entry().principal(),
          word(binding.pattern().resourceType()),
          binding.pattern().name(),
          word(binding.pattern().patternType()),
          word(binding.entry().operation()),
          word(binding.entry().permissionType()),
          binding.entry().host());
    }

    private static String word(Enum<?> constant) {
      return constant.name().toLowerCase(Locale.ROOT);
    }
  }
}
