package io.penstock.cli.admin;

import static java.util.Objects.requireNonNullElse;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.connect.TimeConverter;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.cli.console.Table;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.PartlyDoneException;
import io.penstock.operations.cluster.Elections;
import io.penstock.operations.text.Text;
import io.penstock.operations.topic.TopicDetails;
import io.penstock.operations.topic.TopicEdits;
import io.penstock.operations.topic.TopicSummary;
import io.penstock.operations.topic.Trim;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicExistsException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code penstock topics}. */
@Command(name = "topics", description = "Create, list, describe, alter, trim and delete topics.")
public final class TopicsCommand {
  private final Console console;

  @Mixin ConnectOptions connection = new ConnectOptions();
  @Mixin JsonOption report;

  TopicsCommand(Console console) {
    this.console = console;
    this.report = new JsonOption(console);
  }

  @Command(description = "Create a topic.")
  void create(
      @Parameters(paramLabel = "NAME", description = "The topic.") String name,
      @Option(names = "--partitions", paramLabel = "N", description = "Default: num.partitions.")
          Optional<Integer> partitions,
      @Option(
              names = "--replication-factor",
              paramLabel = "N",
              description = "Default: default.replication.factor.")
          Optional<Short> replicationFactor,
      @Option(
              names = "--config",
              paramLabel = "KEY=VALUE",
              description = "A topic setting, such as retention.ms=7d or retention.bytes=10GiB.")
          @Nullable Map<String, String> configs,
      @Option(names = "--if-not-exists", description = "Succeed if the topic is already there.")
          boolean ifNotExists)
      throws Exception {
    NewTopic topic =
        TopicEdits.plan(name, partitions, replicationFactor, requireNonNullElse(configs, Map.of()));
    try {
      int created = connection.ask(admin -> TopicEdits.create(admin, topic));
      console.note("Created topic %s with %s.".formatted(name, Text.count(created, "partition")));
    } catch (ExecutionException e) {
      if (!(ifNotExists && e.getCause() instanceof TopicExistsException)) {
        throw e;
      }
    }
  }

  @Command(description = "List the topics, each with its size.")
  void list(@Option(names = "--internal", description = "Include internal topics.") boolean all)
      throws Exception {
    report.rows(
        TopicSummary.class,
        connection.ask(admin -> TopicSummary.all(admin, all, connection.detailWait())));
  }

  @Command(description = "Show a topic's partitions, offsets, sizes and settings.")
  void describe(
      @Parameters(paramLabel = "NAME", description = "The topic.") String name,
      @Option(names = "--all-configs", description = "Include settings left at their default.")
          boolean allConfigs)
      throws Exception {
    TopicDetails details =
        connection.ask(
            admin -> TopicDetails.fetch(admin, name, allConfigs, connection.detailWait()));
    report.print(details, () -> render(details));
  }

  @Command(description = "Add partitions to a topic, or change its settings.")
  void alter(
      @Parameters(paramLabel = "NAME", description = "The topic.") String name,
      @Option(names = "--partitions", paramLabel = "N", description = "The new, larger total.")
          @Nullable Integer partitions,
      @Option(
              names = "--config",
              paramLabel = "KEY=VALUE",
              description = "A setting to change, such as retention.ms=7d.")
          @Nullable Map<String, String> configs,
      @Option(
              names = "--delete-config",
              paramLabel = "KEY",
              description = "A setting to return to its default.")
          @Nullable List<String> deletedConfigs)
      throws Exception {
    List<AlterConfigOp> changes =
        TopicEdits.changes(
            requireNonNullElse(configs, Map.of()), requireNonNullElse(deletedConfigs, List.of()));
    if (changes.isEmpty() && partitions == null) {
      throw new CommandException(
          "nothing to alter; pass --partitions, --config or --delete-config");
    }
    connection.tell(
        admin -> {
          ClusterQueries.topic(admin, name);
          // Settings first: they can be changed back, and partitions can't be taken away.
          if (!changes.isEmpty()) {
            TopicEdits.configure(admin, name, changes, /* validateOnly= */ false);
            console.note(
                "Changed %s of %s.".formatted(Text.count(changes.size(), "setting"), name));
          }
          if (partitions != null) {
            TopicEdits.grow(admin, name, partitions);
            console.note("Topic %s has %s.".formatted(name, Text.count(partitions, "partition")));
          }
        });
  }

  @Command(description = "Delete a topic's oldest records. Only shows them, unless with --execute.")
  void trim(
      @Parameters(paramLabel = "NAME", description = "The topic.") String name,
      @ArgGroup(multiplicity = "1") TrimLimit limit,
      @Option(names = "--partition", split = ",", paramLabel = "N", description = "Default: all.")
          @Nullable List<Integer> numbers,
      @Option(names = "--execute", description = "Delete the records, for good.") boolean execute)
      throws Exception {
    connection.tell(
        admin -> {
          Trim trim =
              Trim.plan(admin, name, requireNonNullElse(numbers, List.of()), limit.toLimit());
          if (!execute) {
            report.rows(Trim.Cut.class, trim.cuts());
            console.note(
                "Nothing changed; pass --execute to delete %s for good."
                    .formatted(Text.count(trim.records(), "record")));
            return;
          }
          Map<Trim.Cut, Throwable> failures = trim.apply(admin);
          Trim done =
              new Trim(trim.cuts().stream().filter(cut -> !failures.containsKey(cut)).toList());
          report.rows(Trim.Cut.class, done.cuts());
          if (!failures.isEmpty()) {
            throw new PartlyDoneException(
                failures.values().iterator().next(),
                "%s failed; deleted %s in others"
                    .formatted(
                        Text.count(failures.size(), "partition"),
                        Text.count(done.records(), "record")));
          }
          console.note("Deleted %s of %s.".formatted(Text.count(done.records(), "record"), name));
        });
  }

  @Command(description = "Delete topics and all their records.")
  void delete(
      @Parameters(paramLabel = "NAME", arity = "1..*", description = "The topics.")
          List<String> names)
      throws Exception {
    connection.tell(
        admin -> {
          // A mistyped name stops the command before anything is lost.
          List<TopicSummary> topics = TopicSummary.named(admin, names, connection.detailWait());
          TopicEdits.delete(admin, TopicCollection.ofTopicNames(names));
          for (TopicSummary topic : topics) {
            console.note(
                "Deleted %s, with %s%s."
                    .formatted(
                        topic.topic(),
                        topic.sizeBytes() == null ? "" : topic.sizeBytes() + " in ",
                        Text.count(topic.partitions(), "partition")));
          }
        });
  }

  @Command(
      name = "accept-loss",
      description = "Give each offline partition the best log that is running. May lose records.")
  void acceptLoss(
      @Parameters(paramLabel = "NAME", description = "The topic.") String name,
      @Option(
              names = "--partition",
              paramLabel = "N",
              description = "Default: all that are offline.")
          @Nullable Integer only)
      throws Exception {
    connection.tell(
        admin -> {
          TopicDescription topic = ClusterQueries.topic(admin, name);
          List<TopicPartition> offline = new ArrayList<>(ClusterQueries.partitions(topic));
          offline.removeAll(Set.copyOf(ClusterQueries.ledPartitions(topic)));
          offline.removeIf(partition -> only != null && partition.partition() != only);
          if (offline.isEmpty()) {
            throw new CommandException(
                "topic '%s' has no offline partition%s; see 'penstock topics describe'"
                    .formatted(name, only == null ? "" : " " + only));
          }
          var refusals = Elections.hold(admin, ElectionType.UNCLEAN, offline);
          List<String> left = new ArrayList<>();
          for (TopicPartition partition : offline) {
            Throwable refusal = refusals.get(partition);
            if (refusal == null) {
              console.note(partition + " has a leader again.");
            } else {
              left.add(partition + " stays offline: " + refusal.getMessage());
            }
          }
          if (!left.isEmpty()) {
            throw new CommandException(String.join("; ", left));
          }
        });
  }

  private static String render(TopicDetails topic) {
    StringBuilder text =
        new StringBuilder("Topic %s (id %s)\n".formatted(Text.escape(topic.topic()), topic.id()));
    topic
        .configs()
        .forEach((key, value) -> text.append(Text.escape("  " + key + "=" + value) + "\n"));
    return text + "\n" + Table.render(TopicDetails.Partition.class, topic.partitions());
  }

  static final class TrimLimit {
    @Option(names = "--before-offset", paramLabel = "N", description = "The first record to keep.")
    @Nullable Long offset;

    @Option(
        names = "--before-time",
        paramLabel = "TIME",
        converter = TimeConverter.class,
        description = TimeConverter.FORMS + ".")
    @Nullable Instant time;

    @Option(names = "--all", description = "Every record that is there now.")
    boolean all;

    Trim.Limit toLimit() {
      if (offset != null) {
        return new Trim.BeforeOffset(offset);
      }
      if (time != null) {
        return new Trim.BeforeTime(time);
      }
      if (!all) {
        throw new CommandException("nothing to trim; pass --before-offset, --before-time or --all");
      }
      return new Trim.All();
    }
  }
}
