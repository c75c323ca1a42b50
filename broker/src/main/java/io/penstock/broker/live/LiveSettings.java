package io.penstock.broker.live;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.broker.config.ConfigProviders;
import io.penstock.broker.config.Setting;
import io.penstock.broker.config.SettingLayers;
import io.penstock.broker.config.Settings;
import io.penstock.broker.config.SettingsSchema;
import io.penstock.broker.config.Values;
import io.penstock.broker.metadata.BrokerAdmin;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.TopicDefaults;
import io.penstock.broker.security.Certificates;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks changes to the settings of this broker or of all, and stores them in the metadata. Each
 * part of the broker takes its own from there; only certificates are handed on from here.
 */
public final class LiveSettings {
  private static final Logger LOG = LoggerFactory.getLogger(LiveSettings.class);
  private static final String LISTENER_PREFIX = "listener.name.";
  private static final int MAX_VALUE_CHARS = Short.MAX_VALUE;
  private static final int MAX_WAITING_CHANGES = 100;

  private final SettingsSchema schema;
  private final Settings file;
  private final BrokerAdmin metadata;
  private final Certificates certificates;

  /** Its thread ends when it is idle, so there is nothing to close. */
  private final Executor turns =
      new ThreadPoolExecutor(
          0,
          1,
          1,
          SECONDS,
          new ArrayBlockingQueue<>(MAX_WAITING_CHANGES),
          Thread.ofPlatform().name("penstock-settings").daemon().factory(),
          (_, _) -> {
            throw new TimeoutException("Too many changes of settings are waiting; try again");
          });

  private LiveSettings(
      SettingsSchema schema, Settings file, BrokerAdmin metadata, Certificates certificates) {
    this.schema = schema;
    this.file = file;
    this.metadata = metadata;
    this.certificates = certificates;
  }

  /** Puts the certificates that the metadata names in use, before it returns and from then on. */
  public static LiveSettings start(
      SettingsSchema schema, Settings file, BrokerAdmin metadata, Certificates certificates) {
    var live = new LiveSettings(schema, file, metadata, certificates);
    metadata.addListener(live::onImage);
    return live;
  }

  /** Every setting that a broker serves. */
  public Collection<Setting<?>> served() {
    return schema.all();
  }

  /** The served setting that a key names, or else one of {@link KafkaTuning}, or else null. */
  public @Nullable Setting<?> find(String key) {
    Setting<?> setting = schema.find(key);
    return setting == null ? KafkaTuning.find(key) : setting;
  }

  /** This broker's settings, as of now. */
  public SettingLayers layers() {
    return metadata.image().settingsOf(metadata.brokerId(), file);
  }

  /**
   * Makes all of the changes or none, starting from no settings if {@code replace} is set. A
   * listener that is named reads its stores again, even if no value changes; with no changes at
   * all, every listener does.
   *
   * @param brokerId this broker's, or {@link BrokerAdmin#EVERY_BROKER}
   */
  public CompletableFuture<Void> alter(
      int brokerId, boolean replace, List<AlterConfigOp> changes, boolean validateOnly) {
    return CompletableFuture.runAsync(
        () -> {
          try {
            change(brokerId, replace, changes, validateOnly);
          } catch (ConfigException e) {
            throw new InvalidRequestException(e.getMessage());
          }
        },
        turns);
  }

  private void change(
      int brokerId, boolean replace, List<AlterConfigOp> changes, boolean validateOnly) {
    boolean forAll = brokerId == BrokerAdmin.EVERY_BROKER;
    SettingLayers before = layers();
    Map<String, String> stored = forAll ? before.cluster() : before.own();
    Settings inForce = forAll ? file.with(stored) : before.merged();
    Map<String, String> set = new HashMap<>();
    List<String> unset = new ArrayList<>(replace ? stored.keySet() : Set.of());
    for (AlterConfigOp change : changes) {
      String key = keyOf(change);
      if (change.opType() != OpType.DELETE) {
        set.put(key, newValue(key, change, liveSetting(key, forAll), inForce));
      } else if (find(key) != null || stored.containsKey(key)) {
        unset.add(key);
      }
    }
    Set<String> named = new LinkedHashSet<>(set.keySet());
    named.addAll(unset);
    set.entrySet()
        .removeIf(entry -> certificates.repeatsFileForPort(entry.getKey(), entry.getValue()));

    Map<String, String> next = new HashMap<>(stored);
    unset.forEach(next::remove);
    next.putAll(set);
    SettingLayers after =
        forAll
            ? new SettingLayers(file, next, Map.of())
            : new SettingLayers(file, before.cluster(), next);
    checkValues(set, after);
    Set<String> listeners =
        forAll
            ? Set.of()
            : changes.isEmpty() ? certificates.listeners() : certificates.namedBy(named);
    boolean stores = !set.isEmpty() || !unset.isEmpty();
    // A reload checks too, but too late for what is stored before it.
    if (!listeners.isEmpty() && (validateOnly || stores)) {
      certificates.check(listeners, withSecrets(after));
    }
    if (validateOnly) {
      return;
    }
    if (!set.isEmpty() || !next.equals(stored)) {
      requireLevel();
    }
    // Sent even if it changes nothing here, since this broker's image may be behind.
    if (metadata.image().level() >= MetadataLevel.SECOND && stores) {
      metadata.alterBrokerConfigs(brokerId, set, unset).join();
    }
    if (!listeners.isEmpty()) {
      certificates.reload(listeners, withSecrets(layers()));
    }
    set.keySet().stream()
        .filter(key -> KafkaTuning.find(key) != null)
        .forEach(key -> LOG.warn("{} tunes Kafka, and has no effect in Penstock", key));
  }

  private void requireLevel() {
    if (metadata.image().level() < MetadataLevel.SECOND) {
      throw new UnsupportedVersionException(
          "Settings can change live once every broker of the cluster has been upgraded");
    }
  }

  /** As in the file, a listener's name may be in any case. */
  private static String keyOf(AlterConfigOp change) {
    String key = change.configEntry().name().strip();
    return key.startsWith(LISTENER_PREFIX) ? key.toLowerCase(Locale.ROOT) : key;
  }

  /** Kafka stores any key that it doesn't know. Here a mistyped one is refused. */
  private Setting<?> liveSetting(String key, boolean forAll) {
    Setting<?> setting = find(key);
    if (setting == null) {
      throw new ConfigException(key + " is no broker setting that has an effect in Penstock");
    }
    boolean prefixed = !key.equals(setting.name());
    switch (setting.scope()) {
      case FILE ->
          throw new ConfigException(key + " is read only at start-up; " + adviceFor(setting));
      case LISTENER -> {
        if (!prefixed || forAll || !key.matches("listener\\.name\\.[^.]+\\.ssl\\..+")) {
          throw new ConfigException(
              "%s changes live only for one listener of one broker; name the broker, and set %sNAME.%s"
                  .formatted(key, LISTENER_PREFIX, setting));
        }
      }
      case CLUSTER, LIVE -> {
        if (prefixed) {
          throw new ConfigException(key + " cannot be set for one listener; set " + setting);
        } else if (setting.scope() == Setting.Scope.CLUSTER && !forAll) {
          throw new InvalidConfigurationException(
              key + " must be the same on every broker; set it for the whole cluster");
        }
      }
    }
    return setting;
  }

  private static String adviceFor(Setting<?> fixed) {
    return TopicDefaults.configOf(fixed)
        .map(config -> "set " + TopicDefaults.settingsFor(config).getFirst() + " instead")
        .orElse("change it in the broker's file, and restart the broker");
  }

  private static String newValue(
      String key, AlterConfigOp change, Setting<?> setting, Settings inForce) {
    String value = change.configEntry().value().strip();
    if (change.opType() != OpType.SET) {
      if (TopicDefaults.typeOf(setting) != ConfigDef.Type.LIST) {
        throw new InvalidConfigurationException(
            "Can't " + change.opType() + " to " + key + " because it is not a list");
      }
      Set<String> items =
          new LinkedHashSet<>(Values.parseList(inForce.text(setting), item -> item));
      Values.parseList(value, item -> item)
          .forEach(change.opType() == OpType.APPEND ? items::add : items::remove);
      value = String.join(",", items);
    }
    if (value.length() > MAX_VALUE_CHARS) {
      throw new InvalidConfigurationException(
          "The value of " + key + " is longer than " + MAX_VALUE_CHARS + " characters");
    }
    return value;
  }

  private void checkValues(Map<String, String> set, SettingLayers after) {
    set.forEach(
        (key, text) -> {
          Setting<?> setting = requireNonNull(find(key));
          var _ = file.with(setting, text).get(setting);
        });
    try {
      new TopicDefaults(after).validate();
    } catch (InvalidConfigurationException e) {
      throw new ConfigException(e.getMessage());
    }
  }

  /** Only a secret may hold a variable. Any other value would show what the provider has read. */
  private Settings withSecrets(SettingLayers layers) {
    Map<String, String> secrets = new HashMap<>();
    layers
        .own()
        .forEach(
            (key, text) -> {
              Setting<?> setting = find(key);
              if (setting != null && setting.isSecret()) {
                secrets.put(key, text);
              }
            });
    return layers.merged().with(ConfigProviders.resolve(secrets, file));
  }

  /**
   * A store that has become unusable must not stop the broker, which alone can be told of another.
   */
  private void onImage(ClusterImage previous, ClusterImage current) {
    int id = metadata.brokerId();
    Map<String, String> old = previous.brokerConfigs(id);
    Map<String, String> now = current.brokerConfigs(id);
    if (old.equals(now)) {
      return;
    }
    Set<String> changed = new LinkedHashSet<>(old.keySet());
    changed.addAll(now.keySet());
    changed.removeIf(key -> old.containsKey(key) && old.get(key).equals(now.get(key)));
    for (String listener : certificates.namedBy(changed)) {
      try {
        certificates.adopt(listener, withSecrets(current.settingsOf(id, file)));
      } catch (ConfigException e) {
        LOG.error(
            "Listener {} keeps the certificates that it has, since those that were set live can't be used: {}",
            listener,
            e.getMessage());
      }
    }
  }
}
