package io.penstock.client.share;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.CaseInsensitiveValidString;
import org.apache.kafka.common.config.ConfigException;

/**
 * A share consumer's settings, checked as Kafka checks them.
 *
 * @param explicit whether the application acknowledges each record itself
 * @param strictLimit whether a poll may never have more than {@code max.poll.records}
 */
public record WorkerSettings(ConsumerConfig common, boolean explicit, boolean strictLimit) {
  private static final String ACKNOWLEDGEMENT_MODE = "share.acknowledgement.mode";
  private static final String ACQUIRE_MODE = "share.acquire.mode";

  /** These belong to the group's settings on the broker, or mean nothing in a share group. */
  private static final List<String> REFUSED =
      List.of(
          "auto.offset.reset",
          "enable.auto.commit",
          "group.instance.id",
          "group.protocol",
          "group.remote.assignor",
          "heartbeat.interval.ms",
          "interceptor.classes",
          "isolation.level",
          "partition.assignment.strategy",
          "session.timeout.ms");

  /** Throws Kafka's {@link ConfigException} for a bad setting. */
  public static WorkerSettings of(Map<String, Object> given) {
    // Older versions have a ShareConsumer too, but a preview with other methods.
    if (!ConsumerConfig.configNames().contains(ACQUIRE_MODE)) {
      throw new KafkaException(
          "PenstockShareConsumer needs kafka-clients 4.2 or later, and the class path has an older"
              + " one");
    }
    List<String> refused = REFUSED.stream().filter(given::containsKey).toList();
    if (!refused.isEmpty()) {
      throw new ConfigException(
          String.join(", ", refused) + " cannot be set when using a share group.");
    }
    ConfigDef keys = new ConfigDef();
    choice(keys, ACKNOWLEDGEMENT_MODE, "implicit", "explicit");
    choice(keys, ACQUIRE_MODE, "batch_optimized", "record_limit");
    var modes = new AbstractConfig(keys, given, false);
    // Kafka's public class is for consumer groups, and refuses the two.
    Map<String, Object> common = new HashMap<>(given);
    common.keySet().removeAll(keys.names());
    return new WorkerSettings(
        new ConsumerConfig(common),
        modes.getString(ACKNOWLEDGEMENT_MODE).equalsIgnoreCase("explicit"),
        modes.getString(ACQUIRE_MODE).equalsIgnoreCase("record_limit"));
  }

  private static void choice(ConfigDef keys, String name, String usual, String other) {
    var valid = CaseInsensitiveValidString.in(usual, other);
    keys.define(name, ConfigDef.Type.STRING, usual, valid, ConfigDef.Importance.LOW, "");
  }

  int maxRecords() {
    return common.getInt("max.poll.records");
  }
}
