package io.penstock.cli.cluster;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.operations.CommandException;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.RaftVoterEndpoint;
import org.apache.kafka.common.Uuid;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Penstock knows a voter by its node id alone, so Kafka's directory id is sent as zero. */
@Command(name = "voters", description = "Change which brokers vote on metadata.")
final class VotersCommand {
  private static final Pattern VOTER = Pattern.compile("(\\d{1,9})@\\[?([^\\]]+)]?:(\\d{1,5})");

  private final Console console;

  @Mixin ConnectOptions connection = new ConnectOptions();

  VotersCommand(Console console) {
    this.console = console;
  }

  @Command(description = "Give a running broker a vote.")
  void add(
      @Parameters(paramLabel = "ID@HOST:PORT", description = "As in controller.quorum.voters.")
          String voter)
      throws Exception {
    Matcher parts = VOTER.matcher(voter);
    if (!parts.matches()) {
      throw new CommandException(
          "'%s' is no voter; write ID@HOST:PORT, as in 4@10.0.0.4:9093".formatted(voter));
    }
    int id = Integer.parseInt(parts.group(1));
    var endpoint =
        new RaftVoterEndpoint("CONTROLLER", parts.group(2), Integer.parseInt(parts.group(3)));
    connection.tell(admin -> admin.addRaftVoter(id, Uuid.ZERO_UUID, Set.of(endpoint)).all().get());
    console.note("Broker " + id + " is a voter.");
  }

  @Command(description = "Take the vote from a broker, running or not.")
  void remove(@Parameters(paramLabel = "ID", description = "The broker's node.id.") int id)
      throws Exception {
    connection.tell(admin -> admin.removeRaftVoter(id, Uuid.ZERO_UUID).all().get());
    console.note("Broker " + id + " is no longer a voter.");
  }
}
