package io.penstock.broker.partition;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes events to every listener, so that one that throws harms no other. */
final class PartitionListeners implements PartitionListener {
  private static final Logger LOG = LoggerFactory.getLogger(PartitionListeners.class);

  private PartitionListener[] listeners = {};

  /** The same, for threads other than the agent. */
  private final List<PartitionListener> ofFollowers = new CopyOnWriteArrayList<>();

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
    ofFollowers.add(listener);
  }

  /** Where a follower publishes, on any thread. The rest of this class is for the agent only. */
  PartitionListener forFollower() {
    return new PartitionListener() {
      @Override
      public void onStatus(Partition partition, PartitionStatus status) {
        for (PartitionListener listener : ofFollowers) {
          try {
            listener.onFollowerStatus(partition, status);
          } catch (RuntimeException e) {
            report(e);
          }
        }
      }
    };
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
