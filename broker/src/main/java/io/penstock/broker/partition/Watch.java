package io.penstock.broker.partition;

/** A callback that is waiting for a partition to change. */
public interface Watch {
  /** Withdraws the callback, which may be running already. Any thread, any number of times. */
  void cancel();
}
