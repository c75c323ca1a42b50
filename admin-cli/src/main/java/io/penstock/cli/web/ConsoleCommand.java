package io.penstock.cli.web;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.StopSignal;
import io.penstock.console.WebConsole;
import io.penstock.console.server.SiteCertificate;
import io.penstock.console.server.WebServer;
import io.penstock.operations.CommandException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.CommonClientConfigs;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code penstock console}. */
@Command(name = "console", description = "Serve the web console, and print its address.")
public final class ConsoleCommand implements Callable<Integer> {
  private final Console console;

  @Mixin ConnectOptions connect = new ConnectOptions();

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description = "Port 0 takes any free one. Default: ${DEFAULT-VALUE}.")
  String listen = "127.0.0.1:8080";

  @Option(
      names = "--tls-certificate",
      paramLabel = "FILE",
      description =
          "A certificate chain in PEM. With it the console may listen on any address, and each"
              + " user logs in with their own Kafka credentials.")
  @Nullable Path certificate;

  @Option(
      names = "--tls-key",
      paramLabel = "FILE",
      description = "The certificate's key, as PKCS #8 in PEM.")
  @Nullable Path key;

  ConsoleCommand(Console console) {
    this.console = console;
  }

  @Override
  public Integer call() throws Exception {
    try (WebServer server = start(ListenAddress.parse(listen))) {
      StopSignal stop = console.stopSignal(Duration.ofSeconds(10));
      console.note("The console is ready. Ctrl-C stops it.");
      console.print(server.address() + "\n");
      stop.await();
    }
    return 0;
  }

  private WebServer start(InetSocketAddress address) throws IOException, InterruptedException {
    if (certificate == null && key == null) {
      WebServer.requireLoopback(address);
      return WebServer.withToken(address, settings(), WebConsole.routes());
    }
    if (certificate == null || key == null) {
      throw new CommandException("TLS needs both --tls-certificate and --tls-key; give the other");
    }
    SiteCertificate site = SiteCertificate.read(certificate, key);
    return WebServer.withLogin(address, site, settings(), WebConsole.routes());
  }

  private Map<String, Object> settings() throws InterruptedException {
    Map<String, Object> settings = connect.settings();
    settings.replace(CommonClientConfigs.CLIENT_ID_CONFIG, "penstock-cli", "penstock-console");
    return settings;
  }
}
