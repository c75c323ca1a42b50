package io.penstock.cli.cluster;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.cli.console.ProgressLine;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.cluster.Elections;
import io.penstock.operations.cluster.MovePlanner;
import io.penstock.operations.cluster.MovePlanner.Move;
import io.penstock.operations.cluster.Moves;
import io.penstock.operations.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code cluster drain} and {@code cluster rebalance} share: plan, reassign, wait, elect. */
abstract class MoveCommand implements Callable<Integer> {
  private final Console console;

  @Mixin ConnectOptions connection = new ConnectOptions();
  @Mixin JsonOption report;
  @Mixin ThrottleOption throttle;

  @Option(names = "--dry-run", description = "Only show the moves.")
  boolean dryRun;

  MoveCommand(Console console) {
    this.console = console;
    this.report = new JsonOption(console);
    this.throttle = new ThrottleOption(console);
  }

  abstract List<Move> plan(Map<TopicPartition, List<Integer>> replicas, Map<Integer, String> racks);

  @Override
  public Integer call() throws Exception {
    throttle.check();
    connection.tell(this::move);
    return 0;
  }

  private void move(Admin admin) throws ExecutionException, InterruptedException {
    // In mid-move a partition lists its old and its new replicas, which would mislead the plan.
    if (!dryRun) {
      awaitMoves(admin);
    } else if (!Moves.underWay(admin).isEmpty()) {
      throw new CommandException("replicas are still moving; try again when they have arrived");
    }
    var replicas = Moves.replicas(ClusterQueries.allTopics(admin, true));
    List<Move> moves = plan(replicas, Moves.racks(admin));
    report.rows(Move.class, moves);
    if (dryRun) {
      console.note("Nothing changed; leave out --dry-run to apply.");
      return;
    }
    if (!moves.isEmpty()) {
      throttle.move(admin, moves, () -> awaitMoves(admin));
    }
    electPreferredLeaders(admin, replicas);
    console.note("Moved " + Text.count(moves.size(), "partition") + ".");
  }

  /** Copying takes as long as there is data. Ctrl-C ends the wait, and the cluster carries on. */
  private void awaitMoves(Admin admin) throws ExecutionException, InterruptedException {
    try (ProgressLine progress = console.progress()) {
      Moves.awaitAll(
          admin, left -> progress.update(() -> Text.count(left, "partition") + " still moving"));
    }
  }

  private void electPreferredLeaders(Admin admin, Map<TopicPartition, List<Integer>> replicas)
      throws ExecutionException, InterruptedException {
    int refused = Elections.hold(admin, ElectionType.PREFERRED, replicas.keySet()).size();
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
