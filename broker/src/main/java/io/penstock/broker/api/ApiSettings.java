package io.penstock.broker.api;

import io.penstock.broker.config.Setting;
import java.util.Optional;

/** Settings of the Kafka APIs. */
public final class ApiSettings {
  public static final Setting<Boolean> AUTO_CREATE_TOPICS =
      Setting.ofBoolean(
          "auto.create.topics.enable", true, "Whether a client creates a topic by asking for it.");

  public static final Setting<Boolean> DELETE_TOPICS =
      Setting.ofBoolean("delete.topic.enable", true, "Whether topics may be deleted.");

  public static final Setting<Integer> FETCH_MAX_BYTES =
      Setting.ofInt(
          "fetch.max.bytes", 55 << 20, 1024, 1 << 30, "The most records in one Fetch response.");

  public static final Setting<Integer> FETCH_SESSION_SLOTS =
      Setting.ofInt(
          "max.incremental.fetch.session.cache.slots",
          1000,
          0,
          Integer.MAX_VALUE,
          "The most fetch sessions, which also share an eighth of the heap. A client without one names all its partitions in each Fetch.");

  private static final String RACK_AWARE =
      "org.apache.kafka.common.replica.RackAwareReplicaSelector";

  public static final Setting<Optional<String>> REPLICA_SELECTOR =
      Setting.optional(
          "replica.selector.class",
          ApiSettings::parseSelector,
          "With `"
              + RACK_AWARE
              + "`, a leader sends consumers to an in-sync replica in their `client.rack`. No other class is served.");

  private ApiSettings() {}

  private static String parseSelector(String text) {
    if (!text.equals(RACK_AWARE)) {
      throw new IllegalArgumentException("expected " + RACK_AWARE + ", or nothing");
    }
    return text;
  }
}
