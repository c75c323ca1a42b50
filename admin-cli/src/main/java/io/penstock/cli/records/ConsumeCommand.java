package io.penstock.cli.records;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.connect.TransportOption;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.ProgressLine;
import io.penstock.cli.console.StopSignal;
import io.penstock.operations.CommandException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code penstock consume}. */
@Command(name = "consume", description = "Print a line for each record of a topic.")
public final class ConsumeCommand implements Callable<Integer> {
  /** Enough to commit and leave a group, and not too long to wait when the output is blocked. */
  private static final Duration STOP_GRACE = Duration.ofSeconds(10);

  private final Console console;

  @Parameters(paramLabel = "TOPIC", description = "The topic.")
  String topic = "";

  @Option(
      names = "--group",
      paramLabel = "G",
      description = "Share the topic with this group, and resume where it left off.")
  @Nullable String group;

  @Option(
      names = "--share-group",
      paramLabel = "G",
      description = "Work in this share group, in which each record goes to one member.")
  @Nullable String shareGroup;

  @Mixin Range range = new Range();
  @Mixin OutputFormat format = new OutputFormat();
  @Mixin TransportOption transport = new TransportOption();
  @Mixin ConnectOptions connection = new ConnectOptions();

  ConsumeCommand(Console console) {
    this.console = console;
  }

  @Override
  public Integer call() throws Exception {
    if (shareGroup != null && group != null) {
      throw new CommandException("--group and --share-group each name a group; pass one");
    }
    range.check(group != null || shareGroup != null);
    RecordPrinter printer = new RecordPrinter(console, format);
    Map<String, Object> settings = connection.settings();
    transport.applyTo(settings);
    settings.putIfAbsent(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);

    try (RecordSource source = open(settings, printer)) {
      source.start();
      copy(source, printer, console.stopSignal(STOP_GRACE));
      source.finish();
      console.note(ClosingLine.of("Consumed", printer.count(), source.transports()));
    }
    return 0;
  }

  private RecordSource open(Map<String, Object> settings, RecordPrinter printer) {
    if (shareGroup != null) {
      return new ShareSource(connection, settings, topic, shareGroup, range, printer);
    }
    return group == null
        ? new TopicSource(settings, topic, range, printer)
        : new GroupSource(settings, topic, group, range, printer);
  }

  private void copy(RecordSource source, RecordPrinter printer, StopSignal stop) throws Exception {
    // Progress would garble the records on a screen that both reach, even by way of a pipe.
    boolean showProgress = range.isBounded() && console.outIsFile();
    long activeNs = System.nanoTime();
    try (ProgressLine progress = console.progress()) {
      while (printer.count() < range.maxMessages && !source.isAtEnd() && !stop.isRaised()) {
        if (source.print(range.maxMessages - printer.count()) || !source.isReady()) {
          activeNs = System.nanoTime();
        } else if (range.isIdleTooLong(System.nanoTime() - activeNs)) {
          break;
        }
        if (showProgress) {
          progress.update(() -> ClosingLine.of("Consumed", printer.count(), Set.of()));
        }
      }
    } finally {
      printer.flush();
    }
  }
}
