package io.penstock.broker.share;

/**
 * One worker's place at one share-partition, which owns the locks of what is dealt to it. Every
 * method is for the partition's agent, and may call the {@link Worker} before it returns.
 */
public interface Seat {
  /** Waits for a turn again, after {@link Worker#room} said 0. Does nothing if it waits already. */
  void ask();

  /**
   * Applies all of the answers, or none if one is for a record that this seat does not hold. They
   * take effect at once, and may be reused when this returns. Each call gets one {@link
   * Worker#onConfirmed}, in the order of the calls, even if the seat has ended.
   *
   * @param ticket any number, which comes back with the confirmation
   */
  void answer(Answers answers, long ticket);

  /** Releases this seat's locks, and ends it without {@link Worker#onEnded}. May be repeated. */
  void leave();
}
