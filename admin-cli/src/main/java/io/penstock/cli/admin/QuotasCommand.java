package io.penstock.cli.admin;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.operations.CommandException;
import io.penstock.operations.access.QuotaRow;
import io.penstock.operations.text.Units;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code penstock quotas}. */
@Command(name = "quotas", description = "List, set and delete limits on clients' bytes a second.")
public final class QuotasCommand {
  private final Console console;

  @Mixin ConnectOptions connection = new ConnectOptions();
  @Mixin JsonOption report;

  QuotasCommand(Console console) {
    this.console = console;
    this.report = new JsonOption(console);
  }

  @Command(description = "List the quotas.")
  void list() throws Exception {
    report.rows(QuotaRow.class, connection.ask(QuotaRow::all));
  }

  @Command(description = "Limit what clients write to each broker, or read from it.")
  void set(
      @Mixin Clients clients,
      @Option(
              names = "--producer-byte-rate",
              paramLabel = "SIZE",
              description = "Bytes written in a second, such as 10MiB.")
          @Nullable String producerRate,
      @Option(
              names = "--consumer-byte-rate",
              paramLabel = "SIZE",
              description = "Bytes read in a second. Ends these consumers' one-sided reads.")
          @Nullable String consumerRate)
      throws Exception {
    ClientQuotaEntity entity = clients.entity();
    Map<String, Double> rates = new HashMap<>();
    if (producerRate != null) {
      rates.put(QuotaRow.PRODUCER_RATE, rate(QuotaRow.PRODUCER_RATE, producerRate));
    }
    if (consumerRate != null) {
      rates.put(QuotaRow.CONSUMER_RATE, rate(QuotaRow.CONSUMER_RATE, consumerRate));
    }
    if (rates.isEmpty()) {
      throw new CommandException(
          "nothing to set; pass --producer-byte-rate or --consumer-byte-rate");
    }
    QuotaRow changed = connection.ask(admin -> QuotaRow.set(admin, entity, rates));
    report.rows(QuotaRow.class, List.of(changed));
    console.note(
        consumerRate == null ? "Set." : "Set. These consumers no longer read the brokers' memory.");
  }

  @Command(description = "Delete a quota, so that the next one that matches applies.")
  void delete(
      @Mixin Clients clients,
      @Option(names = "--producer-byte-rate", description = "Only this one. Default: both.")
          boolean producer,
      @Option(names = "--consumer-byte-rate", description = "Only this one.") boolean consumer)
      throws Exception {
    ClientQuotaEntity entity = clients.entity();
    Set<String> keys =
        producer == consumer
            ? Set.of(QuotaRow.PRODUCER_RATE, QuotaRow.CONSUMER_RATE)
            : Set.of(producer ? QuotaRow.PRODUCER_RATE : QuotaRow.CONSUMER_RATE);
    QuotaRow changed = connection.ask(admin -> QuotaRow.delete(admin, entity, keys));
    report.rows(QuotaRow.class, List.of(changed));
    console.note("Deleted.");
  }

  private static double rate(String key, String text) {
    return (double) Units.byteRate(key, text);
  }

  /** Whom a quota is for. */
  static final class Clients {
    @Option(names = "--user", paramLabel = "NAME", description = "A user.")
    @Nullable String user;

    @Option(names = "--default-user", description = "Each user that has no quota of its own.")
    boolean defaultUser;

    @Option(names = "--client-id", paramLabel = "ID", description = "A client.id.")
    @Nullable String clientId;

    @Option(names = "--default-client-id", description = "Each id that has no quota of its own.")
    boolean defaultClientId;

    ClientQuotaEntity entity() {
      if ((user != null && defaultUser) || (clientId != null && defaultClientId)) {
        throw new CommandException("a name contradicts its default; pass one of them");
      }
      // To Kafka, a null name is the default.
      Map<String, @Nullable String> names = new HashMap<>();
      if (user != null || defaultUser) {
        names.put(ClientQuotaEntity.USER, user);
      }
      if (clientId != null || defaultClientId) {
        names.put(ClientQuotaEntity.CLIENT_ID, clientId);
      }
      if (names.isEmpty()) {
        throw new CommandException(
            "a quota is for somebody; pass --user, --client-id, --default-user or --default-client-id");
      }
      return new ClientQuotaEntity(names);
    }
  }
}
