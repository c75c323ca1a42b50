package io.penstock.operations.cluster;

import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;

/** Plans where replicas go. It only computes, and moves as few replicas as it can. */
public final class MovePlanner {
  private final Map<TopicPartition, List<Integer>> original;
  private final Map<TopicPartition, List<Integer>> planned =
      new TreeMap<>(ClusterQueries.PARTITION_ORDER);
  private final Map<Integer, String> racks;
  private final Map<Integer, Integer> replicaCounts = new HashMap<>();

  public record Move(String topic, int partition, List<Integer> from, List<Integer> to) {
    public TopicPartition topicPartition() {
      return new TopicPartition(topic, partition);
    }
  }

  /**
   * @param replicas each partition's brokers, the preferred leader first
   * @param racks the brokers that may receive replicas, with their rack or ""
   */
  public MovePlanner(Map<TopicPartition, List<Integer>> replicas, Map<Integer, String> racks) {
    this.original = replicas;
    this.racks = new TreeMap<>(racks);
    replicas.forEach((partition, brokers) -> planned.put(partition, new ArrayList<>(brokers)));
    replicas.values().forEach(all -> all.forEach(id -> replicaCounts.merge(id, 1, Integer::sum)));
  }

  /** Takes every replica off a broker, which must not be one that may receive them. */
  public List<Move> drain(int broker) {
    for (var entry : planned.entrySet()) {
      List<Integer> replicas = entry.getValue();
      if (replicas.contains(broker)) {
        Optional<Integer> target = bestTarget(replicas, broker);
        if (target.isEmpty()) {
          throw new CommandException(
              "every other running broker already holds %s; add a broker first"
                  .formatted(entry.getKey()));
        }
        replace(replicas, broker, target.get());
      }
    }
    return moves();
  }

  /** Evens out replicas, never onto fewer racks, and then preferred leaders. */
  public List<Move> rebalance() {
    // Each step lowers the sum of the squared counts, so both loops end.
    boolean gained = true;
    while (gained) {
      gained = spreadReplicas();
    }
    Map<Integer, Integer> leaderCounts = new HashMap<>();
    planned.values().forEach(replicas -> leaderCounts.merge(replicas.getFirst(), 1, Integer::sum));
    gained = true;
    while (gained) {
      gained = spreadLeaders(leaderCounts);
    }
    return moves();
  }

  private boolean spreadReplicas() {
    boolean gained = false;
    for (List<Integer> replicas : planned.values()) {
      for (int source : List.copyOf(replicas).reversed()) {
        int target = bestTarget(replicas, source).orElse(source);
        if (racks.containsKey(source)
            && load(source) - load(target) > 1
            && rackmates(replicas, source, target) <= rackmates(replicas, source, source)) {
          replace(replicas, source, target);
          gained = true;
        }
      }
    }
    return gained;
  }

  private boolean spreadLeaders(Map<Integer, Integer> counts) {
    boolean gained = false;
    for (List<Integer> replicas : planned.values()) {
      int leader = replicas.getFirst();
      int idlest =
          replicas.stream()
              .filter(racks::containsKey)
              .min(Comparator.comparingInt(id -> counts.getOrDefault(id, 0)))
              .orElse(leader);
      if (counts.getOrDefault(leader, 0) - counts.getOrDefault(idlest, 0) > 1) {
        Collections.swap(replicas, 0, replicas.indexOf(idlest));
        counts.merge(leader, -1, Integer::sum);
        counts.merge(idlest, 1, Integer::sum);
        gained = true;
      }
    }
    return gained;
  }

  private Optional<Integer> bestTarget(List<Integer> replicas, int leaving) {
    return racks.keySet().stream()
        .filter(id -> !replicas.contains(id))
        .min(
            Comparator.<Integer>comparingLong(id -> rackmates(replicas, leaving, id))
                .thenComparingInt(this::load));
  }

  /** How many of the replicas that stay are in the same rack as {@code broker}. */
  private long rackmates(List<Integer> replicas, int leaving, int broker) {
    String rack = racks.getOrDefault(broker, "");
    return rack.isEmpty()
        ? 0
        : replicas.stream().filter(id -> id != leaving && rack.equals(racks.get(id))).count();
  }

  private int load(int broker) {
    return replicaCounts.getOrDefault(broker, 0);
  }

  private void replace(List<Integer> replicas, int source, int target) {
    replicas.set(replicas.indexOf(source), target);
    replicaCounts.merge(source, -1, Integer::sum);
    replicaCounts.merge(target, 1, Integer::sum);
  }

  private List<Move> moves() {
    List<Move> moves = new ArrayList<>();
    planned.forEach(
        (partition, to) -> {
          List<Integer> from = original.getOrDefault(partition, to);
          if (!from.equals(to)) {
            moves.add(new Move(partition.topic(), partition.partition(), from, List.copyOf(to)));
          }
        });
    return moves;
  }
}
