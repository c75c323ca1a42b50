package io.penstock.cli.admin;

import static java.util.Objects.requireNonNull;

import io.penstock.cli.connect.ClusterQueries;
import io.penstock.cli.connect.TimeConverter;
import io.penstock.cli.console.CommandException;
import io.penstock.cli.operation.GroupDetails;
import io.penstock.cli.operation.GroupMembers;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options and the work of {@code groups reset-offsets}. */
final class OffsetReset {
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

  record Move(String topic, int partition, @Nullable Long from, long to) {}

  List<Move> run(Admin admin) throws ExecutionException, InterruptedException {
    if (execute && dryRun) {
      throw new CommandException("--execute contradicts --dry-run; pass one of them");
    }
    Optional<GroupMembers> members = GroupMembers.find(admin, group);
    Optional<String> protocol = members.flatMap(GroupMembers::protocol);
    if (protocol.isPresent()) {
      throw new CommandException(
          "'%s' is a %s group, which keeps no offsets; name a group of consumers"
              .formatted(group, protocol.get()));
    }
    boolean shared = share || members.filter(found -> found.type() == GroupType.SHARE).isPresent();
    Map<TopicPartition, Long> committed =
        shared ? ClusterQueries.shareStarts(admin, group) : GroupDetails.committed(admin, group);
    Set<TopicPartition> partitions = select(admin, committed.keySet());
    Map<TopicPartition, Long> starts =
        ClusterQueries.offsets(admin, partitions, OffsetSpec.earliest());
    Map<TopicPartition, Long> atTime =
        target.time == null
            ? Map.of()
            : ClusterQueries.offsets(
                admin, partitions, OffsetSpec.forTimestamp(target.time.toEpochMilli()));
    Map<TopicPartition, Long> ends = ClusterQueries.offsets(admin, partitions, OffsetSpec.latest());

    List<Move> moves = new ArrayList<>();
    Map<TopicPartition, Long> targets = new HashMap<>();
    for (TopicPartition partition : partitions) {
      Long from = committed.get(partition);
      long to =
          Math.clamp(
              atTime.containsKey(partition) ? atTime.get(partition) : wanted(partition, from),
              requireNonNull(starts.get(partition)),
              requireNonNull(ends.get(partition)));
      moves.add(new Move(partition.topic(), partition.partition(), from, to));
      targets.put(partition, to);
    }
    if (execute) {
      // The broker would refuse too, but in terms of an unknown member.
      if (members.filter(found -> found.count() > 0).isPresent()) {
        throw new CommandException(
            "group '%s' is running; stop its consumers first".formatted(group));
      }
      (shared ? admin.alterShareGroupOffsets(group, targets).all() : commit(admin, targets)).get();
    }
    return moves;
  }

  private Future<Void> commit(Admin admin, Map<TopicPartition, Long> targets) {
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    targets.forEach((partition, offset) -> offsets.put(partition, new OffsetAndMetadata(offset)));
    return admin.alterConsumerGroupOffsets(group, offsets).all();
  }

  private long wanted(TopicPartition partition, @Nullable Long committed) {
    if (target.offset != null) {
      return target.offset;
    }
    if (target.shift == null) {
      return target.earliest ? 0 : Long.MAX_VALUE;
    }
    if (committed == null) {
      throw new CommandException(
          "group '%s' has no offset to shift in %s; use --to-offset".formatted(group, partition));
    }
    return committed + target.shift;
  }

  private Set<TopicPartition> select(Admin admin, Set<TopicPartition> committed)
      throws ExecutionException, InterruptedException {
    Set<TopicPartition> selected = new TreeSet<>(ClusterQueries.PARTITION_ORDER);
    if (topics.isEmpty()) {
      selected.addAll(committed);
    }
    for (String topic : topics) {
      String[] parts = topic.split(":", 2);
      List<TopicPartition> all = ClusterQueries.partitions(ClusterQueries.topic(admin, parts[0]));
      if (parts.length == 1) {
        selected.addAll(all);
        continue;
      }
      for (String number : parts[1].split(",", -1)) {
        if (!number.matches("\\d{1,9}") || Integer.parseInt(number) >= all.size()) {
          throw new CommandException(
              "topic %s has no partition '%s'; give 0 to %d"
                  .formatted(parts[0], number, all.size() - 1));
        }
        selected.add(all.get(Integer.parseInt(number)));
      }
    }
    if (selected.isEmpty()) {
      throw new CommandException(
          "group '%s' has no offsets; check its name, or pass --topic".formatted(group));
    }
    return selected;
  }
}
