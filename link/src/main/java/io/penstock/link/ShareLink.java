package io.penstock.link;

import java.util.List;
import org.apache.kafka.common.TopicIdPartition;
import org.jspecify.annotations.Nullable;

/**
 * One worker's share session at one broker: it asks for records, is dealt some under a lock, and
 * answers for them. The locks belong to the link, so the broker releases them when it closes or
 * fails, and its user takes what is unconfirmed then as failed.
 *
 * <p>A link leaves the worker's other links alone until its first {@link #ask}: a route opens a
 * faster link while the slower one still holds records.
 */
public interface ShareLink extends Link {
  /**
   * Whose session it is.
   *
   * @param strictLimit whether the broker must split a batch rather than deal more than was asked
   */
  record Worker(String groupId, String memberId, boolean strictLimit) {}

  /** Hears what the broker has answered. It does not call back into the link. */
  interface Listener {
    /**
     * Takes the answer to one acknowledgement. Success means that its outcome is durable.
     *
     * @param errorCode Kafka's error code, 0 for success
     * @param message the broker's words, or empty
     */
    void onConfirmed(Acknowledgement acknowledgement, short errorCode, String message);

    /** The broker deals nothing of a partition for now. It is tried again once assigned again. */
    void onRefused(TopicIdPartition partition, short errorCode, String message);
  }

  /**
   * Names all the partitions to be dealt from, from the next {@link #ask} on. Records of one that
   * is left out stay locked, and may still be read and acknowledged.
   */
  void assign(List<TopicIdPartition> partitions);

  /**
   * Asks for records, as one ShareFetch does: the broker deals once, from any of the partitions, as
   * soon as it has some, or deals nothing after {@code maxWaitMs}. Not while {@link #isAsking}.
   */
  void ask(int maxRecords, int maxWaitMs);

  /** True from {@link #ask} until the {@link #poll} that finds all that was dealt for it. */
  boolean isAsking();

  /** The oldest delivery that has not been closed, if any. */
  @Nullable Delivery delivery();

  /** Queues an answer. The broker applies it after earlier ones, and before a later ask. */
  void acknowledge(Acknowledgement acknowledgement);

  /**
   * Ends a round of {@link #acknowledge} and {@link #ask}: sends them, or rings the doorbell. They
   * then reach the broker with no further call, since the worker may be busy for long.
   */
  void flush();

  /** Takes in deliveries and confirmations. It leaves the current batch valid. */
  void poll(Listener listener);

  /** How long the broker last said that a lock lasts, or 0 before it has dealt anything. */
  int lockTimeoutMs();

  /**
   * Starts to end the session in good order, if it has not yet, once everything is confirmed. Its
   * user polls and calls this until it is true or time is up, and then closes the link.
   *
   * @return whether the broker has released what the worker still held, or will on {@link #close}
   */
  default boolean finish() {
    return true;
  }

  /**
   * {@inheritDoc}
   *
   * <p>What counts is the end of an ask, a confirmation, a refusal, and the next batch of a
   * delivery that last said {@link Delivery.Step#WAIT}. A delivery that lies unread does not.
   */
  @Override
  boolean armWakeup(Runnable wakeup);
}
