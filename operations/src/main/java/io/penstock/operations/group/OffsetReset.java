package io.penstock.operations.group;

import static java.util.Objects.requireNonNull;

import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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

/** A plan to move a group's offsets. */
public record OffsetReset(String group, boolean shared, boolean running, List<Move> moves) {
  /** Where the group goes. In each partition it gets the nearest offset that exists. */
  public sealed interface Position {}

  public record AtOffset(long offset) implements Position {}

  public record AtTime(Instant time) implements Position {}

  public record Shifted(int records) implements Position {}

  public record Move(String topic, int partition, @Nullable Long from, long to) {}

  /**
   * Changes nothing.
   *
   * @param topics each {@code NAME} or {@code NAME:N,...}; none means all that the group has read
   * @param share whether a group that does not exist is to become a share group
   */
  public static OffsetReset plan(
      Admin admin, String group, List<String> topics, Position position, boolean share)
      throws ExecutionException, InterruptedException {
    Optional<GroupMembers> members = GroupMembers.find(admin, group);
    Optional<String> protocol = members.flatMap(GroupMembers::protocol);
    if (protocol.isPresent()) {
      throw new CommandException(
          "'%s' is a %s group, which keeps no offsets; name a group of consumers"
              .formatted(group, protocol.get()));
    }
    boolean shared = share || members.filter(found -> found.type() == GroupType.SHARE).isPresent();
    Map<TopicPartition, Long> committed = offsets(admin, group, shared);
    Set<TopicPartition> partitions = select(admin, topics, committed.keySet());
    if (partitions.isEmpty()) {
      throw new CommandException(
          "group '%s' has no offsets; check its name, or name a topic".formatted(group));
    }
    Map<TopicPartition, Long> starts =
        ClusterQueries.offsets(admin, partitions, OffsetSpec.earliest());
    Map<TopicPartition, Long> atTime =
        position instanceof AtTime(Instant time)
            ? ClusterQueries.offsets(
                admin, partitions, OffsetSpec.forTimestamp(time.toEpochMilli()))
            : Map.of();
    Map<TopicPartition, Long> ends = ClusterQueries.offsets(admin, partitions, OffsetSpec.latest());

    List<Move> moves = new ArrayList<>();
    for (TopicPartition partition : partitions) {
      Long from = committed.get(partition);
      long wanted =
          switch (position) {
            case AtOffset(long offset) -> offset;
            case AtTime _ -> requireNonNull(atTime.get(partition));
            case Shifted(int records) when from != null -> from + records;
            case Shifted _ ->
                throw new CommandException(
                    "group '%s' has no offset to shift in %s; give it an offset first"
                        .formatted(group, partition));
          };
      long to =
          Math.clamp(
              wanted, requireNonNull(starts.get(partition)), requireNonNull(ends.get(partition)));
      moves.add(new Move(partition.topic(), partition.partition(), from, to));
    }
    return new OffsetReset(
        group, shared, members.filter(found -> found.count() > 0).isPresent(), moves);
  }

  /** The plan of moves that were shown earlier, unless the group has moved since. */
  public static OffsetReset asPreviewed(Admin admin, String group, List<Move> moves)
      throws ExecutionException, InterruptedException {
    Optional<GroupMembers> members = GroupMembers.find(admin, group);
    boolean shared = members.filter(found -> found.type() == GroupType.SHARE).isPresent();
    Map<TopicPartition, Long> committed = offsets(admin, group, shared);
    for (Move move : moves) {
      var partition = new TopicPartition(move.topic(), move.partition());
      if (!Objects.equals(committed.get(partition), move.from())) {
        throw new CommandException(
            "group '%s' has moved in %s since the preview, so nothing was changed; preview again"
                .formatted(group, partition));
      }
    }
    return new OffsetReset(
        group, shared, members.filter(found -> found.count() > 0).isPresent(), moves);
  }

  public void apply(Admin admin) throws ExecutionException, InterruptedException {
    // The broker would refuse too, but in terms of an unknown member.
    if (running) {
      throw new CommandException(
          "group '%s' is running; stop its consumers first".formatted(group));
    }
    Map<TopicPartition, Long> targets = new HashMap<>();
    moves.forEach(
        move -> targets.put(new TopicPartition(move.topic(), move.partition()), move.to()));
    (shared ? admin.alterShareGroupOffsets(group, targets).all() : commit(admin, targets)).get();
  }

  private static Map<TopicPartition, Long> offsets(Admin admin, String group, boolean shared)
      throws ExecutionException, InterruptedException {
    return shared ? ClusterQueries.shareStarts(admin, group) : GroupDetails.committed(admin, group);
  }

  private Future<Void> commit(Admin admin, Map<TopicPartition, Long> targets) {
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    targets.forEach((partition, offset) -> offsets.put(partition, new OffsetAndMetadata(offset)));
    return admin.alterConsumerGroupOffsets(group, offsets).all();
  }

  private static Set<TopicPartition> select(
      Admin admin, List<String> topics, Set<TopicPartition> committed)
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
    return selected;
  }
}
