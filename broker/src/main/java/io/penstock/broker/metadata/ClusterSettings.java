package io.penstock.broker.metadata;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Values;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** How a broker finds its cluster, notices failures and creates topics. */
public final class ClusterSettings {
  public static final Setting<Map<Integer, HostPort>> VOTERS =
      Setting.of(
          "controller.quorum.voters",
          "",
          ClusterSettings::parseVoters,
          "The brokers that found the cluster, as ID@HOST:PORT,... Unset, the broker stands alone.");

  public static final Setting<Optional<HostPort>> CONTROLLER_LISTENER =
      Setting.optional(
          "controller.listener",
          ClusterSettings::parseAddress,
          "The metadata port, as HOST:PORT, of a broker that is not among the voters.");

  public static final Setting<Integer> HEARTBEAT_INTERVAL_MS =
      Setting.ofInt(
          "broker.heartbeat.interval.ms",
          250,
          10,
          600_000,
          "The time between a broker's heartbeats.");

  public static final Setting<Integer> SESSION_TIMEOUT_MS =
      Setting.ofInt(
          "broker.session.timeout.ms",
          1500,
          100,
          3_600_000,
          "The silence after which a broker is fenced. One whose process is gone is fenced sooner."
              + " Unless set, it is at least 3 heartbeats and 1.5 election timeouts.");

  public static final Setting<Integer> ELECTION_TIMEOUT_MS =
      Setting.ofInt(
          "controller.quorum.election.timeout.ms",
          1000,
          50,
          600_000,
          "The silence after which voters replace the metadata leader.");

  public static final Setting<Integer> SNAPSHOT_ENTRIES =
      Setting.ofInt(
          "metadata.log.max.entries.between.snapshots",
          2000,
          1,
          Integer.MAX_VALUE,
          "How many entries the metadata log gains before it is snapshotted and purged.");

  public static final Setting<Integer> NUM_PARTITIONS =
      Setting.ofInt(
          "num.partitions",
          1,
          1,
          Integer.MAX_VALUE,
          "A new topic's partitions, unless it names a number.");

  public static final Setting<Optional<Integer>> REPLICATION_FACTOR =
      Setting.optional(
          "default.replication.factor",
          text -> Values.parseInt(text, 1, Short.MAX_VALUE),
          "A new topic's replicas, unless it names a number. Unset, one for each voter, up to three.");

  public static final Setting<Optional<Integer>> OFFSETS_REPLICATION_FACTOR =
      Setting.optional(
          "offsets.topic.replication.factor",
          text -> Values.parseInt(text, 1, Short.MAX_VALUE),
          "The replicas that the offsets topic grows to as brokers join. Unset, one for each voter, up to three.");

  // One log entry must hold a change to every partition.
  public static final Setting<Integer> MAX_PARTITIONS =
      Setting.ofInt("max.partitions", 10_000, 1, 40_000, "The most partitions in the cluster.");

  public static final Setting<Boolean> AUTO_LEADER_REBALANCE =
      Setting.ofBoolean(
          "auto.leader.rebalance.enable",
          true,
          "Whether leadership returns to preferred replicas by itself.");

  public static final Setting<Integer> LEADER_REBALANCE_SECONDS =
      Setting.ofInt(
          "leader.imbalance.check.interval.seconds",
          300,
          1,
          Integer.MAX_VALUE,
          "How often leadership returns to preferred replicas.");

  private ClusterSettings() {}

  private static Map<Integer, HostPort> parseVoters(String text) {
    SortedMap<Integer, HostPort> voters = new TreeMap<>();
    for (String voter : Values.parseList(text, item -> item)) {
      int at = voter.indexOf('@');
      if (at < 0) {
        throw new IllegalArgumentException("expected ID@HOST:PORT,...");
      }
      int id = Values.parseInt(voter.substring(0, at), 0, Integer.MAX_VALUE);
      HostPort address = parseAddress(voter.substring(at + 1));
      if (voters.containsValue(address) || voters.put(id, address) != null) {
        throw new IllegalArgumentException("expected each id and address once");
      }
    }
    return Collections.unmodifiableSortedMap(voters);
  }

  private static HostPort parseAddress(String text) {
    HostPort address = HostPort.parse(text);
    if (address.isWildcard() || address.port() == 0) {
      throw new IllegalArgumentException("expected a host and port that other brokers can reach");
    }
    return address;
  }
}
