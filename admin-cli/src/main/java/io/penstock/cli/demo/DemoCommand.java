package io.penstock.cli.demo;

import io.penstock.broker.Broker;
import io.penstock.cli.connect.TransportOption;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.cli.console.StopSignal;
import io.penstock.client.PenstockClient;
import io.penstock.console.WebConsole;
import io.penstock.console.server.WebServer;
import io.penstock.operations.CommandException;
import io.penstock.operations.text.Text;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code penstock demo}. */
@Command(
    name = "demo",
    description = "Start a temporary broker, write records, read them back and show how fast.")
public final class DemoCommand implements Callable<Integer> {
  private static final long DEFAULT_RECORDS = 5_000_000;

  /** With batch framing and room to spare. */
  private static final int DISK_BYTES_PER_RECORD = 128;

  private final Console console;

  @Mixin TransportOption transport = new TransportOption();
  @Mixin JsonOption report;

  @Option(names = "--records", paramLabel = "N", description = "Default: ${DEFAULT-VALUE}.")
  long records = DEFAULT_RECORDS;

  @Option(
      names = "--console",
      description =
          "Stay up with a shop's live traffic instead, and print the web console's address.")
  boolean withConsole;

  DemoCommand(Console console) {
    this.console = console;
    this.report = new JsonOption(console);
  }

  @Override
  public Integer call() throws Exception {
    if (records < 1) {
      throw new CommandException("--records is %d; give 1 or more".formatted(records));
    }
    if (withConsole && (report.isJson() || records != DEFAULT_RECORDS)) {
      throw new CommandException("--console runs until Ctrl-C; leave out --records and --json");
    }
    String host =
        transport.choice() == TransportOption.Choice.RDMA ? RdmaAddress.find() : "127.0.0.1";
    StopSignal stop = console.stopSignal(Duration.ofMinutes(1));
    Path folder = Files.createTempDirectory("penstock-demo-");
    try {
      if (withConsole) {
        stayUp(folder, host, stop);
        return 0;
      }
      requireSpace(folder);
      console.note("Starting a broker in " + folder + "...");
      DemoResult result = run(folder, host, stop);
      report.print(result, result::render);
    } finally {
      delete(folder);
    }
    return 0;
  }

  private void stayUp(Path folder, String host, StopSignal stop) throws Exception {
    console.note("Starting a broker in " + folder + "...");
    Map<String, String> brokerSettings = new HashMap<>(Shop.BROKER_SETTINGS);
    brokerSettings.put("log.dirs", folder.toString());
    brokerSettings.put("listeners", "PLAINTEXT://" + host + ":0");
    try (Broker broker = Broker.start(brokerSettings)) {
      Map<String, Object> settings = new HashMap<>();
      settings.put("bootstrap.servers", broker.bootstrapServers());
      settings.put("client.id", "penstock-console");
      var anyPort = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
      try (WebServer server = WebServer.withToken(anyPort, settings, WebConsole.routes())) {
        transport.applyTo(settings);
        try (Shop _ = Shop.open(settings, console)) {
          console.note(
              "The broker is at %s. Ctrl-C stops it and removes its data. The console:"
                  .formatted(broker.bootstrapServers()));
          console.print(server.address() + "\n");
          stop.await();
        }
      }
    }
  }

  private DemoResult run(Path folder, String host, StopSignal stop) throws Exception {
    var brokerSettings =
        Map.of("log.dirs", folder.toString(), "listeners", "PLAINTEXT://" + host + ":0");
    try (Broker broker = Broker.start(brokerSettings)) {
      Map<String, Object> settings = new HashMap<>();
      settings.put("bootstrap.servers", broker.bootstrapServers());
      settings.put("batch.size", 256 << 10);
      transport.applyTo(settings);
      try (PenstockClient client = new PenstockClient(settings);
          Workload workload = new Workload(client, console, stop)) {
        console.note("Writing and reading back " + Text.count(records, "record") + "...");
        return workload.run(records);
      }
    }
  }

  private void requireSpace(Path folder) throws IOException {
    long fit = Files.getFileStore(folder).getUsableSpace() / DISK_BYTES_PER_RECORD;
    if (records > fit) {
      throw new CommandException(
          "%s has room for %s; lower --records, or set TMPDIR to a larger disk"
              .formatted(folder.getParent(), Text.count(fit, "record")));
    }
  }

  private static void delete(Path folder) throws IOException {
    try (Stream<Path> tree = Files.walk(folder)) {
      for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    }
  }
}
