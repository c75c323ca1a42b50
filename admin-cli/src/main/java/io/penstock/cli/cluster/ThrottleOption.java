package io.penstock.cli.cluster;

import io.penstock.cli.console.Console;
import io.penstock.operations.CommandException;
import io.penstock.operations.cluster.MovePlanner.Move;
import io.penstock.operations.cluster.Moves;
import io.penstock.operations.cluster.Throttles;
import io.penstock.operations.text.Units;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code --throttle}, for the commands that move replicas. */
final class ThrottleOption {
  /** Waits for moves. */
  interface Arrival {
    void await() throws ExecutionException, InterruptedException;
  }

  private final Console console;

  @Option(
      names = "--throttle",
      paramLabel = "SIZE",
      description = "The most that each broker copies in, and out, in a second, such as 50MiB.")
  @Nullable String rate;

  ThrottleOption(Console console) {
    this.console = console;
  }

  /** Refuses a bad rate, also in a dry run. */
  void check() {
    if (rate != null) {
      var _ = Units.byteRate("--throttle", rate);
    }
  }

  /** Starts the moves, under the throttle if there is one, and removes that once they are over. */
  void move(Admin admin, List<Move> moves, Arrival arrival)
      throws ExecutionException, InterruptedException {
    if (rate == null) {
      Moves.start(admin, moves);
      arrival.await();
      return;
    }
    List<Move> throttled = Throttles.set(admin, moves, Units.byteRate("--throttle", rate));
    console.note("If you end this command, run 'penstock cluster throttle off' after the moves.");
    try {
      Moves.start(admin, moves);
      arrival.await();
    } catch (ExecutionException | CommandException failure) { // Refused, or cancelled.
      try {
        clear(admin, throttled);
      } catch (ExecutionException also) {
        failure.addSuppressed(also);
      }
      throw failure;
    }
    clear(admin, throttled);
  }

  private void clear(Admin admin, List<Move> throttled)
      throws ExecutionException, InterruptedException {
    console.note(
        Throttles.clearIfDone(admin, throttled)
            ? "The throttle is off again."
            : "Replicas are still moving, so the throttle stays until 'penstock cluster throttle off'.");
  }
}
