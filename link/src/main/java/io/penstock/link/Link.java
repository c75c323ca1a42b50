package io.penstock.link;

import io.penstock.protocol.control.PassedOver;
import java.util.List;

/**
 * One direction of traffic with one broker on one transport. One thread at a time uses it (not
 * always the same one), no call waits for the broker, and the steady state allocates nothing.
 *
 * <p>A link that has failed throws a {@code KafkaException} from its polling calls, and its user
 * closes it. After a {@code RetriableException} the user opens another; after a {@link
 * TransportUnavailableException} it may do so on another transport. Anything else reaches the
 * application.
 */
public interface Link extends AutoCloseable {
  Transport transport();

  /** False for Apache Kafka, where there is no faster transport to look for. */
  default boolean isPenstock() {
    return true;
  }

  /** Tells the broker why no faster transport is in use, so that its operator can see. */
  default void explain(List<PassedOver> faster) {}

  /**
   * Asks to be told once when polling may find something new: data, an acknowledgement, room after
   * a refused offer, or a failure. The callback runs on any thread, is quick, and may be spurious.
   * It replaces an earlier one that has not run.
   *
   * @return false if there may be something already, so the caller must poll instead of sleeping
   */
  boolean armWakeup(Runnable wakeup);

  /** Releases everything without waiting for the broker. Safe from any thread, and repeatedly. */
  @Override
  void close();
}
