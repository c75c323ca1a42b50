package io.penstock.operations.cluster;

import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.cluster.MovePlanner.Move;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.IntConsumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.PartitionReassignment;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;

/** Starts, lists, awaits and cancels moves of replicas. The cluster does the copying. */
public final class Moves {
  private static final Duration POLL_PAUSE = Duration.ofMillis(250);

  private Moves() {}

  /** Each partition's brokers, the preferred leader first. In mid-move, the new and the old. */
  public static Map<TopicPartition, List<Integer>> replicas(List<TopicDescription> topics) {
    Map<TopicPartition, List<Integer>> replicas = new HashMap<>();
    for (TopicDescription topic : topics) {
      for (var info : topic.partitions()) {
        replicas.put(
            new TopicPartition(topic.name(), info.partition()),
            ClusterQueries.ids(info.replicas()));
      }
    }
    return replicas;
  }

  /** The running brokers, with their rack or "". */
  public static Map<Integer, String> racks(Admin admin)
      throws ExecutionException, InterruptedException {
    Map<Integer, String> racks = new HashMap<>();
    for (Node node : admin.describeCluster().nodes().get()) {
      racks.put(node.id(), Objects.requireNonNullElse(node.rack(), ""));
    }
    return racks;
  }

  /** Checks a move of one partition, and changes nothing. */
  public static Move plan(Admin admin, String name, int number, List<Integer> to)
      throws ExecutionException, InterruptedException {
    TopicDescription topic = ClusterQueries.topic(admin, name);
    TopicPartition partition = ClusterQueries.partitions(topic, List.of(number)).getFirst();
    if (to.isEmpty() || Set.copyOf(to).size() < to.size()) {
      throw new CommandException("each replica needs a broker of its own; name each once");
    }
    List<Integer> from =
        underWay(admin, partition)
            .map(Move::from)
            .orElse(ClusterQueries.ids(topic.partitions().get(number).replicas()));
    Set<Integer> running = racks(admin).keySet();
    for (int broker : to) {
      if (!from.contains(broker) && !running.contains(broker)) {
        throw new CommandException(
            "broker %d is not running; 'penstock cluster status' shows the brokers"
                .formatted(broker));
      }
    }
    return new Move(name, number, from, to);
  }

  public static void start(Admin admin, List<Move> moves)
      throws ExecutionException, InterruptedException {
    Map<TopicPartition, Optional<NewPartitionReassignment>> request = new HashMap<>();
    for (Move move : moves) {
      request.put(move.topicPartition(), Optional.of(new NewPartitionReassignment(move.to())));
    }
    admin.alterPartitionReassignments(request).all().get();
  }

  /** Leaves the partition on the brokers that it had, and returns the move that was given up. */
  public static Move cancel(Admin admin, TopicPartition partition)
      throws ExecutionException, InterruptedException {
    Move move =
        underWay(admin, partition)
            .orElseThrow(
                () ->
                    new CommandException(
                        partition + " is not moving; 'penstock cluster moves' shows what is"));
    admin.alterPartitionReassignments(Map.of(partition, Optional.empty())).all().get();
    return move;
  }

  public static List<Move> underWay(Admin admin) throws ExecutionException, InterruptedException {
    return admin.listPartitionReassignments().reassignments().get().entrySet().stream()
        .sorted(Map.Entry.comparingByKey(ClusterQueries.PARTITION_ORDER))
        .map(entry -> move(entry.getKey(), entry.getValue()))
        .toList();
  }

  /** Waits until nothing moves, which takes as long as there is data, and reports what is left. */
  public static void awaitAll(Admin admin, IntConsumer partitionsLeft)
      throws ExecutionException, InterruptedException {
    for (int left = underWay(admin).size(); left > 0; left = underWay(admin).size()) {
      partitionsLeft.accept(left);
      Thread.sleep(POLL_PAUSE);
    }
  }

  /**
   * Waits for one move, and fails if somebody cancels or redirects it.
   *
   * @param staleness how long the broker that answers may take to hear of a change
   */
  public static void await(Admin admin, Move move, Duration staleness, Runnable stillMoving)
      throws ExecutionException, InterruptedException {
    long seenNs = System.nanoTime();
    while (true) {
      if (underWay(admin, move.topicPartition()).isPresent()) {
        seenNs = System.nanoTime();
        stillMoving.run();
      } else {
        var now = replicas(List.of(ClusterQueries.topic(admin, move.topic())));
        if (move.to().equals(now.get(move.topicPartition()))) {
          return;
        }
        if (System.nanoTime() - seenNs > staleness.toNanos()) {
          throw new CommandException(
              "the move of %s was cancelled or changed; see 'penstock topics describe'"
                  .formatted(move.topicPartition()));
        }
      }
      Thread.sleep(POLL_PAUSE);
    }
  }

  private static Optional<Move> underWay(Admin admin, TopicPartition partition)
      throws ExecutionException, InterruptedException {
    var moving = admin.listPartitionReassignments(Set.of(partition)).reassignments().get();
    return Optional.ofNullable(moving.get(partition)).map(found -> move(partition, found));
  }

  private static Move move(TopicPartition partition, PartitionReassignment state) {
    List<Integer> from = new ArrayList<>(state.replicas());
    from.removeAll(state.addingReplicas());
    List<Integer> to = new ArrayList<>(state.replicas());
    to.removeAll(state.removingReplicas());
    return new Move(partition.topic(), partition.partition(), from, to);
  }
}
