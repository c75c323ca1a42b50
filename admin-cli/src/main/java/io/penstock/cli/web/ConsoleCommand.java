package io.penstock.cli.web;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.StopSignal;
import io.penstock.console.WebConsole;
import io.penstock.console.server.WebServer;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Callable;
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
  String listen = "127.0.0.1:9080";

  ConsoleCommand(Console console) {
    this.console = console;
  }

  @Override
  public Integer call() throws Exception {
    InetSocketAddress address = ListenAddress.parse(listen);
    try (WebServer server = WebServer.withToken(address, connect.settings(), WebConsole.routes())) {
      StopSignal stop = console.stopSignal(Duration.ofSeconds(10));
      console.note("The console is ready. Ctrl-C stops it.");
      console.print(server.address() + "\n");
      stop.await();
    }
    return 0;
  }
}
