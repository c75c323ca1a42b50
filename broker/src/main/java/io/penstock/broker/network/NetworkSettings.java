package io.penstock.broker.network;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Settings;
import io.penstock.broker.config.Values;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.security.auth.SecurityProtocol;

/** Where a broker listens, and the limits on its connections. */
public final class NetworkSettings {
  private static final int MAX = Integer.MAX_VALUE;

  public static final Setting<List<Listeners.Address>> LISTENERS =
      Setting.ofList(
          "listeners",
          "PLAINTEXT://127.0.0.1:9092",
          Listeners.Address::parse,
          "Where to listen, as `NAME://HOST:PORT,...`. Port 0 picks a free port; an empty host"
              + " means every interface.");

  public static final Setting<List<Listeners.Address>> ADVERTISED_LISTENERS =
      Setting.ofList(
          "advertised.listeners",
          "",
          Listeners.Address::parse,
          "The addresses that clients are told to use, where they differ from `listeners`.");

  public static final Setting<List<Map.Entry<String, SecurityProtocol>>> PROTOCOL_MAP =
      Setting.ofList(
          "listener.security.protocol.map",
          "",
          Listeners::parseProtocolEntry,
          "The protocol of each listener that is not named after one, as `NAME:PROTOCOL,...`.");

  public static final Setting<List<String>> CONTROLLER_LISTENER_NAMES =
      Setting.ofList(
          "controller.listener.names",
          "",
          Listeners::normalize,
          "The metadata port's listener name, which gives its protocol and its `ssl.` settings; by default `CONTROLLER`."
              + " Its address comes from `controller.quorum.voters`, not from `listeners`.");

  public static final Setting<Optional<String>> INTER_BROKER_LISTENER_NAME =
      Setting.optional(
          "inter.broker.listener.name",
          Listeners::normalize,
          "The listener that followers connect to. By default, the first.");

  public static final Setting<Optional<SecurityProtocol>> INTER_BROKER_PROTOCOL =
      Setting.optional(
          "security.inter.broker.protocol",
          text -> Values.parseEnum(text, SecurityProtocol.class),
          "Another way to name that listener, when it is named after its protocol.");

  public static final Setting<Integer> NETWORK_THREADS =
      Setting.ofInt("num.network.threads", 2, 1, 256, "The threads that serve connections.");

  public static final Setting<Integer> REQUEST_MAX_BYTES =
      Setting.ofInt(
          "socket.request.max.bytes",
          100 << 20,
          1024,
          1 << 30,
          "A larger request closes its connection.");

  public static final Setting<Long> QUEUED_MAX_BYTES =
      Setting.ofLong(
          "queued.max.request.bytes",
          -1,
          -1,
          Long.MAX_VALUE,
          "Memory for the requests and replies of all connections, which also limits one request."
              + " Batches larger than their rings have as much again. -1 means a quarter of the heap limit.");

  public static final Setting<Integer> SEND_BUFFER_BYTES =
      Setting.ofInt(
          "socket.send.buffer.bytes", -1, -1, MAX, "`SO_SNDBUF`; -1 lets the kernel tune it.");

  public static final Setting<Integer> RECEIVE_BUFFER_BYTES =
      Setting.ofInt(
          "socket.receive.buffer.bytes", -1, -1, MAX, "`SO_RCVBUF`; -1 lets the kernel tune it.");

  public static final Setting<Integer> MAX_CONNECTIONS =
      Setting.ofInt(
              "max.connections",
              4096,
              1,
              MAX,
              "Further connections are closed at once. A listener that is only one of several and"
                  + " serves followers is exempt.")
          .in(Setting.Scope.LIVE);

  public static final Setting<Integer> MAX_CONNECTIONS_PER_IP =
      Setting.ofInt(
              "max.connections.per.ip", MAX, 1, MAX, "The same limit, for each client address.")
          .in(Setting.Scope.LIVE);

  public static final Setting<List<Map.Entry<InetAddress, Integer>>> PER_IP_OVERRIDES =
      Setting.ofList(
              "max.connections.per.ip.overrides",
              "",
              NetworkSettings::parseOverride,
              "Other limits for some IP addresses, as `ADDRESS:COUNT,...`. 0 refuses an address.")
          .in(Setting.Scope.LIVE);

  public static final Setting<Integer> MAX_CREATION_RATE =
      Setting.ofInt(
              "max.connection.creation.rate",
              MAX,
              1,
              MAX,
              "How many connections are accepted in a second; further ones wait. The same listener is exempt as from `max.connections`.")
          .in(Setting.Scope.LIVE);

  public static final Setting<Long> MAX_IDLE_MS =
      Setting.ofLong(
          "connections.max.idle.ms",
          600_000,
          -1,
          Long.MAX_VALUE,
          "A connection with nothing to do for this long is closed. -1 means never.");

  private NetworkSettings() {}

  /** Takes no host name: looking one up would block the thread that applies a change. */
  private static Map.Entry<InetAddress, Integer> parseOverride(String text) {
    int colon = text.lastIndexOf(':');
    InetAddress address;
    try {
      address = InetAddress.ofLiteral(text.substring(0, Math.max(0, colon)).strip());
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "expected an IP address and a count, as in 10.0.0.7:200", e);
    }
    return Map.entry(address, Values.parseInt(text.substring(colon + 1).strip(), 0, MAX));
  }

  /** {@link #QUEUED_MAX_BYTES}, with its default worked out. */
  public static long queuedMaxBytes(Settings settings) {
    long givenBytes = settings.get(QUEUED_MAX_BYTES);
    return givenBytes > 0 ? givenBytes : Runtime.getRuntime().maxMemory() / 4;
  }
}
