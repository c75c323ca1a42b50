package io.penstock.cli.cluster;

import static java.util.stream.Collectors.joining;

import io.penstock.broker.controller.Salvage.Fate;
import io.penstock.broker.controller.Salvage.Outlook;
import io.penstock.broker.partition.RollbackGuard;
import io.penstock.broker.raft.QuorumRecovery;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.cli.console.Table;
import io.penstock.operations.CommandException;
import io.penstock.operations.text.Text;
import io.penstock.storage.folder.FolderInspector;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code penstock cluster recover}. */
@Command(
    name = "recover",
    description = {
      "Bring a cluster back from one stopped voter, when most are gone for good.",
      "Only says what may be lost, unless --execute is given."
    })
final class RecoverCommand implements Callable<Integer> {
  private final Console console;

  @Parameters(paramLabel = "FOLDER", description = "The log.dirs of the voter that goes on.")
  Path folder = Path.of("");

  @Option(
      names = "--lost",
      paramLabel = "ID",
      split = ",",
      description = "Every broker whose data folder is gone, voter or not.")
  Set<Integer> lost = new TreeSet<>();

  @Option(
      names = "--from-backup",
      description = "All folders that are not lost were restored from a backup.")
  boolean fromBackup;

  @Option(names = "--execute", description = "Make this broker the only voter.")
  boolean execute;

  @Mixin JsonOption report;

  RecoverCommand(Console console) {
    this.console = console;
    this.report = new JsonOption(console);
  }

  @Override
  public Integer call() throws IOException {
    try (FolderInspector locked = FolderInspector.openExclusively(folder)) {
      QuorumRecovery recovery = QuorumRecovery.prepare(locked.metadataPath(), lost, fromBackup);
      QuorumRecovery.Plan plan = recovery.plan();
      if (execute) {
        requireOwner(locked.metadataPath());
        RollbackGuard.pause(folder);
        recovery.execute(Instant.now());
      }
      // Only now: a closed pipe ends a command quietly, and with success.
      report.print(plan, () -> render(plan));
      console.note(
          execute
              ? "Recovered. Start broker " + plan.brokerId() + ", and then the others."
              : "Nothing changed; pass --execute to apply.");
    }
    return 0;
  }

  /** The broker could not write to files that root has made. */
  private static void requireOwner(Path metadata) throws IOException {
    UserPrincipal owner = Files.getOwner(metadata);
    if (!owner.equals(Files.getOwner(Path.of("/proc/self")))) {
      throw new CommandException(
          "%s belongs to %s; run this command as that user".formatted(metadata, owner.getName()));
    }
  }

  private static String render(QuorumRecovery.Plan plan) {
    StringBuilder text = new StringBuilder();
    text.append(
        """
        Cluster %s, as broker %d knew it at term %d, index %d
        Voters:    %s; only %d keeps its vote
        Lost:      %s
        Survivors: %s

        May be lost:
        - Later changes to topics, settings, users and ACLs.
        """
            .formatted(
                plan.clusterId(),
                plan.brokerId(),
                plan.term(),
                plan.index(),
                ids(plan.voters()),
                plan.brokerId(),
                ids(plan.lost()),
                ids(plan.survivors())));
    line(text, plan, Fate.RESTORED, "- Of %s, all that was written after the backup.\n");
    line(
        text,
        plan,
        Fate.IN_SYNC,
        "- Of %s with a survivor in sync, records sent without acks=all, those that a power cut"
            + " took, and any that the lost brokers acknowledged while this one was away.\n");
    line(text, plan, Fate.BEHIND, "- Of %s whose survivors were BEHIND, the latest records.\n");
    line(text, plan, Fate.GONE, "- Of %s whose replicas are all GONE, every record.\n");
    List<Outlook> offline =
        plan.partitions().stream()
            .filter(outlook -> outlook.fate() == Fate.BEHIND || outlook.fate() == Fate.GONE)
            .toList();
    if (!offline.isEmpty()) {
      text.append("\nThese stay offline until 'penstock topics accept-loss':\n")
          .append(Table.render(Outlook.class, offline));
    }
    return text.toString();
  }

  private static String ids(List<Integer> brokers) {
    return brokers.isEmpty() ? "none" : brokers.stream().map(String::valueOf).collect(joining(","));
  }

  private static void line(StringBuilder text, QuorumRecovery.Plan plan, Fate fate, String format) {
    long count = plan.partitions().stream().filter(outlook -> outlook.fate() == fate).count();
    if (count > 0) {
      text.append(format.formatted(Text.count(count, "partition")));
    }
  }
}
