package io.penstock.broker.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.group.GroupCoordinator;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import io.penstock.broker.transaction.TransactionShard.Answer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddOffsetsToTxnResponseData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTopic;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTransaction;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData.AddPartitionsToTxnResult;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.AddPartitionsToTxnResponse;
import org.apache.kafka.common.resource.ResourceType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The requests of a producer, and of a partition's leader on its behalf. */
final class ProducerApis {
  private static final Logger LOG = LoggerFactory.getLogger(ProducerApis.class);

  // The first versions that know PRODUCER_FENCED.
  private static final int FENCED_INIT_VERSION = 4;
  private static final int FENCED_VERSION = 2;

  private static final int BROKERS_ADD_VERSION = 4;
  private static final int BUMPING_END_VERSION = 5;

  private final MetadataView metadata;
  private final Authorizer authorizer;
  private final Transactions transactions;
  private final ProducerIds ids;
  private final GroupCoordinator groups;
  private final int maxTimeoutMs;
  private volatile boolean warnedOfLimit;

  ProducerApis(
      MetadataView metadata,
      Authorizer authorizer,
      Transactions transactions,
      ProducerIds ids,
      GroupCoordinator groups,
      int maxTimeoutMs) {
    this.metadata = metadata;
    this.authorizer = authorizer;
    this.transactions = transactions;
    this.ids = ids;
    this.groups = groups;
    this.maxTimeoutMs = maxTimeoutMs;
  }

  void register(Apis apis) {
    apis.register(ApiKeys.INIT_PRODUCER_ID, InitProducerIdRequestData.class, this::init);
    apis.register(
        ApiKeys.ADD_PARTITIONS_TO_TXN, AddPartitionsToTxnRequestData.class, this::addPartitions);
    apis.register(ApiKeys.ADD_OFFSETS_TO_TXN, AddOffsetsToTxnRequestData.class, this::addOffsets);
    apis.register(ApiKeys.END_TXN, EndTxnRequestData.class, this::end);
  }

  /** Throws unless the connection may act under the id. */
  void requireWrite(Connection connection, String id) {
    if (!authorizer.authorize(connection, AclOperation.WRITE, ResourceType.TRANSACTIONAL_ID, id)) {
      throw Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED.exception();
    } else if (id.isEmpty()) {
      throw Errors.INVALID_REQUEST.exception();
    }
  }

  private CompletableFuture<InitProducerIdResponseData> init(
      Request<InitProducerIdRequestData> request) {
    InitProducerIdRequestData body = request.body();
    String id = body.transactionalId();
    if (id == null) {
      return initIdempotent(request.connection());
    }
    requireWrite(request.connection(), id);
    var caller = new ProducerEpoch(body.producerId(), body.producerEpoch());
    if (!caller.equals(ProducerEpoch.NONE) && (caller.id() < 0 || caller.epoch() < 0)) {
      throw Errors.INVALID_REQUEST.exception();
    } else if (body.transactionTimeoutMs() <= 0 || body.transactionTimeoutMs() > maxTimeoutMs) {
      throw Errors.INVALID_TRANSACTION_TIMEOUT.exception();
    }
    return ids.whenInHand()
        .handle((_, _) -> id) // An id that is known needs no new producer id.
        .thenCompose(
            _ ->
                transactions.init(
                    id, body.transactionTimeoutMs(), caller, request.connection()::isOpen))
        .thenApply(
            answer -> {
              warnOfLimit(answer.error());
              return initResponse(
                  forClient(answer.error(), request.version() >= FENCED_INIT_VERSION),
                  answer.producer());
            });
  }

  private CompletableFuture<InitProducerIdResponseData> initIdempotent(Connection connection) {
    if (!authorizer.authorizeCluster(connection, AclOperation.IDEMPOTENT_WRITE)
        && !authorizer.authorizeAny(connection, AclOperation.WRITE, ResourceType.TOPIC)) {
      throw Errors.CLUSTER_AUTHORIZATION_FAILED.exception();
    }
    return ids.take()
        .thenApply(id -> initResponse(Errors.NONE, new ProducerEpoch(id, (short) 0)))
        .exceptionally(_ -> initResponse(ProducerIds.NONE_IN_HAND, ProducerEpoch.NONE));
  }

  private CompletableFuture<AddPartitionsToTxnResponseData> addPartitions(
      Request<AddPartitionsToTxnRequestData> request) {
    AddPartitionsToTxnRequestData body = request.body();
    var response = new AddPartitionsToTxnResponseData();
    if (request.version() < BROKERS_ADD_VERSION) {
      requireWrite(request.connection(), body.v3AndBelowTransactionalId());
      var asked =
          new AddPartitionsToTxnTransaction()
              .setTransactionalId(body.v3AndBelowTransactionalId())
              .setProducerId(body.v3AndBelowProducerId())
              .setProducerEpoch(body.v3AndBelowProducerEpoch())
              .setTopics(body.v3AndBelowTopics());
      return addPartitions(request, asked)
          .thenApply(result -> response.setResultsByTopicV3AndBelow(result.topicResults()));
    }
    authorizer.requireCluster(request.connection(), AclOperation.CLUSTER_ACTION);
    List<CompletableFuture<AddPartitionsToTxnResult>> results = new ArrayList<>();
    body.transactions().forEach(asked -> results.add(addPartitions(request, asked)));
    return CompletableFuture.allOf(results.toArray(CompletableFuture<?>[]::new))
        .thenApply(
            _ -> {
              results.forEach(result -> response.resultsByTransaction().add(result.join()));
              return response;
            });
  }

  /** Adds all of the partitions or none. */
  private CompletableFuture<AddPartitionsToTxnResult> addPartitions(
      Request<?> request, AddPartitionsToTxnTransaction asked) {
    Set<TopicPartition> partitions = new HashSet<>();
    Map<TopicPartition, Errors> refused = new HashMap<>();
    for (AddPartitionsToTxnTopic topic : asked.topics()) {
      boolean allowed =
          request.version() >= BROKERS_ADD_VERSION
              || authorizer.authorizeTopic(request.connection(), AclOperation.WRITE, topic.name());
      for (int index : topic.partitions()) {
        var partition = new TopicPartition(topic.name(), index);
        partitions.add(partition);
        if (!allowed
            || topic.name().equals(TopicInfo.TRANSACTIONS_TOPIC)
            || topic.name().equals(TopicInfo.SHARE_STATE_TOPIC)) {
          refused.put(partition, Errors.TOPIC_AUTHORIZATION_FAILED);
        } else if (metadata.image().partition(partition) == null) {
          refused.put(partition, Errors.UNKNOWN_TOPIC_OR_PARTITION);
        }
      }
    }
    String id = asked.transactionalId();
    var caller = new ProducerEpoch(asked.producerId(), asked.producerEpoch());
    CompletableFuture<Function<TopicPartition, Errors>> outcome;
    if (refused.isEmpty()) {
      outcome =
          (asked.verifyOnly()
                  ? transactions.verify(id, caller)
                  : transactions.add(id, caller, partitions))
              .thenApply(answer -> partition -> Verifier.errorFor(partition, answer));
    } else {
      outcome = completedFuture(each -> refused.getOrDefault(each, Errors.OPERATION_NOT_ATTEMPTED));
    }
    return outcome.thenApply(
        errorOf -> {
          boolean knowsFenced = request.version() >= FENCED_VERSION;
          Map<TopicPartition, Errors> errors = new HashMap<>();
          partitions.forEach(each -> errors.put(each, forClient(errorOf.apply(each), knowsFenced)));
          return AddPartitionsToTxnResponse.resultForTransaction(id, errors);
        });
  }

  private CompletableFuture<AddOffsetsToTxnResponseData> addOffsets(
      Request<AddOffsetsToTxnRequestData> request) {
    AddOffsetsToTxnRequestData body = request.body();
    Connection connection = request.connection();
    requireWrite(connection, body.transactionalId());
    if (!authorizer.authorize(connection, AclOperation.READ, ResourceType.GROUP, body.groupId())) {
      throw Errors.GROUP_AUTHORIZATION_FAILED.exception();
    }
    var caller = new ProducerEpoch(body.producerId(), body.producerEpoch());
    return groups
        .offsetsPartitionOf(body.groupId())
        .thenCompose(each -> transactions.add(body.transactionalId(), caller, Set.of(each)))
        .thenApply(answer -> forClient(answer.error(), request.version() >= FENCED_VERSION))
        .thenApply(error -> new AddOffsetsToTxnResponseData().setErrorCode(error.code()));
  }

  private CompletableFuture<EndTxnResponseData> end(Request<EndTxnRequestData> request) {
    EndTxnRequestData body = request.body();
    requireWrite(request.connection(), body.transactionalId());
    var caller = new ProducerEpoch(body.producerId(), body.producerEpoch());
    boolean bump = request.version() >= BUMPING_END_VERSION;
    return transactions
        .end(body.transactionalId(), caller, body.committed(), bump)
        .thenApply(answer -> endResponse(answer, request.version()));
  }

  private void warnOfLimit(Errors error) {
    if (error == Errors.POLICY_VIOLATION && !warnedOfLimit) {
      warnedOfLimit = true;
      LOG.warn(
          "New transactional ids are being refused. Raise {}, or lower {}",
          TransactionSettings.MAX_IDS,
          TransactionSettings.ID_EXPIRATION_MS);
    }
  }

  private static EndTxnResponseData endResponse(Answer answer, short version) {
    return new EndTxnResponseData()
        .setErrorCode(forClient(answer.error(), version >= FENCED_VERSION).code())
        .setProducerId(answer.producer().id())
        .setProducerEpoch(answer.producer().epoch());
  }

  private static InitProducerIdResponseData initResponse(Errors error, ProducerEpoch producer) {
    return new InitProducerIdResponseData()
        .setErrorCode(error.code())
        .setProducerId(producer.id())
        .setProducerEpoch(producer.epoch());
  }

  private static Errors forClient(Errors error, boolean knowsFenced) {
    return error == Errors.PRODUCER_FENCED && !knowsFenced ? Errors.INVALID_PRODUCER_EPOCH : error;
  }
}
