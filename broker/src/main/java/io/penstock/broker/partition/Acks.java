package io.penstock.broker.partition;

/** What a producer waits for. With {@code flush.messages=1}, "has" means "has on disk". */
public enum Acks {
  /** The leader has the batch: Kafka's {@code acks=1}, and {@code acks=0}. */
  LEADER,
  /** Every in-sync replica has the batch: Kafka's {@code acks=all}. */
  ALL;

  /** The value for Kafka's number, in which -1 is all. */
  public static Acks of(int acks) {
    return acks < 0 ? ALL : LEADER;
  }
}
