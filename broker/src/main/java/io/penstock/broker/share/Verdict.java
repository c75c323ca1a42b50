package io.penstock.broker.share;

import org.jspecify.annotations.Nullable;

/** What a worker says of a record that it holds. The first five are in the order of Kafka's ids. */
public enum Verdict {
  /** The log has no record at this offset. */
  GAP,
  ACCEPT,
  RELEASE,
  REJECT,
  /** The lock's time begins again. */
  RENEW,
  /** As {@link #RELEASE}, but the application never saw it, so the delivery does not count. */
  UNSEEN;

  private static final Verdict[] ALL = values();

  /** The verdict that has one of Kafka's acknowledge types as its id, or null. */
  public static @Nullable Verdict ofKafka(int id) {
    return id >= 0 && id <= RENEW.id() ? ALL[id] : null;
  }

  @SuppressWarnings("EnumOrdinal")
  private int id() {
    return ordinal();
  }
}
