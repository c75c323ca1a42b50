package io.penstock.broker.share.state;

import java.util.concurrent.CompletableFuture;
import java.util.function.IntToLongFunction;

/**
 * The replicated state of share-partitions, for their leaders. No method blocks. A future may
 * complete on any thread, a data agent or the caller's own included, so what follows it must not
 * block either.
 *
 * <p>The store follows its coordinators through a failover by itself. A call fails with:
 *
 * <ul>
 *   <li>{@code FencedLeaderEpochException}: a later leader has read the state;
 *   <li>{@code FencedStateEpochException}: the state was reset or deleted since it was read, so
 *       forget it and read again;
 *   <li>{@code UnknownTopicOrPartitionException}, a read only: the group has no state there, since
 *       none of its members was assigned the partition;
 *   <li>{@code CoordinatorNotAvailableException}: no answer for some seconds. A write may still
 *       take effect, and may be made again.
 * </ul>
 */
public interface ShareStore {
  /**
   * Reads the state, and shuts out the leaders before {@code leaderEpoch}.
   *
   * <p>State is reset or deleted only while its group has no members. So a leader that reads again
   * before it serves a member that is new to it, and starts anew if the state epoch differs from
   * its own, never hands out records by an outdated state.
   *
   * @param endOfEpoch where an earlier leader's records end in this one's log, or -1; for any
   *     thread. Progress beyond that is taken back, since other records have those offsets now.
   */
  CompletableFuture<ShareState> read(ShareKey key, int leaderEpoch, IntToLongFunction endOfEpoch);

  /**
   * Merges progress into the state, and completes once that is replicated. The start offset and
   * delivery counts only rise, and what is finished stays so. Hence {@code progress} may hold just
   * what has changed, and writes may overlap, repeat or overtake each other. Each is a record in a
   * log, so gather what happens while one is under way into the next.
   *
   * @param progress with the state epoch that was read, and ranges that are ascending and disjoint
   */
  CompletableFuture<Void> write(ShareKey key, int leaderEpoch, ShareState progress);
}
