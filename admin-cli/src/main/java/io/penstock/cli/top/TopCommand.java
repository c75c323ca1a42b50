package io.penstock.cli.top;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.Json;
import io.penstock.cli.console.StopSignal;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Network;
import io.penstock.operations.CommandException;
import io.penstock.operations.cluster.Sample;
import io.penstock.operations.cluster.Sampler;
import io.penstock.operations.text.Text;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code penstock top}. */
@Command(
    name = "top",
    description = {
      "Watch rates, lag, transports and pinned memory, until Ctrl-C.",
      "A terminal shows the busiest rows that fit. A pipe gets every row of every frame."
    })
public final class TopCommand implements Callable<Integer> {
  private static final Duration STOP_GRACE = Duration.ofSeconds(1);
  private static final double MIN_INTERVAL_SECONDS = 0.1;
  private static final double MAX_INTERVAL_SECONDS = 3600;

  private final Console console;

  @Mixin ConnectOptions connection = new ConnectOptions();

  @Option(
      names = "--interval",
      paramLabel = "SECONDS",
      description = "Time between frames. Default: 2.")
  double intervalSeconds = 2;

  @Option(
      names = {"-n", "--frames"},
      paramLabel = "N",
      description = "Stop after this many frames, and leave them on the screen.")
  @Nullable Long frames;

  @Option(names = "--json", description = "Print a line of JSON for each frame.")
  boolean json;

  TopCommand(Console console) {
    this.console = console;
  }

  @Override
  public Integer call() throws Exception {
    if (!(intervalSeconds >= MIN_INTERVAL_SECONDS && intervalSeconds <= MAX_INTERVAL_SECONDS)) {
      throw new CommandException("--interval is " + intervalSeconds + "; give 0.1 to 3600 seconds");
    }
    if (frames != null && frames < 1) {
      throw new CommandException("--frames is " + frames + "; give 1 or more");
    }
    try (var network = new Network(new ClientSettings(connection.settings()))) {
      connection.tell(admin -> watch(new Sampler(admin, network, connection.timeout())));
    }
    return 0;
  }

  private void watch(Sampler sampler) throws Exception {
    Sample first = sampler.take();
    StopSignal stop = console.stopSignal(STOP_GRACE);
    Duration interval = Duration.ofMillis(Math.round(intervalSeconds * 1000));
    if (console.outIsTerminal() && !json && frames == null) {
      draw(sampler, first, stop, interval);
      return;
    }
    Sample before = first;
    for (long shown = 0; (frames == null || shown < frames) && !stop.await(interval); shown++) {
      Sample now = sampler.take();
      Overview frame = Overview.between(before, now);
      console.println(json ? Json.line(frame) : frame.render(Integer.MAX_VALUE));
      before = now;
    }
  }

  /** Goes on through failures, since those are when an operator watches. */
  private void draw(Sampler sampler, Sample first, StopSignal stop, Duration interval)
      throws InterruptedException {
    var screen = new Screen(console);
    Sample before = first;
    Overview frame = Overview.between(first, first);
    screen.draw(frame.render(screen.height() - 1));
    while (!stop.await(interval)) {
      try {
        Sample now = sampler.take();
        frame = Overview.between(before, now);
        before = now;
        screen.draw(frame.render(screen.height() - 1));
      } catch (ExecutionException e) {
        String cause = Text.escape(Sampler.reason(e));
        screen.draw("Out of date: " + cause + "\n" + frame.render(screen.height() - 2));
      }
    }
  }
}
