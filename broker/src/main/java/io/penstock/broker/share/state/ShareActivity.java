package io.penstock.broker.share.state;

import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** What only the leader of a share-partition knows, for operators. Any thread. */
public interface ShareActivity {
  /**
   * One share-partition now.
   *
   * @param inFlight the records that workers hold
   */
  record Counts(long inFlight, long redeliveries, long rejected, long givenUp) {}

  /** The share-partitions that this broker serves. Totals count from when it took each up. */
  CompletableFuture<Map<ShareKey, Counts>> snapshot();
}
