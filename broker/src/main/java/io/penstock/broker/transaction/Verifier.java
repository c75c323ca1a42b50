package io.penstock.broker.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.coordinator.InternalTopic;
import io.penstock.broker.coordinator.OtherBrokers;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.partition.TransactionVerifier;
import io.penstock.broker.transaction.TransactionShard.Answer;
import io.penstock.link.wire.Call;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTopic;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTransaction;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.AddPartitionsToTxnResponse;

/**
 * Asks a transaction's coordinator about a partition that this broker leads: by a call if the
 * coordinator is here too, and otherwise by AddPartitionsToTxn.
 */
final class Verifier implements TransactionVerifier {
  private record Asker(String id, ProducerEpoch producer, boolean add) {}

  private record Question(Asker asker, TopicPartition partition) {}

  /** One producer's partitions, until the coordinator's thread gets to them. */
  private record Gathering(Set<TopicPartition> partitions, CompletableFuture<Answer> answer) {}

  private final MetadataView metadata;
  private final InternalTopic topic;
  private final RuntimeShards shards;
  private final OtherBrokers.Outbox<Question, Errors> outbox;
  private final Map<Asker, Gathering> gatherings = new HashMap<>();

  Verifier(MetadataView metadata, InternalTopic topic, RuntimeShards shards, OtherBrokers brokers) {
    this.metadata = metadata;
    this.topic = topic;
    this.shards = shards;
    outbox = brokers.new Outbox<>(Verifier::call);
  }

  @Override
  public CompletableFuture<?> verify(
      String id, long producerId, short epoch, TopicPartition partition, boolean add) {
    var asker = new Asker(id, new ProducerEpoch(producerId, epoch), add);
    PartitionInfo home = topic.partitionOf(id, metadata.image());
    CompletableFuture<Errors> outcome;
    if (home == null) {
      outcome = completedFuture(Errors.COORDINATOR_NOT_AVAILABLE);
    } else if (home.leader() == metadata.brokerId()) {
      outcome = askHere(asker, partition).thenApply(answer -> errorFor(partition, answer));
    } else {
      outcome =
          outbox
              .ask(home.leader(), new Question(asker, partition))
              .exceptionally(OtherBrokers::errorOf);
    }
    return outcome.thenCompose(
        error ->
            error == Errors.NONE
                ? completedFuture(true)
                : CompletableFuture.failedFuture(error.exception()));
  }

  /** Whether an answer lets the producer write to a partition. */
  static Errors errorFor(TopicPartition partition, Answer answer) {
    return answer.transaction() == null || answer.transaction().partitions().contains(partition)
        ? answer.error()
        : Errors.TRANSACTION_ABORTABLE;
  }

  /** Each record lists all of a transaction's partitions, so those of a burst share one. */
  private CompletableFuture<Answer> askHere(Asker asker, TopicPartition partition) {
    Gathering gathering;
    synchronized (gatherings) {
      gathering = gatherings.get(asker);
      if (gathering != null) {
        gathering.partitions().add(partition);
        return gathering.answer();
      }
      gathering = new Gathering(new HashSet<>(List.of(partition)), new CompletableFuture<>());
      gatherings.put(asker, gathering);
    }
    Gathering ours = gathering;
    var _ =
        shards
            .coordinator
            .call(
                asker.id(),
                (_, _) -> {
                  close(asker, ours);
                  return asker.add()
                      ? shards.transactions.add(asker.id(), asker.producer(), ours.partitions())
                      : shards.transactions.verify(asker.id(), asker.producer());
                })
            .exceptionally(
                failure -> {
                  close(asker, ours);
                  return new Answer(Transactions.errorOf(failure), null);
                })
            .thenAccept(ours.answer()::complete);
    return ours.answer();
  }

  private void close(Asker asker, Gathering gathering) {
    synchronized (gatherings) {
      gatherings.remove(asker, gathering);
    }
  }

  private static Call<Function<Question, Errors>> call(List<Question> questions) {
    // A request names an id once. Any other asker under it is told to try again.
    Map<String, Asker> chosen = new HashMap<>();
    Map<Asker, List<TopicPartition>> asked = new HashMap<>();
    for (Question each : questions) {
      if (chosen.computeIfAbsent(each.asker().id(), _ -> each.asker()).equals(each.asker())) {
        asked.computeIfAbsent(each.asker(), _ -> new ArrayList<>()).add(each.partition());
      }
    }
    var request = new AddPartitionsToTxnRequestData();
    asked.forEach((asker, partitions) -> request.transactions().add(encode(asker, partitions)));
    var response = new AddPartitionsToTxnResponseData();
    return OtherBrokers.call(
        request,
        response,
        _ -> {
          var errors = new AddPartitionsToTxnResponse(response).errors();
          return question -> {
            if (response.errorCode() != Errors.NONE.code()) {
              return Errors.forCode(response.errorCode());
            }
            Errors error =
                errors
                    .getOrDefault(question.asker().id(), Map.of())
                    .getOrDefault(question.partition(), Errors.OPERATION_NOT_ATTEMPTED);
            return error == Errors.OPERATION_NOT_ATTEMPTED || !asked.containsKey(question.asker())
                ? Errors.CONCURRENT_TRANSACTIONS
                : error;
          };
        });
  }

  private static AddPartitionsToTxnTransaction encode(Asker asker, List<TopicPartition> asked) {
    var encoded =
        new AddPartitionsToTxnTransaction()
            .setTransactionalId(asker.id())
            .setProducerId(asker.producer().id())
            .setProducerEpoch(asker.producer().epoch())
            .setVerifyOnly(!asker.add());
    TransactionFormat.byTopic(asked)
        .forEach(
            (name, indexes) ->
                encoded
                    .topics()
                    .add(new AddPartitionsToTxnTopic().setName(name).setPartitions(indexes)));
    return encoded;
  }
}
