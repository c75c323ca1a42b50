package io.penstock.broker.transaction;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import io.penstock.broker.transaction.TransactionShard.Change;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData.TopicData;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.ListTransactionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.coordinator.transaction.TransactionState;
import org.jspecify.annotations.Nullable;

/** Serves ListTransactions and DescribeTransactions. */
final class OperatorApis {
  private final RuntimeShards shards;
  private final Authorizer authorizer;

  OperatorApis(RuntimeShards shards, Authorizer authorizer) {
    this.shards = shards;
    this.authorizer = authorizer;
  }

  void register(Apis apis) {
    apis.register(ApiKeys.LIST_TRANSACTIONS, ListTransactionsRequestData.class, this::list);
    apis.register(
        ApiKeys.DESCRIBE_TRANSACTIONS, DescribeTransactionsRequestData.class, this::describe);
  }

  private CompletableFuture<ListTransactionsResponseData> list(
      Request<ListTransactionsRequestData> request) {
    var response = new ListTransactionsResponseData();
    Predicate<String> named = idFilter(request.body().transactionalIdPattern());
    Predicate<Transaction> wanted = filter(request.body(), response.unknownStateFilters());
    List<CompletableFuture<List<Change>>> all = shards.readEach(TransactionShard::all);
    // Filtering is for no thread that commits or serves other connections.
    return CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
        .thenApplyAsync(
            _ -> {
              for (Change each : all.stream().flatMap(shard -> shard.join().stream()).toList()) {
                Transaction txn = Objects.requireNonNull(each.transaction());
                if (wanted.test(txn)
                    && named.test(each.id())
                    && maySee(request.connection(), each.id())) {
                  response
                      .transactionStates()
                      .add(
                          new ListTransactionsResponseData.TransactionState()
                              .setTransactionalId(each.id())
                              .setProducerId(txn.producer().id())
                              .setTransactionState(txn.state().stateName()));
                }
              }
              return response;
            })
        .exceptionally(
            failure ->
                // An admin client asks the same broker again only after this error.
                new ListTransactionsResponseData()
                    .setErrorCode(
                        (Transactions.errorOf(failure) == Errors.UNKNOWN_SERVER_ERROR
                                ? Errors.UNKNOWN_SERVER_ERROR
                                : Errors.COORDINATOR_LOAD_IN_PROGRESS)
                            .code()));
  }

  private static Predicate<String> idFilter(@Nullable String pattern) {
    try {
      return pattern == null || pattern.isEmpty() ? _ -> true : Pattern.compile(pattern)::matches;
    } catch (PatternSyntaxException e) {
      throw Errors.INVALID_REGULAR_EXPRESSION.exception(e.getMessage());
    }
  }

  private static Predicate<Transaction> filter(
      ListTransactionsRequestData body, List<String> unknownStates) {
    Set<TransactionState> states = EnumSet.noneOf(TransactionState.class);
    for (String name : body.stateFilters()) {
      TransactionState.fromName(name).ifPresentOrElse(states::add, () -> unknownStates.add(name));
    }
    Set<Long> producers = Set.copyOf(body.producerIdFilters());
    long nowMs = System.currentTimeMillis();
    return txn ->
        (body.stateFilters().isEmpty() || states.contains(txn.state()))
            && (producers.isEmpty() || producers.contains(txn.producer().id()))
            && (body.durationFilter() < 0 || nowMs - txn.startMs() > body.durationFilter());
  }

  private CompletableFuture<DescribeTransactionsResponseData> describe(
      Request<DescribeTransactionsRequestData> request) {
    var states =
        request.body().transactionalIds().stream()
            .distinct()
            .map(id -> describe(request.connection(), id))
            .toList();
    return CompletableFuture.allOf(states.toArray(CompletableFuture<?>[]::new))
        .thenApply(
            _ ->
                new DescribeTransactionsResponseData()
                    .setTransactionStates(states.stream().map(CompletableFuture::join).toList()));
  }

  private CompletableFuture<DescribeTransactionsResponseData.TransactionState> describe(
      Connection connection, String id) {
    var result = new DescribeTransactionsResponseData.TransactionState().setTransactionalId(id);
    if (!maySee(connection, id)) {
      result.setErrorCode(Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED.code());
      return CompletableFuture.completedFuture(result);
    } else if (id.isEmpty()) {
      return CompletableFuture.completedFuture(result.setErrorCode(Errors.INVALID_REQUEST.code()));
    }
    return shards
        .write(id, shard -> shard.describe(id))
        .thenApply(
            answer -> {
              Transaction txn = answer.transaction();
              if (txn == null) {
                return result.setErrorCode(answer.error().code());
              }
              TransactionFormat.byTopic(txn.partitions())
                  .forEach(
                      (topic, indexes) -> {
                        if (authorizer.authorizeTopic(connection, AclOperation.DESCRIBE, topic)) {
                          result
                              .topics()
                              .add(new TopicData().setTopic(topic).setPartitions(indexes));
                        }
                      });
              return result
                  .setTransactionState(txn.state().stateName())
                  .setProducerId(txn.producer().id())
                  .setProducerEpoch(txn.producer().epoch())
                  .setTransactionTimeoutMs(txn.timeoutMs())
                  .setTransactionStartTimeMs(txn.startMs());
            })
        .exceptionally(failure -> result.setErrorCode(Transactions.errorOf(failure).code()));
  }

  private boolean maySee(Connection connection, String id) {
    return authorizer.authorize(
        connection, AclOperation.DESCRIBE, ResourceType.TRANSACTIONAL_ID, id);
  }
}
