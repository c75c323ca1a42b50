package io.penstock.broker.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.metadata.ProducerIdAllocator;
import io.penstock.broker.metadata.ProducerIdBlock;
import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import io.penstock.protocol.record.Batch;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.ResourceType;

/** Gives an idempotent producer a fresh id, from a block that the cluster reserved for us. */
final class InitProducerIdHandler implements ApiHandler<InitProducerIdRequestData> {
  private final ProducerIdAllocator metadata;
  private final Authorizer authorizer;
  private long nextId;
  private long endId;
  private CompletableFuture<?> refill = completedFuture(true);

  InitProducerIdHandler(ProducerIdAllocator metadata, Authorizer authorizer) {
    this.metadata = metadata;
    this.authorizer = authorizer;
  }

  @Override
  public CompletableFuture<InitProducerIdResponseData> handle(
      Request<InitProducerIdRequestData> request) {
    if (request.body().transactionalId() != null) {
      throw new UnsupportedVersionException("Penstock has no transactions; unset transactional.id");
    }
    Connection connection = request.connection();
    if (!authorizer.authorizeCluster(connection, AclOperation.IDEMPOTENT_WRITE)
        && !authorizer.authorizeAny(connection, AclOperation.WRITE, ResourceType.TOPIC)) {
      throw Errors.CLUSTER_AUTHORIZATION_FAILED.exception();
    }
    return takeId()
        .thenApply(id -> new InitProducerIdResponseData().setProducerId(id))
        // This is the error that every client answers by trying again.
        .exceptionally(
            _ ->
                new InitProducerIdResponseData()
                    .setErrorCode(Errors.COORDINATOR_LOAD_IN_PROGRESS.code())
                    .setProducerEpoch(Batch.NO_PRODUCER_EPOCH));
  }

  private synchronized CompletableFuture<Long> takeId() {
    if (nextId < endId) {
      return completedFuture(nextId++);
    }
    if (refill.isDone()) {
      // Metadata can be rolled back. With an id that a log remembers, a new producer's first batch
      // would be acknowledged as a duplicate and not stored. So ids also keep up with the clock.
      long nowUs = TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis());
      refill = metadata.allocateProducerIds(nowUs).thenAccept(this::useBlock);
    }
    return refill.thenCompose(_ -> takeId());
  }

  private synchronized void useBlock(ProducerIdBlock block) {
    nextId = block.first();
    endId = block.first() + block.count();
  }
}
