package io.penstock.broker.partition;

/**
 * Work that a {@link DataAgent} polls for, from {@link DataAgent#poll} until the duty falls asleep.
 * Every method runs on the agent and must not block.
 */
public abstract class Duty {
  boolean polled;
  long lastWorkNs;

  /**
   * Does a bounded amount of work.
   *
   * @param nowNs {@link System#nanoTime} at the start of this duty cycle
   * @return how much was done; zero lets the agent go idle
   */
  protected abstract int doWork(long nowNs);

  /**
   * Tells whoever feeds this duty that they must now wake it, then looks for work once more.
   *
   * @return false if there is work, so that the duty must still be polled
   */
  protected abstract boolean trySleep();
}
