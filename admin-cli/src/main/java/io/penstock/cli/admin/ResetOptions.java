package io.penstock.cli.admin;

import io.penstock.cli.connect.TimeConverter;
import io.penstock.operations.CommandException;
import io.penstock.operations.group.OffsetReset;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options of {@code groups reset-offsets}. */
final class ResetOptions {
  @Parameters(paramLabel = "GROUP", description = "The group.")
  String group = "";

  @Option(
      names = "--topic",
      paramLabel = "NAME[:N,...]",
      description = "A topic, or some of its partitions. Default: all that the group has read.")
  List<String> topics = new ArrayList<>();

  @ArgGroup(multiplicity = "1")
  Target target = new Target();

  @Option(names = "--share", description = "If the group does not exist, make it a share group.")
  boolean share;

  @Option(names = "--execute", description = "Make the change.")
  boolean execute;

  @Option(names = "--dry-run", description = "Only show the change. This is the default.")
  boolean dryRun;

  static final class Target {
    @Option(names = "--to-earliest", description = "The first record that is kept.")
    boolean earliest;

    @Option(names = "--to-latest", description = "The end.")
    boolean latest;

    @Option(names = "--to-offset", paramLabel = "N", description = "Or the nearest that exists.")
    @Nullable Long offset;

    @Option(names = "--shift-by", paramLabel = "N", description = "Records ahead; back if below 0.")
    @Nullable Integer shift;

    @Option(
        names = {"--to-time", "--to-datetime"},
        paramLabel = "TIME",
        converter = TimeConverter.class,
        description = TimeConverter.FORMS + ".")
    @Nullable Instant time;
  }

  OffsetReset plan(Admin admin) throws ExecutionException, InterruptedException {
    if (execute && dryRun) {
      throw new CommandException("--execute contradicts --dry-run; pass one of them");
    }
    return OffsetReset.plan(admin, group, topics, position(), share);
  }

  private OffsetReset.Position position() {
    if (target.time != null) {
      return new OffsetReset.AtTime(target.time);
    }
    if (target.offset != null) {
      return new OffsetReset.AtOffset(target.offset);
    }
    if (target.shift != null) {
      return new OffsetReset.Shifted(target.shift);
    }
    return new OffsetReset.AtOffset(target.earliest ? 0 : Long.MAX_VALUE);
  }
}
