package io.penstock.protocol.desk;

import org.apache.kafka.common.Uuid;

/**
 * What a worker tells the broker. A <em>place</em> is the worker's own number for a partition.
 *
 * <pre>
 * kind      label    amount     first word    second word
 * 1 JOIN    place    partition  topic id, high and low
 * 2 PAUSE   place
 * 3 ASK              records    ask's number
 * 4 RUN     verdict             first offset  last offset
 * 5 ANSWER  place               ticket
 * 6 READ                        notices
 * </pre>
 */
public final class Order extends Slip {
  /** Has asks reach a partition. After a refusal the place must be joined again. */
  public static final int JOIN = 1;

  /** Keeps asks from a partition until it is joined again. Its locks stay. */
  public static final int PAUSE = 2;

  /** Replaces any open ask. It stands until something is dealt, and one for 0 records ends it. */
  public static final int ASK = 3;

  /** A part of the next {@link #ANSWER}. */
  public static final int RUN = 4;

  /** Applies the runs since the last of these, all or none. */
  public static final int ANSWER = 5;

  /** Says how many notices the worker has taken, so that others may have their room. */
  public static final int READ = 6;

  /** The verdict after Kafka's five: a release of records that the application never saw. */
  public static final byte UNSEEN = 5;

  public static Order join(int place, Uuid topicId, int partition) {
    long high = topicId.getMostSignificantBits();
    return of(JOIN, place, partition, high, topicId.getLeastSignificantBits());
  }

  public static Order pause(int place) {
    return of(PAUSE, place, 0, 0, 0);
  }

  public static Order ask(long number, int records) {
    return of(ASK, 0, records, number, 0);
  }

  /** Both offsets are included. The verdict is one of Kafka's acknowledge types, or UNSEEN. */
  public static Order run(long firstOffset, long lastOffset, byte verdict) {
    return of(RUN, verdict, 0, firstOffset, lastOffset);
  }

  public static Order answer(int place, long ticket) {
    return of(ANSWER, place, 0, ticket, 0);
  }

  public static Order read(long notices) {
    return of(READ, 0, 0, notices, 0);
  }

  public int place() {
    return label();
  }

  public Uuid topicId() {
    return new Uuid(first(), second());
  }

  public int partition() {
    return amount();
  }

  public long askNumber() {
    return first();
  }

  public int records() {
    return amount();
  }

  public int verdict() {
    return label();
  }

  public long firstOffset() {
    return first();
  }

  public long lastOffset() {
    return second();
  }

  public long ticket() {
    return first();
  }

  public long notices() {
    return first();
  }

  private static Order of(int kind, int label, int amount, long first, long second) {
    Order order = new Order();
    order.set(kind, label, amount, first, second);
    return order;
  }
}
