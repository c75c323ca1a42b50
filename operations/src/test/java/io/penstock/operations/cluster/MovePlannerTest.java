package io.penstock.operations.cluster;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.operations.cluster.MovePlanner.Move;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class MovePlannerTest {
  @Test
  void drainSpreadsReplicasOverTheOthers() {
    var replicas = partitions(6, List.of(1, 2));
    apply(new MovePlanner(replicas, Map.of(2, "", 3, "", 4, "")).drain(1), replicas);
    assertThat(counts(replicas.values().stream().flatMap(List::stream)))
        .isEqualTo(Map.of(2, 6L, 3, 3L, 4, 3L));
  }

  @Test
  void drainPrefersARackThatHasNoReplicaYet() {
    var placement = new MovePlanner(partitions(4, List.of(1, 2)), Map.of(2, "a", 3, "a", 4, "b"));
    assertThat(placement.drain(1)).extracting(Move::to).containsOnly(List.of(4, 2));
  }

  @Test
  void drainNeverLowersTheReplicationFactor() {
    var placement = new MovePlanner(partitions(1, List.of(1, 2)), Map.of(2, ""));
    assertThatThrownBy(() -> placement.drain(1)).hasMessageContaining("add a broker first");
  }

  @Test
  void rebalanceEvensOutReplicasAndLeadersAndThenHasNothingToDo() {
    var replicas = partitions(12, List.of(1, 2, 3));
    Map<Integer, String> brokers = Map.of(1, "", 2, "", 3, "", 4, "");

    apply(new MovePlanner(replicas, brokers).rebalance(), replicas);

    assertThat(replicas.values()).allSatisfy(r -> assertThat(r).hasSize(3).doesNotHaveDuplicates());
    assertThat(counts(replicas.values().stream().flatMap(List::stream)).values()).containsOnly(9L);
    assertThat(counts(replicas.values().stream().map(List::getFirst)).values()).containsOnly(3L);
    assertThat(new MovePlanner(replicas, brokers).rebalance()).isEmpty();
  }

  @Test
  void rebalanceKeepsReplicasInDifferentRacks() {
    var replicas = partitions(8, List.of(1, 2));
    apply(new MovePlanner(replicas, Map.of(1, "a", 2, "b", 3, "b")).rebalance(), replicas);
    assertThat(counts(replicas.values().stream().flatMap(List::stream)))
        .isEqualTo(Map.of(1, 8L, 2, 4L, 3, 4L));
  }

  private static Map<TopicPartition, List<Integer>> partitions(int count, List<Integer> replicas) {
    Map<TopicPartition, List<Integer>> partitions = new HashMap<>();
    for (int i = 0; i < count; i++) {
      partitions.put(new TopicPartition("t", i), replicas);
    }
    return partitions;
  }

  private static void apply(List<Move> moves, Map<TopicPartition, List<Integer>> replicas) {
    moves.forEach(move -> replicas.put(move.topicPartition(), move.to()));
  }

  private static Map<Integer, Long> counts(Stream<Integer> brokers) {
    return brokers.collect(groupingBy(id -> id, counting()));
  }
}
