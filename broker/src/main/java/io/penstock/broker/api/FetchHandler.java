package io.penstock.broker.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.config.Settings;
import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Request;
import io.penstock.broker.partition.Donors;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchRequest;

/** Starts a {@link LongPoll} on the session of each Fetch that is not a {@link RepairFetch}. */
final class FetchHandler implements ApiHandler<FetchRequestData> {
  private final PartitionAccess access;
  private final Workers workers;
  private final FetchSessions sessions;
  private final RackSelector selector;
  private final int maxResponseBytes;

  FetchHandler(PartitionAccess access, Workers workers, Settings settings) {
    this.workers = workers;
    this.access = access;
    selector =
        new RackSelector(access.metadata(), settings.get(ApiSettings.REPLICA_SELECTOR).isPresent());
    maxResponseBytes = settings.get(ApiSettings.FETCH_MAX_BYTES);
    sessions =
        new FetchSessions(
            settings.get(ApiSettings.FETCH_SESSION_SLOTS), Runtime.getRuntime().maxMemory() / 8);
  }

  @Override
  public CompletableFuture<FetchResponseData> handle(Request<FetchRequestData> request) {
    FetchRequestData body = request.body();
    if (FetchRequest.replicaId(body) == Donors.REPLICA_ID) {
      return workers.submit(request.connection(), () -> RepairFetch.answer(request, access));
    }
    FetchSession session;
    try {
      session = sessions.sessionFor(request, mayReplicate(request), System.nanoTime());
    } catch (ApiException e) {
      return completedFuture(new FetchResponseData().setErrorCode(Errors.forException(e).code()));
    }
    session.noticeAcls(access.metadata().image());
    int maxBytes = Math.clamp(body.maxBytes(), 0, maxResponseBytes);
    return new LongPoll(request, session, access, selector, maxBytes).start();
  }

  /** Anyone can claim a replica id, so the claim alone takes no session from others. */
  private boolean mayReplicate(Request<FetchRequestData> request) {
    return FetchRequest.replicaId(request.body()) >= 0
        && access.authorizer().authorizeCluster(request.connection(), AclOperation.CLUSTER_ACTION);
  }
}
