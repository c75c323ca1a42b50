package io.penstock.broker.onesided;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Settings;
import io.penstock.broker.config.Values;
import io.penstock.link.Transport;
import io.penstock.rdma.RdmaSettings;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The settings of {@code shm} and {@code rdma}. */
public final class OneSidedSettings {
  public static final Setting<List<Transport>> TRANSPORTS =
      Setting.ofList(
          "transports",
          "shm,rdma,tcp",
          text -> Values.parseEnum(text, Transport.class),
          "What the broker offers to Penstock's clients and replicates over. Kafka's protocol is"
              + " served either way.");

  public static final Setting<Optional<Path>> SHM_SOCKET_DIR =
      Setting.optional(
          "shm.socket.dir",
          text -> Path.of(text).toAbsolutePath(),
          "A folder for a socket through which other containers on this host get shm. Clients look in"
              + " `/run/penstock`. Unset: shm stays within the broker's network namespace.");

  public static final Setting<Integer> HEARTBEAT_TIMEOUT_MS =
      Setting.ofInt(
          "onesided.heartbeat.timeout.ms",
          10_000,
          100,
          3_600_000,
          "How long a silent client keeps its grants, and how long any client may hold on to a"
              + " deleted segment or a recalled ring.");

  public static final Setting<Optional<Integer>> RING_BYTES =
      Setting.optional(
          "onesided.ring.bytes",
          text -> (int) Values.parseLong(text, 4096, 1 << 28),
          "A producer's ring, rounded down to a power of two. On rdma, the most that a busy"
              + " producer borrows, up to 8 MiB and a sixteenth of the pinned budget. Unset: 1 MiB"
              + " on shm, 4 MiB on rdma.");

  public static final Setting<Integer> MAX_RINGS_PER_PRINCIPAL =
      Setting.ofInt(
          "max.rings.per.principal",
          1024,
          0,
          Integer.MAX_VALUE,
          "How many rings one principal may hold. A producer has one for each agent that it writes to, and they count as one.");

  public static final Setting<Optional<Long>> PINNED_BUDGET_BYTES =
      Setting.optional(
          "rdma.pinned.bytes",
          text -> Values.parseLong(text, 1 << 20, Long.MAX_VALUE),
          "The memory that may be pinned for clients. Unset: the least of 1 GiB, three quarters of"
              + " RLIMIT_MEMLOCK and a quarter of a container's memory.");

  public static final Setting<Long> MAX_PINNED_BYTES_PER_PRINCIPAL =
      Setting.ofLong(
          "max.pinned.bytes.per.principal",
          Long.MAX_VALUE,
          0,
          Long.MAX_VALUE,
          "How much of the pinned budget one principal's leases may take.");

  public static final Setting<Integer> WINDOW_BYTES =
      Setting.ofInt(
          "rdma.window.bytes",
          32 << 20,
          64 << 10,
          1 << 30,
          "The most of a segment that is registered at a time, rounded down to a power of two. At most a"
              + " sixteenth of the pinned budget.");

  public static final Setting<Boolean> RDMA_ON_TLS_LISTENERS =
      Setting.ofBoolean(
          "rdma.on.tls.listeners",
          false,
          "Whether a TLS listener offers rdma, which carries records unencrypted.");

  public static final Setting<SoftRoceSetup.Mode> SOFT_ROCE =
      Setting.ofEnum(
          "rdma.soft-roce",
          SoftRoceSetup.Mode.OFF,
          "With auto, a broker that has no RDMA card adds a soft-RoCE device to each listener's link,"
              + " which takes CAP_NET_ADMIN. With off it only logs the command.");

  public static final Setting<String> RDMA_DEVICE =
      fabric(
          RdmaSettings.Key.DEVICE,
          "The RDMA device to use, as NAME or NAME:PORT. Unset: each peer's route decides.");

  public static final Setting<String> RDMA_ADDRESS =
      fabric(
          RdmaSettings.Key.ADDRESS,
          "The IP address to use for RDMA. Unset: the listener's and those of the other devices, of which each peer takes the one that it has the best route to.");

  public static final Setting<String> RDMA_PEER_NETWORKS =
      fabric(
          RdmaSettings.Key.PEER_NETWORKS,
          "The networks, such as 10.1.0.0/16, in which a client may have an RDMA address other than the one that it connects from. Unset: the subnet of the broker's RDMA address.");

  public static final Setting<String> RDMA_TRAFFIC_CLASS =
      fabric(
          RdmaSettings.Key.TRAFFIC_CLASS,
          "The traffic class, 0 to 255: on RoCE, four times the DSCP, plus the ECN bits. Clients follow it. Unset: 0.");

  public static final Setting<String> RDMA_SERVICE_LEVEL =
      fabric(
          RdmaSettings.Key.SERVICE_LEVEL,
          "The service level, 0 to 15: on RoCE, the VLAN priority. Clients follow it. Unset: 0.");

  public static final Setting<String> RDMA_PARTITION_KEY =
      fabric(
          RdmaSettings.Key.PARTITION_KEY,
          "The InfiniBand partition, such as 0x8001. Clients follow it. Unset: the IPoIB link's, or else the port's first.");

  public static final Setting<String> RDMA_MAX_MTU_BYTES =
      fabric(
          RdmaSettings.Key.MAX_MTU_BYTES,
          "The largest RDMA packet, for a network that carries less than its ports and routes say.");

  public static final Setting<String> RDMA_ACK_TIMEOUT_MS =
      fabric(
          RdmaSettings.Key.ACK_TIMEOUT_MS,
          "How long the device waits before it sends a packet again. It is rounded up, to less than twice as much.");

  public static final Setting<String> RDMA_RETRIES =
      fabric(
          RdmaSettings.Key.RETRIES,
          "How often the device sends a packet again before the connection fails, 0 to 6.");

  private OneSidedSettings() {}

  /** The text of one of the settings that fit the broker into its fabric. */
  public static String text(Settings settings, RdmaSettings.Key key) {
    return settings.get(
        switch (key) {
          case DEVICE -> RDMA_DEVICE;
          case ADDRESS -> RDMA_ADDRESS;
          case PEER_NETWORKS -> RDMA_PEER_NETWORKS;
          case TRAFFIC_CLASS -> RDMA_TRAFFIC_CLASS;
          case SERVICE_LEVEL -> RDMA_SERVICE_LEVEL;
          case PARTITION_KEY -> RDMA_PARTITION_KEY;
          case MAX_MTU_BYTES -> RDMA_MAX_MTU_BYTES;
          case ACK_TIMEOUT_MS -> RDMA_ACK_TIMEOUT_MS;
          case RETRIES -> RDMA_RETRIES;
        });
  }

  private static Setting<String> fabric(RdmaSettings.Key key, String doc) {
    return Setting.of(key.toString(), key.defaultText(), key::check, doc);
  }
}
