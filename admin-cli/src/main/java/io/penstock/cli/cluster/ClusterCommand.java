package io.penstock.cli.cluster;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code penstock cluster}. */
@Command(
    name = "cluster",
    description = "Run a local cluster; inspect, drain and rebalance any cluster.",
    subcommands = {
      UpCommand.class,
      ClusterCommand.Status.class,
      MoveCommand.Drain.class,
      MoveCommand.Rebalance.class,
      VotersCommand.class
    })
public final class ClusterCommand {
  private ClusterCommand() {}

  @Command(name = "status", description = "Show the brokers, the voters and unhealthy partitions.")
  static final class Status implements Callable<Integer> {
    @Mixin ConnectOptions connection = new ConnectOptions();
    @Mixin JsonOption report;

    Status(Console console) {
      report = new JsonOption(console);
    }

    @Override
    public Integer call() throws Exception {
      ClusterStatus status = connection.ask(ClusterStatus::fetch);
      report.print(status, status::render);
      return 0;
    }
  }
}
