package io.penstock.broker.onesided;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Values;
import io.penstock.link.Transport;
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

  public static final Setting<Integer> HEARTBEAT_TIMEOUT_MS =
      Setting.ofInt(
          "onesided.heartbeat.timeout.ms",
          10_000,
          100,
          3_600_000,
          "How long a silent client keeps its grants, and how long any client may hold on to a"
              + " deleted segment.");

  public static final Setting<Integer> RING_BYTES =
      Setting.ofInt(
          "onesided.ring.bytes",
          1 << 20,
          4096,
          1 << 28,
          "A producer's ring, rounded down to a power of two. On rdma, at most a sixteenth of the"
              + " pinned budget.");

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
          "The memory that may be pinned for clients. Unset: 1 GiB, or three quarters of"
              + " RLIMIT_MEMLOCK if that is less.");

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
          8 << 20,
          64 << 10,
          1 << 30,
          "How much of a segment is registered at a time, rounded down to a power of two. At most a"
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

  private OneSidedSettings() {}
}
