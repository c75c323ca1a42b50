package io.penstock.cli.admin;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.cli.console.Table;
import io.penstock.operations.group.GroupDetails;
import io.penstock.operations.group.GroupMembers;
import io.penstock.operations.group.GroupSummary;
import io.penstock.operations.group.OffsetReset;
import io.penstock.operations.group.ShareGroupDetails;
import io.penstock.operations.group.WorkerGroupDetails;
import io.penstock.operations.text.Text;
import java.util.List;
import org.apache.kafka.common.GroupType;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code penstock groups}. */
@Command(
    name = "groups",
    description = "Show groups of every kind and their lag; reset or delete them.")
public final class GroupsCommand {
  private final Console console;

  @Mixin ConnectOptions connection = new ConnectOptions();
  @Mixin JsonOption report;

  GroupsCommand(Console console) {
    this.console = console;
    this.report = new JsonOption(console);
  }

  @Command(description = "List the groups, each with its lag.")
  void list() throws Exception {
    report.rows(
        GroupSummary.class,
        connection.ask(admin -> GroupSummary.all(admin, connection.detailWait())));
  }

  @Command(description = "Show a group's offset, lag and consumers for each partition.")
  void describe(@Parameters(paramLabel = "GROUP", description = "The group.") String group)
      throws Exception {
    connection.tell(
        admin -> {
          GroupMembers members = GroupMembers.fetch(admin, group);
          if (members.type() == GroupType.SHARE) {
            var details = ShareGroupDetails.fetch(admin, connection.settings(), group);
            report.print(details, () -> render(details));
          } else if (members.protocol().isPresent()) {
            var details = WorkerGroupDetails.fetch(admin, connection.settings(), group);
            report.print(details, () -> render(details));
          } else {
            var details = GroupDetails.fetch(admin, group, members);
            report.print(details, () -> render(details));
          }
        });
  }

  @Command(
      name = "reset-offsets",
      aliases = "reset",
      description = "Move a stopped group's offsets. Only shows the change, unless with --execute.")
  void resetOffsets(@Mixin ResetOptions reset) throws Exception {
    connection.tell(
        admin -> {
          OffsetReset plan = reset.plan(admin);
          if (reset.execute) {
            plan.apply(admin);
          }
          report.rows(OffsetReset.Move.class, plan.moves());
        });
    console.note(reset.execute ? "Offsets moved." : "Nothing changed; pass --execute to apply.");
  }

  @Command(description = "Delete stopped groups and their offsets.")
  void delete(
      @Parameters(paramLabel = "GROUP", arity = "1..*", description = "The groups.")
          List<String> groups)
      throws Exception {
    connection.tell(admin -> GroupMembers.delete(admin, groups));
    console.note("Deleted " + String.join(", ", groups) + ", with all offsets.");
  }

  private static String render(GroupDetails group) {
    return "%s, lag %d, %s protocol\n\n%s"
        .formatted(
            title(group.group(), group.state(), group.members()),
            group.lag(),
            group.type(),
            Table.render(GroupDetails.Partition.class, group.partitions()));
  }

  private static String render(ShareGroupDetails group) {
    return "%s, lag %d, %d in flight, %s protocol\n\n%s%s"
        .formatted(
            title(group.group(), group.state(), group.members()),
            group.lag(),
            group.inFlight(),
            group.type(),
            Table.render(ShareGroupDetails.Partition.class, group.partitions()),
            group.workers().isEmpty()
                ? ""
                : "\n" + Table.render(ShareGroupDetails.Worker.class, group.workers()));
  }

  private static String render(WorkerGroupDetails group) {
    return "%s, %s protocol\n\n%s"
        .formatted(
            title(group.group(), group.state(), group.members()),
            Text.escape(group.type()),
            Table.render(WorkerGroupDetails.Worker.class, group.workers()));
  }

  private static String title(String group, String state, int members) {
    return "Group %s: %s, %s".formatted(Text.escape(group), state, Text.count(members, "member"));
  }
}
