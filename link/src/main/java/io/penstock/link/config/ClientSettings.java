package io.penstock.link.config;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.link.Transport;
import io.penstock.link.counts.Sampling;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.RdmaSettings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.Pattern;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.CaseInsensitiveValidString;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.security.auth.SecurityProtocol;

/** Connection and fetch settings. Keys that it does not know are left for others to read. */
public final class ClientSettings extends AbstractConfig {
  public static final String TRANSPORT = "penstock.transport";
  public static final String SHM_SOCKET_DIR = "penstock.shm.socket.dir";
  public static final String SPIN_US = "penstock.spin.us";

  private static final ConfigDef DEFINITION = definition();
  private static final Pattern SERVER =
      Pattern.compile("(?:[\\w-]+://)?\\[?([\\w.:%-]+?)]?:(\\d{1,5})");

  private final List<Node> bootstrapServers;
  private final Sampling sampling;

  /** Throws Kafka's {@link ConfigException} for a missing or invalid value. */
  public ClientSettings(Map<?, ?> settings) {
    super(DEFINITION, withRdmaAsText(settings), false);
    bootstrapServers = parseServers(getList("bootstrap.servers"));
    long sampleNs = MILLISECONDS.toNanos(Math.max(1, getLong("metrics.sample.window.ms")));
    sampling =
        new Sampling(System.nanoTime(), sampleNs, Math.max(1, getInt("metrics.num.samples")));
  }

  /** The entries of properties, defaults included, as Kafka's clients take them. */
  public static Map<String, Object> toMap(Properties properties) {
    Map<String, Object> map = new HashMap<>();
    properties.stringPropertyNames().forEach(key -> map.put(key, properties.getProperty(key)));
    properties.forEach(
        (key, value) -> {
          if (!(key instanceof String name)) {
            throw new ConfigException(key.toString(), value, "Key must be a string.");
          }
          map.put(name, value);
        });
    return map;
  }

  private static ConfigDef definition() {
    ConfigDef keys = new ConfigDef().withClientSslSupport().withClientSaslSupport();
    keys.define("bootstrap.servers", ConfigDef.Type.LIST, Importance.HIGH, "");
    keys.define("client.id", ConfigDef.Type.STRING, "penstock", Importance.LOW, "");
    keys.define("client.rack", ConfigDef.Type.STRING, "", Importance.LOW, "");
    keys.define("allow.auto.create.topics", ConfigDef.Type.BOOLEAN, true, Importance.LOW, "");
    choice(keys, TRANSPORT, "auto", "shm", "rdma", "tcp");
    keys.define(
        SHM_SOCKET_DIR,
        ConfigDef.Type.STRING,
        Endpoint.DEFAULT_SOCKET_FOLDER,
        ClientSettings::checkFolder,
        Importance.LOW,
        "");
    // By default as long as a broker's agent spins: a reader that slept between records while the
    // agent spun would have its wake-up wait for a core.
    keys.define(
        SPIN_US, ConfigDef.Type.INT, 1000, Range.between(0, 60_000_000), Importance.LOW, "");
    choice(keys, "security.protocol", "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL");
    choice(keys, "isolation.level", "read_uncommitted", "read_committed");
    number(keys, "request.timeout.ms", ConfigDef.Type.INT, 30_000);
    number(keys, "default.api.timeout.ms", ConfigDef.Type.INT, 60_000);
    number(keys, "socket.connection.setup.timeout.ms", ConfigDef.Type.LONG, 10_000);
    number(keys, "reconnect.backoff.ms", ConfigDef.Type.LONG, 50);
    number(keys, "reconnect.backoff.max.ms", ConfigDef.Type.LONG, 1000);
    number(keys, "retry.backoff.ms", ConfigDef.Type.LONG, 100);
    number(keys, "metadata.max.age.ms", ConfigDef.Type.LONG, 300_000);
    number(keys, "max.request.size", ConfigDef.Type.INT, 1 << 20);
    number(keys, "fetch.min.bytes", ConfigDef.Type.INT, 1);
    number(keys, "fetch.max.bytes", ConfigDef.Type.INT, 50 << 20);
    number(keys, "fetch.max.wait.ms", ConfigDef.Type.INT, 500);
    number(keys, "max.partition.fetch.bytes", ConfigDef.Type.INT, 1 << 20);
    number(keys, "metrics.sample.window.ms", ConfigDef.Type.LONG, 30_000);
    number(keys, "metrics.num.samples", ConfigDef.Type.INT, 2);
    keys.define("send.buffer.bytes", ConfigDef.Type.INT, -1, Range.atLeast(-1), Importance.LOW, "");
    keys.define(
        "receive.buffer.bytes", ConfigDef.Type.INT, -1, Range.atLeast(-1), Importance.LOW, "");
    for (RdmaSettings.Key key : RdmaSettings.Key.values()) {
      keys.define(
          RdmaSettings.CLIENT_PREFIX + key,
          ConfigDef.Type.STRING,
          key.defaultText(),
          (name, text) -> check(key, name, String.valueOf(text)),
          Importance.LOW,
          "");
    }
    return keys;
  }

  private static void checkFolder(String name, Object text) {
    if (!(text instanceof String path) || !path.startsWith("/") || path.contains("\0")) {
      throw new ConfigException(name, text, "expected a folder's full path");
    }
  }

  private static void check(RdmaSettings.Key key, String name, String text) {
    try {
      key.check(text);
    } catch (IllegalArgumentException e) {
      throw new ConfigException(name, text, e.getMessage());
    }
  }

  /** Kafka takes only text for a text setting, and most of those of RDMA are numbers. */
  private static Map<?, ?> withRdmaAsText(Map<?, ?> settings) {
    Map<Object, Object> values = new HashMap<>(settings);
    for (RdmaSettings.Key key : RdmaSettings.Key.values()) {
      String name = RdmaSettings.CLIENT_PREFIX + key;
      values.put(name, Objects.toString(settings.get(name), key.defaultText()));
    }
    return values;
  }

  /** The first choice is the default. */
  private static void choice(ConfigDef keys, String name, String... choices) {
    keys.define(
        name,
        ConfigDef.Type.STRING,
        choices[0],
        CaseInsensitiveValidString.in(choices),
        Importance.LOW,
        "");
  }

  private static void number(ConfigDef keys, String name, ConfigDef.Type type, int defaultValue) {
    keys.define(name, type, defaultValue, Range.atLeast(0), Importance.LOW, "");
  }

  private static List<Node> parseServers(List<String> addresses) {
    List<Node> servers = new ArrayList<>();
    for (String address : addresses) {
      if (address.isEmpty()) {
        continue;
      }
      var parts = SERVER.matcher(address);
      if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65_535) {
        throw new ConfigException("bootstrap.servers", address, "Write each server as HOST:PORT");
      }
      // Negative ids keep these apart from the brokers that metadata names.
      servers.add(new Node(-1 - servers.size(), parts.group(1), Integer.parseInt(parts.group(2))));
    }
    if (servers.isEmpty()) {
      throw new ConfigException("bootstrap.servers is empty; name at least one HOST:PORT");
    }
    return List.copyOf(servers);
  }

  public List<Node> bootstrapServers() {
    return bootstrapServers;
  }

  public Sampling sampling() {
    return sampling;
  }

  public String clientId() {
    return getString("client.id");
  }

  /** Empty if the client names none. */
  public String rack() {
    return Objects.requireNonNullElse(getString("client.rack"), "");
  }

  /** The transport named outright; empty for {@code auto}. */
  public Optional<Transport> transport() {
    String name = getString(TRANSPORT).toUpperCase(Locale.ROOT);
    return name.equals("AUTO") ? Optional.empty() : Optional.of(Transport.valueOf(name));
  }

  public Path shmSocketFolder() {
    return Path.of(getString(SHM_SOCKET_DIR));
  }

  /** How long a reader keeps looking after its last record, on a one-sided link. */
  public long spinNs() {
    return MICROSECONDS.toNanos(getInt(SPIN_US));
  }

  public RdmaSettings rdma() {
    return RdmaSettings.of(key -> getString(RdmaSettings.CLIENT_PREFIX + key));
  }

  public SecurityProtocol securityProtocol() {
    return SecurityProtocol.forName(getString("security.protocol"));
  }

  public boolean readCommitted() {
    return getString("isolation.level").equalsIgnoreCase("read_committed");
  }

  public boolean allowAutoCreateTopics() {
    return getBoolean("allow.auto.create.topics");
  }

  public int requestTimeoutMs() {
    return getInt("request.timeout.ms");
  }

  public int apiTimeoutMs() {
    return getInt("default.api.timeout.ms");
  }

  public long connectTimeoutMs() {
    return getLong("socket.connection.setup.timeout.ms");
  }

  public long reconnectBackoffMs() {
    return getLong("reconnect.backoff.ms");
  }

  public long reconnectBackoffMaxMs() {
    return getLong("reconnect.backoff.max.ms");
  }

  public long retryBackoffMs() {
    return getLong("retry.backoff.ms");
  }

  public long metadataMaxAgeMs() {
    return getLong("metadata.max.age.ms");
  }

  public int maxRequestBytes() {
    return getInt("max.request.size");
  }

  public int fetchMinBytes() {
    return getInt("fetch.min.bytes");
  }

  public int fetchMaxBytes() {
    return getInt("fetch.max.bytes");
  }

  public int fetchMaxWaitMs() {
    return getInt("fetch.max.wait.ms");
  }

  public int partitionFetchMaxBytes() {
    return getInt("max.partition.fetch.bytes");
  }
}
