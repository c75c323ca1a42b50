package io.penstock.cli.admin;

import static java.util.Objects.requireNonNullElse;

import io.penstock.broker.config.SettingsFile;
import io.penstock.broker.live.KafkaTuning;
import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.JsonOption;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.PartlyDoneException;
import io.penstock.operations.config.BrokerConfig;
import io.penstock.operations.config.Configs;
import io.penstock.operations.config.LoggerLevel;
import io.penstock.operations.text.Text;
import io.penstock.operations.text.Units;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;

/** {@code penstock configs}. */
@Command(
    name = "configs",
    description = "Change running brokers' settings, log levels and certificates.")
public final class ConfigsCommand {
  private final Console console;

  @Mixin ConnectOptions connection = new ConnectOptions();
  @Mixin JsonOption report;

  @Option(
      names = "--broker",
      paramLabel = "ID",
      scope = ScopeType.INHERIT,
      description = "Only this broker. Default: the whole cluster.")
  @Nullable Integer broker;

  ConfigsCommand(Console console) {
    this.console = console;
    this.report = new JsonOption(console);
  }

  @Command(description = "List the settings that were changed live.")
  void list(
      @Option(names = "--all", description = "Every setting in force, and where it comes from.")
          boolean all)
      throws Exception {
    report.rows(
        BrokerConfig.class,
        connection.ask(
            admin -> all ? BrokerConfig.all(admin, broker) : BrokerConfig.live(admin, broker)));
  }

  @Command(description = "Change settings, all or none. They outlive a restart.")
  void set(
      @Parameters(paramLabel = "KEY=VALUE", description = "Such as log.retention.ms=3d.")
          @Nullable Map<String, String> given,
      @Option(
              names = "--file",
              paramLabel = "FILE",
              description = "Settings as properties, which keeps passwords off the command line.")
          @Nullable Path file,
      @Option(names = "--dry-run", description = "Only have the broker check them.") boolean dryRun)
      throws Exception {
    Map<String, String> values = new LinkedHashMap<>();
    if (file != null) {
      values.putAll(SettingsFile.read(file));
    }
    values.putAll(requireNonNullElse(given, Map.of()));
    if (values.isEmpty()) {
      throw new CommandException("nothing to set; give KEY=VALUE, or pass --file");
    }
    List<AlterConfigOp> changes = new ArrayList<>();
    values.forEach((key, value) -> changes.add(Configs.setting(key, Units.resolve(key, value))));
    connection.tell(
        admin -> {
          requireBroker(admin);
          BrokerConfig.alter(admin, broker, changes, dryRun);
        });
    console.note(
        (dryRun ? "Nothing changed; %s can be set for %s." : "Set %s for %s.")
            .formatted(Text.count(changes.size(), "setting"), whom()));
    values.keySet().stream()
        .filter(key -> KafkaTuning.find(key) != null)
        .forEach(key -> console.note(key + " tunes Kafka, and has no effect in Penstock."));
  }

  @Command(description = "Undo live changes, so that the cluster's, file's or default value holds.")
  void delete(
      @Parameters(paramLabel = "KEY", arity = "1..*", description = "The settings.")
          List<String> keys)
      throws Exception {
    connection.tell(
        admin -> {
          requireBroker(admin);
          // A broker deletes what isn't there without a word, which would hide a mistyped key.
          List<String> absent = new ArrayList<>(keys);
          for (BrokerConfig config : BrokerConfig.of(admin, broker)) {
            if (broker == null || config.source().equals("broker")) {
              absent.removeIf(config.key()::equalsIgnoreCase);
            }
          }
          if (!absent.isEmpty()) {
            throw new CommandException(
                "%s was not set live for %s; see 'penstock configs list'"
                    .formatted(absent.getFirst(), whom()));
          }
          BrokerConfig.alter(admin, broker, keys.stream().map(Configs::deletion).toList(), false);
        });
    console.note("Deleted %s of %s.".formatted(Text.count(keys.size(), "setting"), whom()));
  }

  @Command(
      name = "reload-certificates",
      description = "Have brokers read their key stores and trust stores again.")
  void reloadCertificates() throws Exception {
    connection.tell(
        admin -> {
          // A change of nothing, for one broker, asks just that.
          for (int id : changeEach(admin, (id, trial) -> reload(admin, id, trial))) {
            console.note("Broker %d has read its stores again.".formatted(id));
          }
        });
  }

  @Command(name = "log-levels", description = "Show log levels, or change them until a restart.")
  void logLevels(
      @Parameters(paramLabel = "LOGGER=LEVEL", description = "Such as io.penstock.broker=debug.")
          @Nullable Map<String, String> levels,
      @Option(names = "--reset", paramLabel = "LOGGER", description = "Undo a change.")
          @Nullable List<String> resets,
      @Option(names = "--all", description = "Also show loggers that have their parent's level.")
          boolean all)
      throws Exception {
    List<AlterConfigOp> changes = new ArrayList<>();
    if (levels != null) {
      levels.forEach(
          (name, level) -> changes.add(Configs.setting(name, level.toUpperCase(Locale.ROOT))));
    }
    if (resets != null) {
      resets.forEach(name -> changes.add(Configs.deletion(name)));
    }
    connection.tell(
        admin -> {
          List<Integer> ids =
              changes.isEmpty()
                  ? brokers(admin)
                  : changeEach(admin, (id, trial) -> LoggerLevel.alter(admin, id, changes, trial));
          List<LoggerLevel> rows = new ArrayList<>();
          for (int id : ids) {
            rows.addAll(LoggerLevel.of(admin, id, all));
          }
          report.rows(LoggerLevel.class, rows);
        });
  }

  /** Has every broker check a change before any makes it, and returns their ids. */
  private List<Integer> changeEach(Admin admin, Change change) throws Exception {
    List<Integer> ids = brokers(admin);
    for (boolean trial : List.of(true, false)) {
      for (int i = 0; i < ids.size(); i++) {
        try {
          change.make(ids.get(i), trial);
        } catch (ExecutionException e) {
          String done = trial || i == 0 ? "none has changed" : ids.subList(0, i) + " have changed";
          throw new PartlyDoneException(e, "on broker %d; %s".formatted(ids.get(i), done));
        }
      }
    }
    return ids;
  }

  private List<Integer> brokers(Admin admin) throws Exception {
    return ClusterQueries.ids(ClusterQueries.brokers(admin, broker));
  }

  /** An admin client would wait out its timeout for a broker that isn't there. */
  private void requireBroker(Admin admin) throws Exception {
    var _ = brokers(admin);
  }

  private String whom() {
    return broker == null ? "the cluster" : "broker " + broker;
  }

  private static void reload(Admin admin, int id, boolean trial)
      throws ExecutionException, InterruptedException {
    BrokerConfig.alter(admin, id, List.of(), trial);
  }

  @FunctionalInterface
  private interface Change {
    void make(int broker, boolean trial) throws ExecutionException, InterruptedException;
  }
}
