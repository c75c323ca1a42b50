package io.penstock.cli.cluster;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.cli.console.Table;
import io.penstock.operations.cluster.ClusterStatus;
import io.penstock.operations.text.Text;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code penstock cluster}. */
@Command(
    name = "cluster",
    description = "Run a local cluster; inspect any cluster, and move its partitions.",
    subcommands = {
      UpCommand.class,
      ClusterCommand.Status.class,
      MoveCommand.Drain.class,
      MoveCommand.Rebalance.class,
      PartitionCommands.MoveOne.class,
      PartitionCommands.ListMoves.class,
      PartitionCommands.Throttle.class,
      PartitionCommands.Elect.class,
      ClusterCommand.Unregister.class,
      VotersCommand.class,
      RecoverCommand.class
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
      ClusterStatus status =
          connection.ask(admin -> ClusterStatus.fetch(admin, connection.detailWait()));
      report.print(status, () -> render(status));
      return 0;
    }

    private static String render(ClusterStatus status) {
      String text =
          "Cluster %s: %s, %d unhealthy%s\n\n%s"
              .formatted(
                  Text.escape(status.clusterId()),
                  Text.count(status.partitions(), "partition"),
                  status.unhealthy().size(),
                  status.metadataLevel() == null
                      ? ""
                      : ", metadata level " + status.metadataLevel(),
                  Table.render(ClusterStatus.Broker.class, status.brokers()));
      return status.unhealthy().isEmpty()
          ? text
          : text + "\n" + Table.render(ClusterStatus.Unhealthy.class, status.unhealthy());
    }
  }

  @Command(
      name = "unregister",
      description = "Forget a stopped broker that has no replicas and no vote.")
  static final class Unregister implements Callable<Integer> {
    private final Console console;

    @Mixin ConnectOptions connection = new ConnectOptions();

    @Parameters(paramLabel = "ID", description = "The broker's node.id.")
    int broker;

    Unregister(Console console) {
      this.console = console;
    }

    @Override
    public Integer call() throws Exception {
      connection.tell(admin -> admin.unregisterBroker(broker).all().get());
      console.note(
          "Unregistered broker %d. Its data folder stays until you delete it.".formatted(broker));
      return 0;
    }
  }
}
