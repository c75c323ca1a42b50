package io.penstock.cli.connect;

import static org.apache.kafka.clients.CommonClientConfigs.DEFAULT_API_TIMEOUT_MS_CONFIG;
import static org.apache.kafka.clients.CommonClientConfigs.REQUEST_TIMEOUT_MS_CONFIG;

import io.penstock.broker.config.SettingsFile;
import io.penstock.operations.CommandException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The options of every command that talks to a cluster. A command mixes this in. */
public final class ConnectOptions {
  private static final String DEFAULT_SERVER = "127.0.0.1:9092";
  private static final int DEFAULT_TIMEOUT_SECONDS = 20;
  private static final Duration DEFAULT_DETAIL_WAIT = Duration.ofSeconds(5);
  private static final int MAX_TIMEOUT_SECONDS = 86_400;

  @Option(
      names = {"-b", "--bootstrap-server"},
      paramLabel = "HOST:PORT",
      scope = ScopeType.INHERIT,
      description = "Brokers to ask first, separated by commas. Default: " + DEFAULT_SERVER + ".")
  @Nullable String bootstrapServers;

  @Option(
      names = "--command-config",
      paramLabel = "FILE",
      defaultValue = "${env:PENSTOCK_COMMAND_CONFIG}",
      scope = ScopeType.INHERIT,
      description =
          "Kafka client settings, as for TLS and SASL. Default: the file that"
              + " PENSTOCK_COMMAND_CONFIG names.")
  @Nullable Path settingsFile;

  @Option(
      names = {"-X", "--command-property"},
      paramLabel = "KEY=VALUE",
      scope = ScopeType.INHERIT,
      description = "A client setting, which wins over the file.")
  Map<String, String> properties = new LinkedHashMap<>();

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      scope = ScopeType.INHERIT,
      description = "How long to wait for an answer. Default: 20.")
  @Nullable Integer givenTimeoutSeconds;

  private @Nullable Map<String, String> settings;

  public Duration timeout() {
    int timeoutSeconds =
        givenTimeoutSeconds == null ? DEFAULT_TIMEOUT_SECONDS : givenTimeoutSeconds;
    if (timeoutSeconds < 1 || timeoutSeconds > MAX_TIMEOUT_SECONDS) {
      throw new CommandException(
          "--timeout is %d; give 1 to %d seconds".formatted(timeoutSeconds, MAX_TIMEOUT_SECONDS));
    }
    return Duration.ofSeconds(timeoutSeconds);
  }

  /** How long to wait for a figure that a listing can do without, such as a size or a lag. */
  public Duration detailWait() {
    return givenTimeoutSeconds == null ? DEFAULT_DETAIL_WAIT : timeout();
  }

  /** Settings for a client, in a map of the caller's own. Fails at once if no broker listens. */
  public Map<String, Object> settings() throws InterruptedException {
    if (settings == null) {
      settings = load();
    }
    return new HashMap<>(settings);
  }

  /** Runs {@code work} with an admin client, and abandons what is still in flight afterwards. */
  public <T> T ask(Question<T> work) throws Exception {
    Map<String, Object> adminSettings = settings();
    // Registering MBeans would be a good part of a short command's time.
    adminSettings.putIfAbsent(AdminClientConfig.METRIC_REPORTER_CLASSES_CONFIG, "");
    Admin admin = Admin.create(adminSettings);
    try {
      return work.ask(admin);
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  /** As {@link #ask}, for work with no result. */
  public void tell(Order work) throws Exception {
    ask(
        admin -> {
          work.tell(admin);
          return true;
        });
  }

  private Map<String, String> load() throws InterruptedException {
    Map<String, String> loaded = new HashMap<>();
    loaded.put(AdminClientConfig.CLIENT_ID_CONFIG, "penstock-cli");
    if (settingsFile != null) {
      loaded.putAll(SettingsFile.read(settingsFile));
    }
    loaded.putAll(properties);
    SecurityCheck.requireEffective(loaded);
    String servers =
        bootstrapServers != null
            ? bootstrapServers
            : loaded.getOrDefault(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG, DEFAULT_SERVER);
    loaded.put(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG, servers);
    long callMs = timeout().toMillis();
    if (givenTimeoutSeconds == null) {
      callMs = Math.max(callMs, millis(loaded, REQUEST_TIMEOUT_MS_CONFIG, 0));
    }
    loaded.putIfAbsent(DEFAULT_API_TIMEOUT_MS_CONFIG, String.valueOf(callMs));
    // An admin client refuses to wait longer for a request than for the whole call.
    int requestMs =
        Math.min(
            millis(loaded, REQUEST_TIMEOUT_MS_CONFIG, (int) timeout().toMillis()),
            millis(loaded, DEFAULT_API_TIMEOUT_MS_CONFIG, 0));
    loaded.put(REQUEST_TIMEOUT_MS_CONFIG, String.valueOf(requestMs));
    BrokerProbe.requireListener(servers, timeout());
    return loaded;
  }

  private static int millis(Map<String, ?> settings, String key, int absentMs) {
    Object value = settings.get(key);
    return value == null ? absentMs : (int) ConfigDef.parseType(key, value, ConfigDef.Type.INT);
  }

  /** Admin work with a result. */
  @FunctionalInterface
  public interface Question<T> {
    T ask(Admin admin) throws Exception;
  }

  /** Admin work with no result. */
  @FunctionalInterface
  public interface Order {
    void tell(Admin admin) throws Exception;
  }
}
