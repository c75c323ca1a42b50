package io.penstock.cli.cluster;

import io.penstock.cli.cluster.MovePlanner.Move;
import io.penstock.cli.connect.ClusterQueries;
import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.CommandException;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.cli.console.ProgressLine;
import io.penstock.cli.console.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ElectionNotNeededException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code cluster drain} and {@code cluster rebalance} share: plan, reassign, wait, elect. */
abstract class MoveCommand implements Callable<Integer> {
  private static final Duration POLL_PAUSE = Duration.ofMillis(250);

  private final Console console;

  @Mixin ConnectOptions connection = new ConnectOptions();
  @Mixin JsonOption report;

  @Option(names = "--dry-run", description = "Only show the moves.")
  boolean dryRun;

  MoveCommand(Console console) {
    this.console = console;
    this.report = new JsonOption(console);
  }

  abstract List<Move> plan(Map<TopicPartition, List<Integer>> replicas, Map<Integer, String> racks);

  @Override
  public Integer call() throws Exception {
    connection.tell(this::move);
    return 0;
  }

  private void move(Admin admin) throws ExecutionException, InterruptedException {
    // In mid-move a partition lists its old and its new replicas, which would mislead the plan.
    if (!dryRun) {
      awaitMoves(admin);
    } else if (movesLeft(admin) > 0) {
      throw new CommandException("replicas are still moving; try again when they have arrived");
    }
    Map<Integer, String> racks = new HashMap<>();
    for (Node node : admin.describeCluster().nodes().get()) {
      racks.put(node.id(), Objects.requireNonNullElse(node.rack(), ""));
    }
    Map<TopicPartition, List<Integer>> replicas = new HashMap<>();
    for (TopicDescription topic : ClusterQueries.allTopics(admin, true)) {
      for (var info : topic.partitions()) {
        replicas.put(
            new TopicPartition(topic.name(), info.partition()),
            ClusterQueries.ids(info.replicas()));
      }
    }
    List<Move> moves = plan(replicas, racks);
    report.rows(Move.class, moves);
    if (dryRun) {
      console.note("Nothing changed; leave out --dry-run to apply.");
      return;
    }
    if (!moves.isEmpty()) {
      Map<TopicPartition, Optional<NewPartitionReassignment>> request = new HashMap<>();
      for (Move move : moves) {
        request.put(move.topicPartition(), Optional.of(new NewPartitionReassignment(move.to())));
      }
      admin.alterPartitionReassignments(request).all().get();
      awaitMoves(admin);
    }
    electPreferredLeaders(admin, replicas);
    console.note("Moved " + Text.count(moves.size(), "partition") + ".");
  }

  /** Copying takes as long as there is data. Ctrl-C ends the wait, and the cluster carries on. */
  private void awaitMoves(Admin admin) throws ExecutionException, InterruptedException {
    try (ProgressLine progress = console.progress()) {
      for (int left = movesLeft(admin); left > 0; left = movesLeft(admin)) {
        String status = Text.count(left, "partition") + " still moving";
        progress.update(() -> status);
        Thread.sleep(POLL_PAUSE);
      }
    }
  }

  private static int movesLeft(Admin admin) throws ExecutionException, InterruptedException {
    return admin.listPartitionReassignments().reassignments().get().size();
  }

  private void electPreferredLeaders(Admin admin, Map<TopicPartition, List<Integer>> replicas)
      throws ExecutionException, InterruptedException {
    long refused =
        admin
            .electLeaders(ElectionType.PREFERRED, replicas.keySet())
            .partitions()
            .get()
            .values()
            .stream()
            .flatMap(Optional::stream)
            .filter(failure -> !(failure instanceof ElectionNotNeededException))
            .count();
    if (refused > 0) {
      console.note(
          "The preferred leader of %s is not in sync; see 'penstock cluster status'."
              .formatted(Text.count(refused, "partition")));
    }
  }

  @Command(name = "drain", description = "Move every replica off a broker, so that it can go.")
  static final class Drain extends MoveCommand {
    @Parameters(paramLabel = "ID", description = "The broker's node.id.")
    int broker;

    Drain(Console console) {
      super(console);
    }

    @Override
    List<Move> plan(Map<TopicPartition, List<Integer>> replicas, Map<Integer, String> racks) {
      boolean running = racks.remove(broker) != null;
      List<Move> moves = new MovePlanner(replicas, racks).drain(broker);
      if (!running && moves.isEmpty()) {
        throw new CommandException(
            "there is no broker %d; 'penstock cluster status' shows them".formatted(broker));
      }
      return moves;
    }
  }

  @Command(name = "rebalance", description = "Even out replicas and leaders over the brokers.")
  static final class Rebalance extends MoveCommand {
    @Option(
        names = "--without",
        split = ",",
        paramLabel = "ID",
        description = "A broker to leave as it is, such as one that was drained.")
    List<Integer> without = new ArrayList<>();

    Rebalance(Console console) {
      super(console);
    }

    @Override
    List<Move> plan(Map<TopicPartition, List<Integer>> replicas, Map<Integer, String> racks) {
      without.forEach(racks::remove);
      return new MovePlanner(replicas, racks).rebalance();
    }
  }
}
