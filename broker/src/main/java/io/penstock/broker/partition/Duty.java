package io.penstock.broker.partition;

/** Work that the {@link DataAgent} polls for. Every method runs on the agent and must not block. */
public interface Duty {
  /**
   * Does a bounded amount of work.
   *
   * @param nowNs {@link System#nanoTime} at the start of this duty cycle
   * @return how much was done; zero lets the agent go idle
   */
  int doWork(long nowNs);

  /**
   * Tells whoever feeds this duty that they must now call {@link DataAgent#wake}, then looks for
   * work once more.
   *
   * @return false if there is work, so that the agent must stay awake
   */
  boolean prepareToSleep();

  /** Undoes {@link #prepareToSleep}, whatever it returned. */
  void awake();
}
