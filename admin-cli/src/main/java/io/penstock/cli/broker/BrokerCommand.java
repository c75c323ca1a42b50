package io.penstock.cli.broker;

import io.penstock.broker.Broker;
import io.penstock.broker.BrokerSettings;
import io.penstock.broker.config.NodeSettings;
import io.penstock.broker.config.Settings;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.StopSignal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code penstock broker}. */
@Command(
    name = "broker",
    description = {
      "Run a broker in the foreground, until SIGTERM or Ctrl-C.",
      "An empty data folder is formatted. With no settings it listens on 127.0.0.1:9092."
    })
public final class BrokerCommand implements Callable<Integer> {
  /** Part of the line that a broker logs once it serves clients. */
  public static final String READY = "is ready on";

  /** Flushing a large page cache takes time. If it is cut short, the next start recovers. */
  private static final Duration SHUTDOWN_GRACE = Duration.ofMinutes(5);

  /** A voter can wait for its peers without end, so a stop doesn't wait long for the start. */
  private static final Duration START_GRACE = Duration.ofSeconds(5);

  private static final String OVERRIDE = "--override";

  /** Quotes and backslashes mean something to picocli. */
  private static final Pattern PLAIN_SETTING = Pattern.compile("(\\w[\\w.-]*)=([^\"\\\\]+)");

  private static final Pattern PLAIN_PATH = Pattern.compile("[\\w./][\\w./ -]*");

  private final Console console;

  @Parameters(arity = "0..1", paramLabel = "FILE", description = "Settings, as properties.")
  @Nullable Path file;

  @Option(
      names = OVERRIDE,
      paramLabel = "KEY=VALUE",
      description = "A setting, which wins over the file and the environment.")
  Map<String, String> overrides = new LinkedHashMap<>();

  BrokerCommand(Console console) {
    this.console = console;
  }

  /**
   * Reads {@code broker [FILE] [--override KEY=VALUE]...} without picocli, which would take a sixth
   * of the start and which no class cache can hold. Null for any other line, right or wrong.
   */
  public static @Nullable BrokerCommand ofPlainArguments(Console console, String[] args) {
    if (args.length == 0 || !args[0].equals("broker")) {
      return null;
    }
    var command = new BrokerCommand(console);
    for (int i = 1; i < args.length; i++) {
      if (args[i].equals(OVERRIDE) && i + 1 < args.length) {
        Matcher setting = PLAIN_SETTING.matcher(args[++i]);
        if (!setting.matches()) {
          return null;
        }
        command.overrides.put(setting.group(1), setting.group(2));
      } else if (command.file == null && PLAIN_PATH.matcher(args[i]).matches()) {
        command.file = Path.of(args[i]);
      } else {
        return null;
      }
    }
    return command;
  }

  @Override
  public Integer call() throws Exception {
    Settings settings = BrokerSettings.load(Optional.ofNullable(file), overrides, System.getenv());
    StopSignal stop = console.stopSignal(SHUTDOWN_GRACE);
    var starting =
        CompletableFuture.supplyAsync(() -> Broker.start(settings), BrokerCommand::spawn);
    var _ = starting.whenComplete((broker, _) -> raiseWhenDown(broker, stop));
    var _ = starting.thenRun(ClassCache::makeInBackground);
    stop.await();

    Broker broker;
    try {
      broker = starting.get(START_GRACE.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      console.note("The broker was stopped before it had started.");
      return 0;
    }
    broker.close();
    // Throws if the broker went down by itself.
    broker.stopped().get();
    console.note("Broker " + settings.get(NodeSettings.NODE_ID) + " has stopped.");
    return 0;
  }

  private static void spawn(Runnable task) {
    Thread.ofPlatform().name("start").start(task);
  }

  private static void raiseWhenDown(@Nullable Broker broker, StopSignal stop) {
    if (broker == null) {
      stop.raise();
    } else {
      var _ = broker.stopped().whenComplete((_, _) -> stop.raise());
    }
  }
}
