package io.penstock.cli.log;

import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.cli.console.ProgressLine;
import io.penstock.operations.CommandException;
import io.penstock.operations.text.Text;
import io.penstock.protocol.record.Batch;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.folder.FolderInspector;
import io.penstock.storage.folder.StoredPartition;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code penstock log}. */
@Command(name = "log", description = "Verify or dump the data folder of a stopped broker.")
public final class LogCommand {
  private final Console console;

  @Mixin JsonOption report;

  LogCommand(Console console) {
    this.console = console;
    this.report = new JsonOption(console);
  }

  @Command(description = "Check the CRC and offsets of every batch. Fails if any is damaged.")
  void verify(@Mixin Selection selection) {
    List<Finding> findings = new ArrayList<>();
    try (FolderInspector inspector = FolderInspector.open(selection.folder);
        ProgressLine progress = console.progress()) {
      List<StoredPartition> partitions = selection.from(inspector);
      for (StoredPartition partition : partitions) {
        String step =
            "Partition %d of %d: %s-%d"
                .formatted(
                    findings.size() + 1,
                    partitions.size(),
                    partition.topic(),
                    partition.partition());
        FolderInspector.Report walk =
            inspector.walk(
                partition,
                (_, _, batch) -> progress.update(() -> step + " at " + Batch.baseOffset(batch, 0)));
        findings.add(Finding.of(partition, walk));
      }
    }
    report.rows(Finding.class, findings);
    long damaged = findings.stream().filter(finding -> finding.damage() != null).count();
    if (damaged > 0) {
      throw new CommandException(
          "found damage in %s; restore from a replica or a backup"
              .formatted(Text.count(damaged, "partition")));
    }
  }

  @Command(description = "Print a line for each batch.")
  void dump(
      @Mixin Selection selection,
      @Option(names = "--records", description = "Print each record instead, as JSON.")
          boolean records,
      @Option(names = "--offset", paramLabel = "N", description = "Leave out what is before it.")
          long fromOffset) {
    try (FolderInspector inspector = FolderInspector.open(selection.folder)) {
      for (StoredPartition partition : selection.from(inspector)) {
        var dumper = new BatchDumper(console, report, partition, fromOffset);
        Optional<LogDamagedException> damage =
            inspector.walk(partition, records ? dumper::printRecords : dumper::printBatch).damage();
        if (damage.isPresent()) {
          throw damage.get();
        }
      }
    }
  }

  static final class Selection {
    @Parameters(paramLabel = "FOLDER", description = "The broker's log.dirs.")
    Path folder = Path.of("");

    @Option(names = "--topic", paramLabel = "NAME", description = "Only this topic.")
    @Nullable String topic;

    @Option(names = "--partition", paramLabel = "N", description = "Only this partition.")
    @Nullable Integer partition;

    List<StoredPartition> from(FolderInspector inspector) {
      List<StoredPartition> selected =
          inspector.partitions().stream()
              .filter(stored -> topic == null || stored.topic().equals(topic))
              .filter(stored -> partition == null || stored.partition() == partition)
              .sorted(
                  Comparator.comparing(StoredPartition::topic)
                      .thenComparingInt(StoredPartition::partition))
              .toList();
      if (selected.isEmpty() && (topic != null || partition != null)) {
        throw new CommandException(
            "%s holds no such partition; 'penstock log verify' lists them".formatted(folder));
      }
      return selected;
    }
  }

  record Finding(
      String topic,
      int partition,
      int segments,
      long bytes,
      long startOffset,
      long endOffset,
      String state,
      @Nullable String damage) {

    static Finding of(StoredPartition partition, FolderInspector.Report walk) {
      return new Finding(
          partition.topic(),
          partition.partition(),
          walk.segments(),
          walk.sizeBytes(),
          walk.startOffset(),
          walk.endOffset(),
          walk.damage().isPresent() ? "damaged" : walk.tornTail() ? "torn-tail" : "ok",
          walk.damage().map(Throwable::getMessage).orElse(null));
    }
  }
}
