package io.penstock.broker.api;

import io.penstock.broker.config.Setting;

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

  private ApiSettings() {}
}
