package io.penstock.broker.follower;

import io.penstock.broker.partition.Donors;
import io.penstock.link.network.Brokers;
import io.penstock.link.wire.FetchApi;
import io.penstock.storage.Donor;
import io.penstock.storage.Excerpt;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.kafka.common.Node;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Another broker's replica, read by Fetch whatever transport replication uses. */
final class RemoteDonor implements Donor {
  private static final Logger LOG = LoggerFactory.getLogger(RemoteDonor.class);
  private static final int ANY_EPOCH = -1;
  private static final FetchApi.Options OPTIONS =
      new FetchApi.Options(Donors.REPLICA_ID, ANY_EPOCH, 0, 0, Excerpt.BYTES, false);

  private final Brokers brokers;
  private final Node broker;
  private final FetchApi.Key partition;

  /** So that a frozen broker costs a repair one timeout, and not one for each read. */
  private boolean unreachable;

  RemoteDonor(Brokers brokers, Node broker, FetchApi.Key partition) {
    this.brokers = brokers;
    this.broker = broker;
    this.partition = partition;
  }

  @Override
  public Excerpt read(long offset) {
    try {
      return unreachable ? Excerpt.NONE : ask(offset).join();
    } catch (CompletionException e) {
      LOG.debug("Broker {} gives nothing for a repair", broker.id(), e);
      unreachable = true;
      return Excerpt.NONE;
    }
  }

  /** The broker checks its own batches before it answers, and repairs any that are damaged. */
  CompletableFuture<Excerpt> ask(long offset) {
    var want = new FetchApi.Want(partition, ANY_EPOCH, offset, Excerpt.BYTES);
    return brokers
        .call(broker, FetchApi.call(OPTIONS, List.of(want)))
        .thenApply(
            reply -> {
              FetchApi.Result result = reply.results().get(partition);
              return result == null
                  ? Excerpt.NONE
                  : new Excerpt(result.logStartOffset(), result.highWatermark(), result.records());
            });
  }
}
