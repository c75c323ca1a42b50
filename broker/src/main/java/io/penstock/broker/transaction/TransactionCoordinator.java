package io.penstock.broker.transaction;

import io.penstock.broker.config.Settings;
import io.penstock.broker.coordinator.FindCoordinatorApi;
import io.penstock.broker.coordinator.InternalTopic;
import io.penstock.broker.coordinator.OtherBrokers;
import io.penstock.broker.group.GroupCoordinator;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataService;
import io.penstock.broker.network.Apis;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.partition.TransactionEnder.Successor;
import io.penstock.broker.security.Authorizer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FindCoordinatorRequest.CoordinatorType;
import org.apache.kafka.common.resource.ResourceType;

/**
 * Coordinates the transactional ids whose partition of the transactions topic this broker leads.
 */
public final class TransactionCoordinator implements AutoCloseable {
  /** The parts of the broker that the coordinator uses. */
  public record Dependencies(
      Settings settings,
      MetadataService metadata,
      Partitions partitions,
      GroupCoordinator groups,
      Authorizer authorizer,
      OtherBrokers others) {}

  private final InternalTopic topic;

  private final MarkerWriter markers;
  private final RuntimeShards shards;
  private final ProducerApis producerApis;
  private final OperatorApis operatorApis;

  /** Starts no thread until this broker coordinates an id. Close it before the partitions. */
  public TransactionCoordinator(Dependencies broker) {
    Settings settings = broker.settings();
    MetadataService metadata = broker.metadata();
    var ids = new ProducerIds(metadata);
    topic = new InternalTopic(metadata, TransactionSettings.topic(settings), MetadataLevel.SECOND);
    OtherBrokers brokers = broker.others();
    markers =
        new MarkerWriter(
            metadata, broker.partitions(), broker.groups(), broker.authorizer(), brokers);
    shards = new RuntimeShards(settings, topic, metadata, ids::takeNow, markers);
    producerApis =
        new ProducerApis(
            metadata,
            broker.authorizer(),
            shards.transactions,
            ids,
            broker.groups(),
            settings.get(TransactionSettings.MAX_TIMEOUT_MS));
    operatorApis = new OperatorApis(shards, broker.authorizer());
    broker.partitions().verifyTransactionsWith(new Verifier(metadata, topic, shards, brokers));
    broker.partitions().endTransactionsWith(this::end);
    shards.coordinator.follow(broker.partitions());
  }

  /** Serves Kafka's APIs for producer ids and transactions. */
  public void register(Apis apis, FindCoordinatorApi finder) {
    finder.add(
        CoordinatorType.TRANSACTION,
        topic,
        ResourceType.TRANSACTIONAL_ID,
        Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED);
    producerApis.register(apis);
    operatorApis.register(apis);
    apis.register(ApiKeys.WRITE_TXN_MARKERS, WriteTxnMarkersRequestData.class, markers::serve);
  }

  /** When each open transaction of this coordinator began, by the wall clock. */
  public CompletableFuture<List<Long>> openSinceMs() {
    var all = shards.readEach(TransactionShard::openTransactions);
    return CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
        .thenApply(
            _ ->
                all.stream()
                    .flatMap(shard -> shard.join().values().stream())
                    .map(Transaction::startMs)
                    .toList());
  }

  private CompletableFuture<Successor> end(
      String id, long producerId, short epoch, boolean commit) {
    return shards
        .transactions
        .end(id, new ProducerEpoch(producerId, epoch), commit, true)
        .thenApply(
            answer -> {
              if (answer.error() != Errors.NONE) {
                throw answer.error().exception();
              }
              return new Successor(answer.producer().id(), answer.producer().epoch());
            });
  }

  /** An ending that is left unfinished is in the log, for the next coordinator. */
  @Override
  public void close() {
    shards.coordinator.close();
  }
}
