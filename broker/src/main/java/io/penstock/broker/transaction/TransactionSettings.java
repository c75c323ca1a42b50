package io.penstock.broker.transaction;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.Settings;
import io.penstock.broker.config.Values;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.metadata.TopicSpec;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The settings of the transaction coordinator and of its topic. */
public final class TransactionSettings {
  private static final int MAX = Integer.MAX_VALUE;

  /** A record lists a transaction's partitions, which may be all that a cluster has. */
  private static final int MAX_BATCH_BYTES = 8 << 20;

  public static final Setting<Integer> MAX_TIMEOUT_MS =
      Setting.ofInt(
          "transaction.max.timeout.ms",
          900_000,
          1,
          MAX,
          "The longest `transaction.timeout.ms` that a producer may ask for.");

  public static final Setting<Integer> TIMEOUT_CHECK_INTERVAL_MS =
      Setting.ofInt(
          "transaction.abort.timed.out.transaction.cleanup.interval.ms",
          1000,
          1,
          MAX,
          "How often transactions that have run out of time are aborted.");

  public static final Setting<Integer> ID_EXPIRATION_MS =
      Setting.ofInt(
          "transactional.id.expiration.ms",
          604_800_000,
          1,
          MAX,
          "How long a transactional id is kept after its last transaction.");

  public static final Setting<Integer> EXPIRY_CHECK_INTERVAL_MS =
      Setting.ofInt(
          "transaction.remove.expired.transaction.cleanup.interval.ms",
          3_600_000,
          1,
          MAX,
          "How often expired transactional ids are forgotten.");

  public static final Setting<Integer> MAX_IDS =
      Setting.ofInt(
          "transactional.id.max.count",
          250_000,
          1,
          MAX,
          "A partition of the transactions topic that holds this many ids refuses new ones.");

  public static final Setting<Integer> TOPIC_PARTITIONS =
      Setting.ofInt(
          "transaction.state.log.num.partitions",
          4,
          1,
          1000,
          "The partitions of the transactions topic, fixed when the first producer creates it.");

  public static final Setting<Optional<Integer>> TOPIC_REPLICAS =
      Setting.optional(
          "transaction.state.log.replication.factor",
          text -> Values.parseInt(text, 1, Short.MAX_VALUE),
          "The replicas that the transactions topic is created with. It always grows to as many as the offsets topic does.");

  public static final Setting<Optional<Integer>> TOPIC_MIN_IN_SYNC =
      Setting.optional(
          "transaction.state.log.min.isr",
          text -> Values.parseInt(text, 1, Short.MAX_VALUE),
          "The `min.insync.replicas` that the transactions topic is created with. Unset, the broker's.");

  public static final Setting<Integer> TOPIC_SEGMENT_BYTES =
      Setting.ofInt(
          "transaction.state.log.segment.bytes",
          16 << 20,
          MAX_BATCH_BYTES,
          1 << 30,
          "The segment size of the transactions topic. Smaller segments are compacted sooner, and so load faster.");

  private TransactionSettings() {}

  static TopicSpec topic(Settings settings) {
    Map<String, String> configs = new HashMap<>();
    configs.put("cleanup.policy", "compact");
    configs.put("compression.type", "producer");
    configs.put("segment.bytes", settings.get(TOPIC_SEGMENT_BYTES).toString());
    configs.put("max.message.bytes", Integer.toString(MAX_BATCH_BYTES));
    settings.get(TOPIC_MIN_IN_SYNC).ifPresent(n -> configs.put("min.insync.replicas", "" + n));
    return TopicSpec.of(
        TopicInfo.TRANSACTIONS_TOPIC,
        settings.get(TOPIC_PARTITIONS),
        settings.get(TOPIC_REPLICAS).orElse(TopicSpec.DEFAULT),
        configs);
  }
}
