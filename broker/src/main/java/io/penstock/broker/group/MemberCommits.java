package io.penstock.broker.group;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.errors.ApiException;

/**
 * Commits that arrive by another way than OffsetCommit, yet pass the same generation check and
 * reach the same store.
 *
 * <p>Any thread may call, and no call blocks. Futures complete on the coordinator thread, so what
 * depends on them must be brief. They fail with the exception of the error code that OffsetCommit
 * would give. The caller checks authorization.
 */
public interface MemberCommits {
  /** Checks that the member is current, and registers its source for as long as it stays so. */
  CompletableFuture<Void> attach(MemberIdentity member, Source source);

  /**
   * Commits, and completes once every in-sync replica has the offsets. Keep one call in flight for
   * each member, and fold what arrives meanwhile into the next. The offsets of a topic that has
   * been deleted are passed over.
   */
  CompletableFuture<Void> commit(
      MemberIdentity member, Source source, List<PartitionOffset> offsets);

  /** Ends the source as the end of its generation would, last commits included. Safe to repeat. */
  void detach(MemberIdentity member, Source source);

  /** Where a member leaves its commits. Its methods run on the coordinator thread. */
  interface Source {
    /** What it may commit. It ends when the member loses any of them. */
    List<TopicIdPartition> partitions();

    /**
     * The last chance to commit, as the member loses its right to, or the source is detached.
     * Whatever the member leaves after this call must be ignored.
     *
     * @return the latest value of each partition that is not yet known to be stored. That includes
     *     those of a {@link #commit} in flight, which may now be refused.
     */
    List<PartitionOffset> lastCommits();

    /**
     * The source is no longer attached.
     *
     * @param stored completes as {@link #commit} would for {@link #lastCommits}. When the group has
     *     moved to another broker there is no last chance, and it has already failed.
     * @param reason what OffsetCommit would answer from now on
     */
    void ended(CompletableFuture<Void> stored, ApiException reason);
  }
}
