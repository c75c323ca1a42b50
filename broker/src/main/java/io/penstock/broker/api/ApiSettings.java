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

  public static final Setting<Integer> FETCH_SESSION_SLOTS =
      Setting.ofInt(
          "max.incremental.fetch.session.cache.slots",
          1000,
          0,
          Integer.MAX_VALUE,
          "The most fetch sessions, which also share an eighth of the heap. A client without one names all its partitions in each Fetch.");

  private ApiSettings() {}
}
