package io.penstock.cli.admin;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import java.util.Comparator;
import java.util.List;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.common.GroupState;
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

  @Command(description = "List the groups.")
  void list() throws Exception {
    report.rows(
        Summary.class,
        connection.ask(admin -> admin.listGroups().all().get()).stream()
            .map(Summary::of)
            .sorted(Comparator.comparing(Summary::group))
            .toList());
  }

  @Command(description = "Show a group's offset, lag and consumers for each partition.")
  void describe(@Parameters(paramLabel = "GROUP", description = "The group.") String group)
      throws Exception {
    connection.tell(
        admin -> {
          GroupMembers members = GroupMembers.fetch(admin, group);
          if (members.type() == GroupType.SHARE) {
            var details = ShareGroupDetails.fetch(admin, connection.settings(), group);
            report.print(details, details::render);
          } else {
            var details = GroupDetails.fetch(admin, group, members);
            report.print(details, details::render);
          }
        });
  }

  @Command(
      name = "reset-offsets",
      aliases = "reset",
      description = "Move a stopped group's offsets. Only shows the change, unless with --execute.")
  void resetOffsets(@Mixin OffsetReset reset) throws Exception {
    report.rows(OffsetReset.Move.class, connection.ask(reset::run));
    console.note(reset.execute ? "Offsets moved." : "Nothing changed; pass --execute to apply.");
  }

  @Command(description = "Delete stopped groups and their offsets.")
  void delete(
      @Parameters(paramLabel = "GROUP", arity = "1..*", description = "The groups.")
          List<String> groups)
      throws Exception {
    connection.tell(admin -> admin.deleteConsumerGroups(groups).all().get());
    console.note("Deleted " + String.join(", ", groups) + ".");
  }

  record Summary(String group, String state, String type) {
    static Summary of(GroupListing group) {
      return new Summary(
          group.groupId(),
          group.groupState().orElse(GroupState.UNKNOWN).toString(),
          GroupMembers.nameOf(group.type().orElse(GroupType.CLASSIC)));
    }
  }
}
