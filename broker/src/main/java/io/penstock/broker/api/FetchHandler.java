package io.penstock.broker.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Request;
import io.penstock.broker.partition.Donors;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;
import org.apache.kafka.common.requests.FetchRequest;

/** Starts a {@link LongPoll} for each Fetch that is not a {@link RepairFetch}. */
final class FetchHandler implements ApiHandler<FetchRequestData> {
  private final PartitionAccess access;
  private final Workers workers;
  private final int maxResponseBytes;

  FetchHandler(PartitionAccess access, Workers workers, int maxResponseBytes) {
    this.workers = workers;
    this.access = access;
    this.maxResponseBytes = maxResponseBytes;
  }

  @Override
  public CompletableFuture<FetchResponseData> handle(Request<FetchRequestData> request) {
    FetchRequestData body = request.body();
    // Session id 0 in every response declines a session, so none can be continued.
    if (body.sessionEpoch() != FetchMetadata.INITIAL_EPOCH
        && body.sessionEpoch() != FetchMetadata.FINAL_EPOCH) {
      return completedFuture(
          new FetchResponseData().setErrorCode(Errors.FETCH_SESSION_ID_NOT_FOUND.code()));
    }
    if (FetchRequest.replicaId(body) == Donors.REPLICA_ID) {
      return workers.submit(request.connection(), () -> RepairFetch.answer(request, access));
    }
    int maxBytes = Math.clamp(body.maxBytes(), 0, maxResponseBytes);
    return new LongPoll(request, access, maxBytes).start();
  }
}
