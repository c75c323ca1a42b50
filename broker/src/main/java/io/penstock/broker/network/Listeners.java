package io.penstock.broker.network;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Settings;
import io.penstock.broker.config.Values;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A broker's listeners, in the order of the {@code listeners} setting. */
public record Listeners(List<Listener> all, String interBrokerName) {
  private static final Logger LOG = LoggerFactory.getLogger(Listeners.class);

  /** One item of {@code listeners} or {@code advertised.listeners}. */
  public record Address(String name, HostPort hostPort) {
    static Address parse(String text) {
      int separator = text.indexOf("://");
      if (separator <= 0) {
        throw new IllegalArgumentException(
            "expected NAME://HOST:PORT, such as PLAINTEXT://127.0.0.1:9092");
      }
      return new Address(
          normalize(text.substring(0, separator)), HostPort.parse(text.substring(separator + 3)));
    }
  }

  /**
   * The listeners that the settings describe.
   *
   * @throws ConfigException if the settings contradict each other
   */
  public static Listeners from(Settings settings) {
    Map<String, HostPort> bound = byName(settings, NetworkSettings.LISTENERS);
    Map<String, HostPort> advertised = byName(settings, NetworkSettings.ADVERTISED_LISTENERS);
    for (String name : settings.get(NetworkSettings.CONTROLLER_LISTENER_NAMES)) {
      advertised.remove(name);
      if (bound.remove(name) != null) {
        LOG.warn("Listener {} is ignored: controller.quorum.voters gives that address", name);
      }
    }
    if (bound.isEmpty()) {
      throw new ConfigException(
          "listeners has none for clients; add one such as PLAINTEXT://127.0.0.1:9092");
    }
    for (String name : advertised.keySet()) {
      requireListed(bound, name, "advertised.listeners");
    }
    List<Listener> all = new ArrayList<>();
    bound.forEach(
        (name, address) ->
            all.add(
                new Listener(
                    name,
                    protocolOf(name, settings),
                    address,
                    reachable(advertised.getOrDefault(name, address)))));
    String interBroker =
        settings
            .get(NetworkSettings.INTER_BROKER_LISTENER_NAME)
            .or(() -> settings.get(NetworkSettings.INTER_BROKER_PROTOCOL).map(Enum::name))
            .orElse(all.getFirst().name());
    requireListed(bound, interBroker, "The inter-broker listener setting");
    SecurityProtocol actual = protocolOf(interBroker, settings);
    if (settings.get(NetworkSettings.INTER_BROKER_PROTOCOL).orElse(actual) != actual) {
      throw new ConfigException(
          "Followers would use listener %s, which is %s, against %s; correct or remove that setting"
              .formatted(interBroker, actual, NetworkSettings.INTER_BROKER_PROTOCOL));
    }
    return new Listeners(List.copyOf(all), interBroker);
  }

  /** The listener that followers connect to. */
  public Listener interBroker() {
    return all.stream().filter(each -> each.name().equals(interBrokerName)).findAny().orElseThrow();
  }

  /** The address that clients are told for each listener, by its name. */
  public Map<String, HostPort> advertised() {
    Map<String, HostPort> addresses = new LinkedHashMap<>();
    all.forEach(listener -> addresses.put(listener.name(), listener.advertised()));
    return addresses;
  }

  static String normalize(String name) {
    return name.strip().toUpperCase(Locale.ROOT);
  }

  static Map.Entry<String, SecurityProtocol> parseProtocolEntry(String text) {
    int colon = text.indexOf(':');
    if (colon <= 0) {
      throw new IllegalArgumentException("expected NAME:PROTOCOL, such as INTERNAL:SSL");
    }
    return Map.entry(
        normalize(text.substring(0, colon)),
        Values.parseEnum(text.substring(colon + 1).strip(), SecurityProtocol.class));
  }

  private static Map<String, HostPort> byName(Settings settings, Setting<List<Address>> setting) {
    Map<String, HostPort> addresses = new LinkedHashMap<>();
    for (Address address : settings.get(setting)) {
      if (addresses.put(address.name(), address.hostPort()) != null) {
        throw new ConfigException(
            setting + " names " + address.name() + " twice; give each listener its own name");
      }
    }
    return addresses;
  }

  private static void requireListed(Map<String, HostPort> bound, String name, String source) {
    if (!bound.containsKey(name)) {
      throw new ConfigException(
          source + " names " + name + ", but listeners has only " + bound.keySet());
    }
  }

  /** The protocol that a listener is mapped to, or else named after. */
  public static Optional<SecurityProtocol> findProtocol(String name, Settings settings) {
    return settings.get(NetworkSettings.PROTOCOL_MAP).stream()
        .filter(entry -> entry.getKey().equals(name))
        .map(Map.Entry::getValue)
        .findFirst()
        .or(
            () ->
                Optional.of(name)
                    .filter(SecurityProtocol.names()::contains)
                    .map(SecurityProtocol::forName));
  }

  private static SecurityProtocol protocolOf(String name, Settings settings) {
    return findProtocol(name, settings)
        .orElseThrow(
            () ->
                new ConfigException(
                    "Listener %s has no protocol; add one such as %s:PLAINTEXT to %s"
                        .formatted(name, name, NetworkSettings.PROTOCOL_MAP)));
  }

  private static HostPort reachable(HostPort address) {
    if (!address.isWildcard()) {
      return address;
    }
    try {
      return new HostPort(InetAddress.getLocalHost().getCanonicalHostName(), address.port());
    } catch (UnknownHostException e) {
      throw new ConfigException(
          "This host's name does not resolve; set advertised.listeners to the address that"
              + " clients should use");
    }
  }
}
