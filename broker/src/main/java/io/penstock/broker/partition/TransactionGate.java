package io.penstock.broker.partition;

import io.penstock.protocol.record.Batch;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.SequencedMap;
import org.agrona.collections.Long2ObjectHashMap;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownServerException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Holds the batch that would open a transaction in a partition, and its producer's later ones,
 * until the coordinator has vouched for it. Senders bound what they have in flight. Agent only.
 */
final class TransactionGate {
  private static final int MAX_REFUSALS = 1024;

  /** A fenced producer shares its id with its successor, but nothing that it is refused. */
  private record Sender(long producerId, short epoch) {
    static Sender of(Produce produce) {
      return new Sender(
          Batch.producerId(produce.batch, produce.position),
          Batch.producerEpoch(produce.batch, produce.position));
    }
  }

  private final Partition partition;
  private final Shared shared;

  /** By producer. The first of each queue is being verified. */
  private final Long2ObjectHashMap<Queue<Produce>> held = new Long2ObjectHashMap<>();

  /**
   * The sequence that is due again. The log takes any from a producer it doesn't know, so a retry
   * could be overtaken.
   */
  private final SequencedMap<Sender, Integer> refusals = new LinkedHashMap<>();

  TransactionGate(Partition partition, Shared shared) {
    this.partition = partition;
    this.shared = shared;
  }

  /** Whether {@link #pass} would be done with a batch when it returns. Reads only the header. */
  boolean isOpenTo(ByteBuffer batch, int position) {
    return !held.containsKey(Batch.producerId(batch, position))
        && continuesTransaction(batch, position);
  }

  /** Appends a client's transactional batch, now or later, or refuses it. */
  void pass(Produce produce) {
    if (isOpenTo(produce.batch, produce.position)) {
      partition.appendNow(produce);
      return;
    }
    long producerId = Batch.producerId(produce.batch, produce.position);
    Queue<Produce> queue = held.get(producerId);
    if (queue == null) {
      queue = new ArrayDeque<>();
      held.put(producerId, queue);
    }
    queue.add(produce);
    if (queue.size() == 1) {
      verifyFirst(producerId, queue);
    }
  }

  /** Refuses all that is held. The coordinator's answers then find their queues empty. */
  void close() {
    List<Queue<Produce>> queues = List.copyOf(held.values());
    held.clear();
    queues.forEach(queue -> refuseAll(queue, partition.notServing()));
  }

  private void verifyFirst(long producerId, Queue<Produce> queue) {
    Produce first = queue.element();
    short epoch = Batch.producerEpoch(first.batch, first.position);
    var _ =
        partition
            .verifyTransaction(
                Objects.requireNonNull(first.transactionalId),
                producerId,
                epoch,
                first.addsPartition)
            .whenComplete(
                (verification, failure) ->
                    shared.agent().post(() -> onAnswer(producerId, queue, verification, failure)));
  }

  private void onAnswer(
      long producerId,
      Queue<Produce> queue,
      Verification verification,
      @Nullable Throwable failure) {
    if (queue.isEmpty()) {
      return;
    }
    Produce first = queue.element();
    Sender sender = Sender.of(first);
    Integer due = partition.log().lastMarkerOffset(producerId) < 0 ? refusals.get(sender) : null;
    if (failure != null) {
      refusals.merge(sender, sequenceOf(first), Math::min);
      if (refusals.size() > MAX_REFUSALS) {
        refusals.pollFirstEntry();
      }
      refuse(sender, queue, forProducer(failure));
    } else if (due != null && sequenceOf(first) > due) {
      // The retry may be in the queue already.
      while (!queue.isEmpty()
          && Sender.of(queue.element()).equals(sender)
          && sequenceOf(queue.element()) > due) {
        queue
            .remove()
            .refuse(
                new OutOfOrderSequenceException(
                    "An earlier batch of the producer was refused, and is due first"));
      }
    } else if (verification.holds(partition.log(), producerId)) {
      refusals.remove(sender);
      partition.appendNow(queue.remove());
    }
    while (!queue.isEmpty()
        && continuesTransaction(queue.element().batch, queue.element().position)) {
      partition.appendNow(queue.remove());
    }
    if (queue.isEmpty()) {
      held.remove(producerId);
    } else {
      verifyFirst(producerId, queue);
    }
  }

  private boolean continuesTransaction(ByteBuffer batch, int position) {
    return partition
        .log()
        .isInTransaction(Batch.producerId(batch, position), Batch.producerEpoch(batch, position));
  }

  private static int sequenceOf(Produce produce) {
    return Batch.baseSequence(produce.batch, produce.position);
  }

  private static void refuse(Sender sender, Queue<Produce> queue, RuntimeException failure) {
    for (int left = queue.size(); left > 0; left--) {
      Produce next = queue.remove();
      if (Sender.of(next).equals(sender)) {
        next.refuse(failure);
      } else {
        queue.add(next);
      }
    }
  }

  private static void refuseAll(Queue<Produce> queue, RuntimeException failure) {
    while (!queue.isEmpty()) {
      queue.remove().refuse(failure);
    }
  }

  /** As in Kafka, what may pass becomes an error on which every producer retries a batch. */
  private ApiException forProducer(Throwable failure) {
    try {
      partition.requireLeader(Partition.ANY_EPOCH);
    } catch (ApiException deposed) {
      // A broker that is cut off reaches no coordinator. Only this makes a producer look elsewhere.
      return deposed;
    }
    Throwable cause = Errors.maybeUnwrapException(failure);
    return switch (cause) {
      case ProducerFencedException e -> new InvalidProducerEpochException(e.getMessage());
      case RetriableException e ->
          new NotEnoughReplicasException(
              "The transaction could not be verified yet: " + e.getMessage());
      case ApiException e -> e;
      default -> new UnknownServerException("The transaction could not be verified", cause);
    };
  }
}
