package io.penstock.cli.host;

import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.operations.CommandException;
import io.penstock.rdma.SoftRoce;
import io.penstock.rdma.SoftRoce.Link;
import java.io.IOException;
import java.net.NetworkInterface;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** {@code penstock soft-roce}. */
@Command(name = "soft-roce", description = "Set up RDMA in software on a host with no RDMA card.")
public final class SoftRoceCommand {
  private final Console console;

  @Mixin JsonOption report;

  @Option(
      names = "--netdev",
      paramLabel = "LINK",
      scope = ScopeType.INHERIT,
      description = "The network link. Default: the only one that fits, or the default route's.")
  @Nullable String netdev;

  SoftRoceCommand(Console console) {
    this.console = console;
    report = new JsonOption(console);
  }

  @Command(name = "status", description = "List the soft-RoCE devices.")
  void status() throws IOException {
    List<Link> links = chosenLinks();
    report.rows(Link.class, links);
    if (links.isEmpty()) {
      console.note("No soft-RoCE device; 'sudo penstock soft-roce enable' adds one.");
    }
  }

  @Command(name = "enable", description = "Add a device to a link, until the next reboot.")
  void enable() throws IOException {
    String link = netdev != null ? netdev : NetworkLinks.likeliest();
    if (NetworkInterface.getByName(link) == null) {
      throw new CommandException(
          "no network link named '" + link + "' has an address; 'ip address' lists them");
    }
    try {
      report.rows(Link.class, List.of(SoftRoce.enable(link)));
    } catch (IOException e) {
      throw new CommandException(
          e.getMessage() + "; it takes root, iproute2 and the kernel module rdma_rxe", e);
    }
  }

  @Command(name = "disable", description = "Remove a device. Clients on auto fall back to tcp.")
  void disable() throws IOException {
    List<Link> links = chosenLinks();
    if (links.size() > 1) {
      throw new CommandException("several links have soft-RoCE; choose one with --netdev");
    }
    try {
      for (Link link : links) {
        SoftRoce.disable(link.netdev());
      }
    } catch (IOException e) {
      throw new CommandException(e.getMessage() + "; it takes root and iproute2", e);
    }
    console.note(
        links.isEmpty()
            ? "No soft-RoCE device to remove."
            : "Removed " + links.getFirst().device());
  }

  private List<Link> chosenLinks() throws IOException {
    return SoftRoce.links().stream()
        .filter(link -> netdev == null || link.netdev().equals(netdev))
        .toList();
  }
}
