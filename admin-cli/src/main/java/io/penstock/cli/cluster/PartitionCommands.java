package io.penstock.cli.cluster;

import static java.util.stream.Collectors.joining;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.cli.console.ProgressLine;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.PartlyDoneException;
import io.penstock.operations.cluster.Elections;
import io.penstock.operations.cluster.Elections.Handover;
import io.penstock.operations.cluster.MovePlanner.Move;
import io.penstock.operations.cluster.Moves;
import io.penstock.operations.cluster.Throttles;
import io.penstock.operations.text.Text;
import io.penstock.operations.text.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * {@code cluster move}, {@code moves}, {@code throttle} and {@code elect}: replicas and leaders,
 * placed by hand.
 */
abstract class PartitionCommands implements Callable<Integer> {
  final Console console;

  @Mixin ConnectOptions connection = new ConnectOptions();
  @Mixin JsonOption report;

  PartitionCommands(Console console) {
    this.console = console;
    this.report = new JsonOption(console);
  }

  abstract void run(Admin admin) throws ExecutionException, InterruptedException;

  @Override
  public Integer call() throws Exception {
    connection.tell(this::run);
    return 0;
  }

  @Command(name = "move", description = "Move one partition to the brokers that you name.")
  static final class MoveOne extends PartitionCommands {
    @Parameters(paramLabel = "TOPIC", description = "The topic.")
    String topic = "";

    @Option(
        names = "--partition",
        paramLabel = "N",
        required = true,
        description = "Its partition.")
    int number;

    @ArgGroup(multiplicity = "1")
    Target target = new Target();

    @Option(names = "--fewer-replicas", description = "Accept fewer copies than it has now.")
    boolean fewerReplicas;

    @Option(names = "--dry-run", description = "Only show the move.")
    boolean dryRun;

    @Mixin ThrottleOption throttle;

    static final class Target {
      @Option(
          names = "--to",
          split = ",",
          paramLabel = "ID",
          description = "The broker of every replica, the leader first.")
      List<Integer> brokers = new ArrayList<>();

      @Option(names = "--cancel", description = "Give up the move that is under way.")
      boolean cancel;
    }

    MoveOne(Console console) {
      super(console);
      throttle = new ThrottleOption(console);
    }

    @Override
    void run(Admin admin) throws ExecutionException, InterruptedException {
      throttle.check();
      if (target.cancel) {
        cancel(admin);
        return;
      }
      Move move = Moves.plan(admin, topic, number, target.brokers);
      TopicPartition partition = move.topicPartition();
      if (move.to().size() < move.from().size() && !fewerReplicas) {
        throw new CommandException(
            "%s would go from %s to %d; name every broker that keeps it, or pass --fewer-replicas"
                .formatted(partition, Text.count(move.from().size(), "replica"), move.to().size()));
      }
      report.rows(Move.class, List.of(move));
      if (dryRun) {
        console.note("Nothing changed; leave out --dry-run to apply.");
        return;
      }
      throttle.move(admin, List.of(move), () -> await(admin, move));
      console.note("Moved %s.%s".formatted(partition, deleted(move.from(), move.to())));
      Elections.hold(admin, ElectionType.PREFERRED, List.of(partition))
          .values()
          .forEach(refusal -> console.note("Its leader stays: " + refusal.getMessage()));
    }

    private void await(Admin admin, Move move) throws ExecutionException, InterruptedException {
      try (ProgressLine progress = console.progress()) {
        Moves.await(
            admin,
            move,
            connection.timeout(),
            () -> progress.update(() -> move.topicPartition() + " is still moving"));
      }
    }

    private void cancel(Admin admin) throws ExecutionException, InterruptedException {
      if (dryRun) {
        throw new CommandException("--cancel has no --dry-run; see 'penstock cluster moves'");
      }
      Move move = Moves.cancel(admin, new TopicPartition(topic, number));
      console.note(
          "%s stays where it was.%s"
              .formatted(move.topicPartition(), deleted(move.to(), move.from())));
    }

    private static String deleted(List<Integer> held, List<Integer> kept) {
      return held.stream()
          .filter(broker -> !kept.contains(broker))
          .map(broker -> " Broker " + broker + " deletes its copy.")
          .collect(joining());
    }
  }

  @Command(name = "moves", description = "List the partitions that are moving.")
  static final class ListMoves extends PartitionCommands {
    ListMoves(Console console) {
      super(console);
    }

    @Override
    void run(Admin admin) throws ExecutionException, InterruptedException {
      report.rows(Move.class, Moves.underWay(admin));
    }
  }

  @Command(
      name = "throttle",
      description = "Limit the copying for the moves under way, or stop limiting it.")
  static final class Throttle extends PartitionCommands {
    @Parameters(
        paramLabel = "SIZE|off",
        description = "The most that each broker copies in, and out, in a second, such as 50MiB.")
    String rate = "";

    Throttle(Console console) {
      super(console);
    }

    @Override
    void run(Admin admin) throws ExecutionException, InterruptedException {
      if (rate.equals("off")) {
        Throttles.clearAll(admin);
        report.rows(Move.class, Moves.underWay(admin));
        console.note("The throttle is off.");
        return;
      }
      List<Move> moves = Throttles.set(admin, List.of(), Units.byteRate("throttle", rate));
      if (moves.isEmpty()) {
        throw new CommandException(
            "nothing is moving; pass --throttle to the command that starts a move");
      }
      report.rows(Move.class, moves);
      console.note("Throttled, until 'penstock cluster throttle off'.");
    }
  }

  @Command(name = "elect", description = "Hand partitions back to their preferred leaders.")
  static final class Elect extends PartitionCommands {
    @Parameters(paramLabel = "TOPIC", arity = "0..1", description = "Default: every topic.")
    @Nullable String topic;

    @Option(names = "--partition", split = ",", paramLabel = "N", description = "Default: all.")
    List<Integer> numbers = new ArrayList<>();

    @Option(names = "--dry-run", description = "Only show whose leader would change.")
    boolean dryRun;

    Elect(Console console) {
      super(console);
    }

    @Override
    void run(Admin admin) throws ExecutionException, InterruptedException {
      if (topic == null && !numbers.isEmpty()) {
        throw new CommandException("--partition needs a topic; name one");
      }
      List<TopicDescription> topics =
          topic == null
              ? ClusterQueries.allTopics(admin, true)
              : List.of(ClusterQueries.topic(admin, topic));
      List<Handover> due =
          topics.stream().flatMap(each -> Elections.due(each, numbers).stream()).toList();
      if (dryRun) {
        report.rows(Handover.class, due);
        console.note("Nothing changed; leave out --dry-run to apply.");
        return;
      }
      var refusals =
          Elections.hold(
              admin, ElectionType.PREFERRED, due.stream().map(Handover::topicPartition).toList());
      List<Handover> done =
          due.stream().filter(each -> !refusals.containsKey(each.topicPartition())).toList();
      report.rows(Handover.class, done);
      if (!refusals.isEmpty()) {
        var first = refusals.entrySet().iterator().next();
        throw new PartlyDoneException(
            first.getValue(),
            "for %s; elected %d of %d".formatted(first.getKey(), done.size(), due.size()));
      }
      console.note("Elected " + Text.count(done.size(), "leader") + ".");
    }
  }
}
