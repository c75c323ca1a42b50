package io.penstock.rdma;

import java.net.InetAddress;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How one side fits into an RDMA fabric. Brokers and clients have the same settings. */
public final class RdmaSettings {
  /** A setting. A client's has {@link #CLIENT_PREFIX} before its name. */
  public enum Key {
    DEVICE("rdma.device", "", RdmaSettings::parseDevice),
    ADDRESS("rdma.address", "", RdmaSettings::parseAddress),
    PEER_NETWORKS("rdma.peer.networks", "", RdmaSettings::parseNetworks),
    TRAFFIC_CLASS("rdma.traffic.class", "", text -> parseNumber(text, 0, 255)),
    SERVICE_LEVEL("rdma.service.level", "", text -> parseNumber(text, 0, 15)),
    PARTITION_KEY("rdma.partition.key", "", RdmaSettings::parsePartitionKey),
    MAX_MTU_BYTES("rdma.max.mtu.bytes", "4096", RdmaSettings::parseMtu),
    ACK_TIMEOUT_MS("rdma.ack.timeout.ms", "500", text -> parseNumber(text, 1, 60_000)),
    // To soft-RoCE, seven means for ever.
    RETRIES("rdma.retries", "6", text -> parseNumber(text, 0, 6));

    private final String setting;
    private final String defaultText;

    @SuppressWarnings("ImmutableEnumChecker") // Each is a pure function.
    private final Function<String, Object> parser;

    Key(String setting, String defaultText, Function<String, Object> parser) {
      this.setting = setting;
      this.defaultText = defaultText;
      this.parser = parser;
    }

    /** Empty if the setting is unset by default. */
    public String defaultText() {
      return defaultText;
    }

    /**
     * Returns the text, or throws an {@link IllegalArgumentException} that says what it expects.
     */
    public String check(String text) {
      if (!text.isBlank()) {
        Objects.requireNonNull(parser.apply(text.strip()));
      }
      return text;
    }

    /** The broker's name for it. */
    @Override
    public String toString() {
      return setting;
    }
  }

  public static final String CLIENT_PREFIX = "penstock.";

  private static final Pattern DEVICE = Pattern.compile("([^\\s:,/]+)(?::([1-9]\\d{0,2}))?");
  private static final Pattern NUMBER = Pattern.compile("(\\d{1,9})|0[xX](\\p{XDigit}{1,7})");

  public static final RdmaSettings DEFAULTS = of(key -> "");

  private record DeviceName(String name, OptionalInt port) {
    @Override
    public String toString() {
      return port.isPresent() ? name + ":" + port.getAsInt() : name;
    }
  }

  private final Map<Key, Object> values;

  private RdmaSettings(Map<Key, Object> values) {
    this.values = values;
  }

  /** Reads each setting's text, which is blank for its default. Throws as {@link Key#check}. */
  public static RdmaSettings of(Function<Key, String> texts) {
    Map<Key, Object> values = new EnumMap<>(Key.class);
    for (Key key : Key.values()) {
      String given = texts.apply(key).strip();
      String text = given.isEmpty() ? key.defaultText : given;
      if (!text.isEmpty()) {
        values.put(key, key.parser.apply(text));
      }
    }
    return new RdmaSettings(values);
  }

  /** The device as it was named, with or without a port. */
  public Optional<String> device() {
    return Optional.ofNullable(values.get(Key.DEVICE)).map(Object::toString);
  }

  public boolean allowsDevice(String name) {
    return !(values.get(Key.DEVICE) instanceof DeviceName named) || named.name().equals(name);
  }

  public boolean allowsPort(int port) {
    return !(values.get(Key.DEVICE) instanceof DeviceName named)
        || named.port().orElse(port) == port;
  }

  public Optional<InetAddress> address() {
    return Optional.ofNullable((InetAddress) values.get(Key.ADDRESS));
  }

  /** Whether the operator has said where RDMA runs, by a device or an address. */
  public boolean namesPort() {
    return values.containsKey(Key.DEVICE) || values.containsKey(Key.ADDRESS);
  }

  /** Where a host's peers may have their RDMA addresses; empty for its own subnet. */
  public List<Subnet> peerNetworks() {
    return values.get(Key.PEER_NETWORKS) instanceof Subnet[] networks
        ? List.of(networks)
        : List.of();
  }

  public OptionalInt trafficClass() {
    return number(Key.TRAFFIC_CLASS);
  }

  public OptionalInt serviceLevel() {
    return number(Key.SERVICE_LEVEL);
  }

  public OptionalInt partitionKey() {
    return number(Key.PARTITION_KEY);
  }

  public int maxMtuBytes() {
    return number(Key.MAX_MTU_BYTES).orElseThrow();
  }

  public int ackTimeoutMs() {
    return number(Key.ACK_TIMEOUT_MS).orElseThrow();
  }

  public int retries() {
    return number(Key.RETRIES).orElseThrow();
  }

  private OptionalInt number(Key key) {
    return values.get(key) instanceof Integer value ? OptionalInt.of(value) : OptionalInt.empty();
  }

  private static DeviceName parseDevice(String text) {
    Matcher parts = DEVICE.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException("expected a device, such as mlx5_0 or mlx5_0:1");
    }
    String port = parts.group(2);
    return new DeviceName(
        parts.group(1),
        port == null ? OptionalInt.empty() : OptionalInt.of(Integer.parseInt(port)));
  }

  private static InetAddress parseAddress(String text) {
    InetAddress address = Subnet.parseAddress(text);
    if (address.isAnyLocalAddress() || address.isMulticastAddress()) {
      throw new IllegalArgumentException("expected the address of one link");
    }
    return address;
  }

  private static Subnet[] parseNetworks(String text) {
    return Arrays.stream(text.split(",", -1))
        .map(String::strip)
        .map(Subnet::parse)
        .toArray(Subnet[]::new);
  }

  private static int parsePartitionKey(String text) {
    int key = parseNumber(text, 1, 0xFFFF);
    if (key == 0x8000) {
      throw new IllegalArgumentException("0x8000 names no partition");
    }
    return key;
  }

  private static int parseMtu(String text) {
    if (!text.matches("256|512|1024|2048|4096")) {
      throw new IllegalArgumentException("expected 256, 512, 1024, 2048 or 4096");
    }
    return Integer.parseInt(text);
  }

  /** Takes hexadecimal too, in which the fabric's tools print keys. */
  private static int parseNumber(String text, int min, int max) {
    Matcher digits = NUMBER.matcher(text);
    if (digits.matches()) {
      int value =
          digits.group(1) != null ? Integer.parseInt(text) : Integer.parseInt(digits.group(2), 16);
      if (value >= min && value <= max) {
        return value;
      }
    }
    throw new IllegalArgumentException("expected a whole number from " + min + " to " + max);
  }
}
