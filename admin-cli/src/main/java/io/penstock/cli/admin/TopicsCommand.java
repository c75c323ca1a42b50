package io.penstock.cli.admin;

import io.penstock.cli.connect.ClusterQueries;
import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.CommandException;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.cli.console.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ElectionNotNeededException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code penstock topics}. */
@Command(name = "topics", description = "Create, list, describe, alter and delete topics.")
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
      @Option(names = "--config", paramLabel = "KEY=VALUE", description = "A topic setting.")
          @Nullable Map<String, String> configs,
      @Option(names = "--if-not-exists", description = "Succeed if the topic is already there.")
          boolean ifNotExists)
      throws Exception {
    NewTopic topic =
        new NewTopic(name, partitions, replicationFactor)
            .configs(Objects.requireNonNullElse(configs, Map.of()));
    try {
      int created = connection.ask(a -> a.createTopics(List.of(topic)).numPartitions(name).get());
      console.note("Created topic %s with %s.".formatted(name, Text.count(created, "partition")));
    } catch (ExecutionException e) {
      if (!(ifNotExists && e.getCause() instanceof TopicExistsException)) {
        throw e;
      }
    }
  }

  @Command(description = "List the topics.")
  void list(@Option(names = "--internal", description = "Include internal topics.") boolean all)
      throws Exception {
    List<TopicDescription> topics = connection.ask(admin -> ClusterQueries.allTopics(admin, all));
    report.rows(Summary.class, topics.stream().map(Summary::of).toList());
  }

  @Command(description = "Show a topic's partitions, offsets and settings.")
  void describe(
      @Parameters(paramLabel = "NAME", description = "The topic.") String name,
      @Option(names = "--all-configs", description = "Include settings left at their default.")
          boolean allConfigs)
      throws Exception {
    TopicDetails details = connection.ask(admin -> TopicDetails.fetch(admin, name, allConfigs));
    report.print(details, details::render);
  }

  @Command(description = "Add partitions to a topic, or change its settings.")
  void alter(
      @Parameters(paramLabel = "NAME", description = "The topic.") String name,
      @Option(names = "--partitions", paramLabel = "N", description = "The new, larger total.")
          @Nullable Integer partitions,
      @Option(names = "--config", paramLabel = "KEY=VALUE", description = "A setting to change.")
          @Nullable Map<String, String> configs,
      @Option(
              names = "--delete-config",
              paramLabel = "KEY",
              description = "A setting to return to its default.")
          @Nullable List<String> deletedConfigs)
      throws Exception {
    List<AlterConfigOp> changes = new ArrayList<>();
    if (configs != null) {
      configs.forEach((k, v) -> changes.add(new AlterConfigOp(new ConfigEntry(k, v), OpType.SET)));
    }
    if (deletedConfigs != null) {
      deletedConfigs.forEach(
          key -> changes.add(new AlterConfigOp(new ConfigEntry(key, ""), OpType.DELETE)));
    }
    if (changes.isEmpty() && partitions == null) {
      throw new CommandException(
          "nothing to alter; pass --partitions, --config or --delete-config");
    }
    connection.tell(
        admin -> {
          ClusterQueries.topic(admin, name);
          // Settings first: they can be changed back, and partitions can't be taken away.
          if (!changes.isEmpty()) {
            var resource = new ConfigResource(ConfigResource.Type.TOPIC, name);
            admin.incrementalAlterConfigs(Map.of(resource, changes)).all().get();
            console.note(
                "Changed %s of %s.".formatted(Text.count(changes.size(), "setting"), name));
          }
          if (partitions != null) {
            admin.createPartitions(Map.of(name, NewPartitions.increaseTo(partitions))).all().get();
            console.note("Topic %s has %s.".formatted(name, Text.count(partitions, "partition")));
          }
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
          for (String name : names) {
            ClusterQueries.topic(admin, name);
          }
          admin.deleteTopics(names).all().get();
        });
    console.note("Deleted " + String.join(", ", names) + ".");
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
          var refusals =
              admin.electLeaders(ElectionType.UNCLEAN, Set.copyOf(offline)).partitions().get();
          List<String> left = new ArrayList<>();
          for (TopicPartition partition : offline) {
            refusals
                .getOrDefault(partition, Optional.empty())
                .filter(refusal -> !(refusal instanceof ElectionNotNeededException))
                .ifPresentOrElse(
                    refusal -> left.add(partition + " stays offline: " + refusal.getMessage()),
                    () -> console.note(partition + " has a leader again."));
          }
          if (!left.isEmpty()) {
            throw new CommandException(String.join("; ", left));
          }
        });
  }

  record Summary(String topic, int partitions, int replicationFactor, long underReplicated) {
    static Summary of(TopicDescription topic) {
      var partitions = topic.partitions();
      return new Summary(
          topic.name(),
          partitions.size(),
          partitions.getFirst().replicas().size(),
          partitions.stream().filter(p -> p.isr().size() < p.replicas().size()).count());
    }
  }
}
