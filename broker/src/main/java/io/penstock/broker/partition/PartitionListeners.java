package io.penstock.broker.partition;

import java.util.Arrays;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes events to every listener, so that one that throws harms no other. Agent only. */
final class PartitionListeners implements PartitionListener {
  private static final Logger LOG = LoggerFactory.getLogger(PartitionListeners.class);

  private PartitionListener[] listeners = {};

  static void guard(Runnable callback) {
    try {
      callback.run();
    } catch (RuntimeException e) {
      report(e);
    }
  }

  void add(PartitionListener listener) {
    listeners = Arrays.copyOf(listeners, listeners.length + 1);
    listeners[listeners.length - 1] = listener;
  }

  @Override
  public void onStatus(Partition partition, PartitionStatus status) {
    for (PartitionListener listener : listeners) {
      try {
        listener.onStatus(partition, status); // No lambda: this runs for every append.
      } catch (RuntimeException e) {
        report(e);
      }
    }
  }

  @Override
  public void onElected(Partition partition, int leaderEpoch) {
    for (PartitionListener listener : listeners) {
      guard(() -> listener.onElected(partition, leaderEpoch));
    }
  }

  @Override
  public void onResigned(Partition partition) {
    for (PartitionListener listener : listeners) {
      guard(() -> listener.onResigned(partition));
    }
  }

  private static void report(RuntimeException e) {
    LOG.error("A partition's listener failed", e);
  }
}
