package io.penstock.cli;

import io.penstock.bench.Bench;
import io.penstock.bench.Experiment;
import io.penstock.bench.LoadJava;
import io.penstock.bench.report.Report;
import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.client.Transport;
import io.penstock.operations.CommandException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "bench",
    description = {
      "Measure Penstock beside Apache Kafka and Aeron, or measure a running cluster.",
      "Without --bootstrap-server it starts each system in turn, and has Maven fetch the peers."
    })
final class BenchCommand implements Callable<Void> {
  private final Console console;

  @Spec CommandSpec spec = CommandSpec.create();

  @Parameters(
      paramLabel = "EXPERIMENT",
      description =
          "Any of everyday-64, everyday-1000, ping-64, ping-1000, compressed, threads, everyday-1,"
              + " quiet, transactions-1, transactions-64, commit-1, commit-64, jobs-1, jobs-16,"
              + " job-ping, streams, small, large, ping, paced, duplex, replicated, replicated-ping,"
              + " fan-out, idle, start, failover, scale, bandwidth and latency. Default: all but"
              + " scale, which writes 22 GB, and the last two, which need --transport rdma. With"
              + " --java: everyday-64, ping-64, small and ping.")
  List<String> names = List.of();

  @Mixin ConnectOptions connection = new ConnectOptions();

  @Option(
      names = "--transport",
      paramLabel = "T",
      description = "For Penstock's clients: ${COMPLETION-CANDIDATES}. Default: shm.")
  Transport transport = Transport.SHM;

  @Option(
      names = "--listen",
      paramLabel = "ADDRESS",
      description = "Where brokers listen; for rdma, the device's address. Default: 127.0.0.1.")
  String host = "127.0.0.1";

  @Option(
      names = "--broker-shell",
      paramLabel = "COMMAND",
      description =
          "Runs a command on the host of the first bootstrap server, as 'ssh HOST' does. With it,"
              + " bandwidth and latency also run perftest between the two hosts.")
  String brokerShell = "";

  @Option(names = "--no-peers", description = "Measure Penstock alone.")
  boolean noPeers;

  @Option(
      names = "--java",
      paramLabel = "HOME",
      description =
          "Compare Penstock's clients on the Java in this folder with the same on the command's"
              + " own, and measure nothing else. May be repeated.")
  List<Path> javaHomes = List.of();

  @Option(names = "--runs", paramLabel = "N", description = "Runs after the warm-up. Default: 3.")
  int runs = 3;

  @Option(
      names = "--effort",
      paramLabel = "FACTOR",
      description = "Scales the records and the time of each run. Default: 1.")
  double effort = 1;

  @Option(
      names = "--data",
      paramLabel = "FOLDER",
      description = "Where brokers keep their data, on a disk. Default: the current folder.")
  Path dataFolder = Path.of("");

  @Option(
      names = "--out",
      paramLabel = "NAME",
      description = "Write NAME.json and NAME.html. Default: penstock-bench.")
  String out = "penstock-bench";

  @Option(
      names = "--peers",
      paramLabel = "FOLDER",
      description = "Where the peers' libraries are kept. Default: ~/.cache/penstock.")
  Path peersFolder = Path.of(System.getProperty("user.home"), ".cache", "penstock");

  BenchCommand(Console console) {
    this.console = console;
  }

  @Override
  public Void call() throws Exception {
    if (runs < 1 || !(effort > 0)) {
      throw new CommandException("--runs and --effort must be above 0");
    }
    Map<String, String> cluster = new HashMap<>();
    if (spec.commandLine().getParseResult().hasMatchedOption("--bootstrap-server")) {
      connection.settings().forEach((key, value) -> cluster.put(key, value.toString()));
    }
    if (cluster.isEmpty() && !brokerShell.isBlank()) {
      throw new CommandException("--broker-shell is for a running broker; add --bootstrap-server");
    }
    List<Experiment> experiments = chosen(!cluster.isEmpty());
    List<LoadJava> javas = new ArrayList<>();
    for (Path home : javaHomes) {
      javas.add(LoadJava.at(home));
    }
    var bench =
        new Bench(
            new Bench.Options(
                Path.of(System.getProperty("penstock.home", "."), "bin", "penstock"),
                peersFolder,
                Files.createDirectories(dataFolder.toAbsolutePath()),
                host,
                cluster,
                brokerShell.isBlank() ? List.of() : List.of(brokerShell.strip().split("\\s+")),
                transport.toString(),
                !noPeers,
                runs,
                effort),
            console::note);
    // Brokers and loads must not outlive an interrupted benchmark.
    Runnable endChildren =
        () -> ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly);
    Runtime.getRuntime().addShutdownHook(new Thread(endChildren));

    List<Report.Experiment> results = new ArrayList<>();
    for (Experiment experiment : experiments) {
      for (Report.Experiment result :
          javas.isEmpty() ? List.of(bench.run(experiment)) : bench.compare(experiment, javas)) {
        results.add(result);
        console.print(result.toText());
      }
      // Written as it grows, so that a failure late in a long run loses nothing.
      var report = new Report(bench.conditions(), results);
      Files.writeString(Path.of(out + ".json"), report.toJson());
      Files.writeString(Path.of(out + ".html"), report.toHtml());
    }
    console.note("Wrote " + out + ".json and " + out + ".html");
    return null;
  }

  private List<Experiment> chosen(boolean runningCluster) {
    if (names.isEmpty() && !javaHomes.isEmpty()) {
      return List.of(Experiment.EVERYDAY_64, Experiment.PING_64, Experiment.SMALL, Experiment.PING);
    } else if (names.isEmpty()) {
      return runningCluster
          ? List.of(
              Experiment.EVERYDAY_64,
              Experiment.PING_64,
              Experiment.SMALL,
              Experiment.LARGE,
              Experiment.PING,
              Experiment.PACED)
          : Stream.of(Experiment.values())
              .filter(each -> each != Experiment.SCALE && !each.needsRdma())
              .toList();
    }
    return names.stream().map(name -> named(name, runningCluster)).toList();
  }

  private Experiment named(String name, boolean runningCluster) {
    Experiment experiment =
        Stream.of(Experiment.values())
            .filter(each -> each.name().equals(name.toUpperCase(Locale.ROOT).replace('-', '_')))
            .findAny()
            .orElseThrow(
                () -> new CommandException("There is no experiment " + name + "; see --help"));
    if (runningCluster && !experiment.suitsAnyCluster()) {
      throw new CommandException(name + " starts its own broker; leave out --bootstrap-server");
    } else if (experiment.needsRdma() && transport != Transport.RDMA) {
      throw new CommandException(name + " measures RDMA; add --transport rdma");
    } else if (!javaHomes.isEmpty() && !experiment.comparesJavas()) {
      throw new CommandException(name + " measures the broker; leave out --java");
    }
    return experiment;
  }
}
