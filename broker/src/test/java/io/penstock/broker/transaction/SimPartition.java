package io.penstock.broker.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.transaction.SimWorld.Sabotage;
import io.penstock.broker.transaction.TransactionShard.Answer;
import io.penstock.protocol.record.Marker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;

/** A model of a partition's rules for transactions. A record is the number of its transaction. */
final class SimPartition {
  private static final class Writer {
    final List<Integer> undecided = new ArrayList<>();
    short epoch;
    int coordinatorEpoch = -1;
    int markers;
  }

  final TopicPartition id;

  /** What a {@code read_committed} reader would see. */
  final List<Integer> committed = new ArrayList<>();

  private final SimWorld world;
  private final Map<Long, Writer> writers = new HashMap<>();

  /** In place of sequence numbers. */
  private final Set<Integer> stored = new HashSet<>();

  SimPartition(SimWorld world, int index) {
    this.world = world;
    id = new TopicPartition("t", index);
  }

  boolean hasOpenTransaction() {
    return writers.values().stream().anyMatch(writer -> !writer.undecided.isEmpty());
  }

  CompletableFuture<Errors> produce(String txnId, ProducerEpoch from, boolean add, int record) {
    Writer writer = writers.computeIfAbsent(from.id(), _ -> new Writer());
    if ((!writer.undecided.isEmpty() && writer.epoch == from.epoch())
        || world.sabotage == Sabotage.SKIP_VERIFICATION) {
      return completedFuture(append(writer, from, record));
    }
    int markersBefore = writer.markers;
    return world
        .call(
            add,
            () ->
                add
                    ? world.coordinator().add(txnId, from, Set.of(id))
                    : world.coordinator().verify(txnId, from),
            new Answer(Errors.NETWORK_EXCEPTION, null))
        .thenApply(
            answer -> {
              Errors error = Verifier.errorFor(id, answer);
              if (error != Errors.NONE) {
                return error;
              }
              return add || writer.markers == markersBefore
                  ? append(writer, from, record)
                  : Errors.CONCURRENT_TRANSACTIONS;
            });
  }

  Errors end(Marker marker, boolean bumped) {
    Writer writer = writers.computeIfAbsent(marker.producerId(), _ -> new Writer());
    if (marker.producerEpoch() < writer.epoch) {
      return Errors.INVALID_PRODUCER_EPOCH;
    } else if (marker.coordinatorEpoch() < writer.coordinatorEpoch
        && world.sabotage != Sabotage.OBEY_DEPOSED_COORDINATOR) {
      return Errors.TRANSACTION_COORDINATOR_FENCED;
    } else if (bumped
        && marker.producerEpoch() == writer.epoch
        && !writer.undecided.isEmpty()
        && world.sabotage != Sabotage.OBEY_LATE_MARKER) {
      return Errors.INVALID_PRODUCER_EPOCH;
    } else if (world.misfortune(0.1)) {
      return Errors.NOT_LEADER_OR_FOLLOWER;
    }
    if (marker.commit()) {
      committed.addAll(writer.undecided);
    }
    writer.undecided.clear();
    writer.epoch = marker.producerEpoch();
    writer.coordinatorEpoch = marker.coordinatorEpoch();
    writer.markers++;
    return Errors.NONE;
  }

  private Errors append(Writer writer, ProducerEpoch from, int record) {
    if (from.epoch() < writer.epoch) {
      return Errors.INVALID_PRODUCER_EPOCH;
    } else if (from.epoch() > writer.epoch && !writer.undecided.isEmpty()) {
      throw world.violation("A transaction began in " + id + " before the last one had ended");
    } else if (stored.add(record)) {
      writer.epoch = from.epoch();
      writer.undecided.add(record);
    }
    return Errors.NONE;
  }
}
