package io.penstock.broker.security;

import static java.util.Objects.requireNonNull;

import io.penstock.broker.config.Settings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Replaces the keys and trusted certificates of listeners and of the metadata port. Connections
 * that are open go on as they are. Each method reads files, and refuses with a {@link
 * ConfigException}, after which nothing has changed.
 */
public final class Certificates {
  private static final Logger LOG = LoggerFactory.getLogger(Certificates.class);

  private final Settings file;
  private final Map<String, CurrentTls> byListener;
  private final Set<String> betweenBrokers;
  private final @Nullable MetadataPortSecurity port;

  /**
   * Takes charge of listeners' stores.
   *
   * @param betweenBrokers the listeners whose certificate this broker also presents to others
   * @param port null unless it is open and has TLS
   */
  Certificates(
      Settings file,
      Map<String, CurrentTls> byListener,
      Set<String> betweenBrokers,
      @Nullable MetadataPortSecurity port) {
    this.file = file;
    this.byListener = byListener;
    this.betweenBrokers = betweenBrokers;
    this.port = port;
  }

  /** The listeners with TLS, the metadata port's among them. */
  public Set<String> listeners() {
    return new TreeSet<>(byListener.keySet());
  }

  /** Those of {@link #listeners} whose prefix one of these keys has. */
  public Set<String> namedBy(Collection<String> keys) {
    Set<String> named = listeners();
    named.removeIf(
        name ->
            keys.stream()
                .noneMatch(key -> key.startsWith(ListenerSettings.prefixOf(name) + "ssl.")));
    return named;
  }

  /**
   * Whether a setting only repeats what the file says of the metadata port. That port needs its
   * stores before there is any metadata, so they are replaced in place and nothing is stored.
   *
   * @throws ConfigException if it is for a listener that has no TLS, or would move such a store
   */
  public boolean repeatsFileForPort(String key, String value) {
    Set<String> named = namedBy(List.of(key));
    if (named.isEmpty() && key.startsWith(ListenerSettings.PREFIX)) {
      throw new ConfigException(key + " names none of the listeners with TLS, " + listeners());
    } else if (port == null || !named.contains(port.name())) {
      return false;
    }
    var own = new ListenerSettings(port.name(), file);
    String name = key.substring(own.prefix().length());
    // Only a location is compared, or this would test guesses at a password.
    if (!name.endsWith(".location") || !value.equals(own.tls().get(name))) {
      throw new ConfigException(
          key
              + " cannot change live, since the metadata port needs it at start-up; replace the"
              + " store's file, and set the same location again");
    }
    return true;
  }

  /** Checks that these listeners could change to the stores that the settings name. */
  public synchronized void check(Set<String> listeners, Settings settings) {
    listeners.forEach(name -> prepare(name, settings, true));
  }

  /** Checks the same, and then changes all of them. */
  public synchronized void reload(Set<String> listeners, Settings settings) {
    List<Runnable> changes = new ArrayList<>();
    listeners.forEach(name -> changes.add(prepare(name, settings, true)));
    changes.forEach(Runnable::run);
  }

  /**
   * Changes to stores that were checked when they were set. They are not compared with those in
   * use, which after a restart are the file's, and may be several rotations behind.
   */
  public synchronized void adopt(String listener, Settings settings) {
    prepare(listener, settings, false).run();
  }

  private Runnable prepare(String name, Settings settings, boolean compare) {
    CurrentTls current = requireNonNull(byListener.get(name));
    try {
      Tls next = current.load(settings);
      Succession.checkUsable(next);
      if (compare) {
        var own = new ListenerSettings(name, settings);
        Succession.checkNames(current.get(), next, own);
        if (betweenBrokers.contains(name)) {
          Succession.checkMutualTrust(current.get(), next);
        }
      }
      Runnable atPort = port == null ? () -> {} : port.prepare(name, next, settings);
      return () -> {
        atPort.run();
        announce(name, current.get(), next);
        current.set(next);
      };
    } catch (KafkaException e) {
      throw new ConfigException(name + " keeps its certificates. " + e.getMessage());
    }
  }

  private static void announce(String name, Tls old, Tls next) {
    var own = next.ownCertificate();
    if (!own.equals(old.ownCertificate())) {
      LOG.info(
          "Listener {} now presents certificate {} of {}, valid until {}",
          name,
          own.getSerialNumber().toString(16),
          own.getSubjectX500Principal(),
          own.getNotAfter().toInstant());
    }
    if (!next.trusted().equals(old.trusted())) {
      LOG.info("Listener {} now trusts {} certificate(s)", name, next.trusted().size());
    }
  }
}
