package io.penstock.broker.onesided;

import io.penstock.broker.group.MemberCommits;
import io.penstock.broker.group.MemberIdentity;
import io.penstock.broker.group.PartitionOffset;
import io.penstock.protocol.Words;
import io.penstock.protocol.slot.SlotLayout;
import io.penstock.protocol.slot.SlotResult;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Carries what one member puts in its offset slots to the coordinator, and the results back. The
 * session agent sweeps and the coordinator's thread answers, hence the monitor.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Both outcomes are published to the member.
final class Slots implements MemberCommits.Source {
  private final MemberCommits commits;
  private final MemberIdentity member;
  private final List<TopicIdPartition> partitions;
  private final Predicate<TopicIdPartition> exists;
  private final SlotResult result;
  private final Progress progress = new Progress();

  /** Null once the lease has ended. */
  private @Nullable ByteBuffer memory;

  /** The request words as last read. */
  private final long[] requests;

  private boolean committing;
  private boolean sweepAgain;
  private boolean ending;
  private @Nullable Throwable firstFailure;

  Slots(
      MemberCommits commits,
      MemberIdentity member,
      List<TopicIdPartition> partitions,
      Predicate<TopicIdPartition> exists,
      ByteBuffer memory) {
    this.commits = commits;
    this.member = member;
    this.partitions = partitions;
    this.exists = exists;
    this.memory = memory;
    result = new SlotResult(partitions.size());
    requests = new long[partitions.size()];
  }

  Progress progress() {
    return progress;
  }

  /**
   * Commits whatever is new, one call at a time.
   *
   * @param urgent whether the member is waiting, so that a commit in flight is followed at once
   * @return whether the member has been committing, and so is worth sweeping again soon
   */
  synchronized boolean sweep(boolean urgent) {
    if (memory == null || ending || firstFailure != null) {
      return false;
    }
    if (committing) {
      sweepAgain |= urgent;
      return true;
    }
    if (!partitions.stream().allMatch(exists)) {
      // The generation can outlast a topic, and one created under its name needs slots of its own.
      fail(new UnknownTopicOrPartitionException("A topic of these slots has been deleted"));
      return false;
    }
    readRequests();
    List<PartitionOffset> offsets = unstored();
    // A commit that just misses this flag is found by the member's next poll or the next tick.
    Words.put(memory, SlotLayout.SLEEPING, offsets.isEmpty() ? 1 : 0);
    if (offsets.isEmpty()) {
      return false;
    }
    committing = true;
    long[] swept = requests.clone();
    commits.commit(member, this, offsets).whenComplete((_, failure) -> onCommitted(swept, failure));
    return true;
  }

  /** Takes a last look at the memory, lets go of it, and has the coordinator store what it held. */
  void close() {
    synchronized (this) {
      if (!ending) {
        readRequests();
      }
      memory = null;
    }
    commits.detach(member, this);
  }

  @Override
  public List<TopicIdPartition> partitions() {
    return partitions;
  }

  @Override
  public synchronized List<PartitionOffset> lastCommits() {
    readRequests();
    ending = true;
    return unstored();
  }

  @Override
  public synchronized void ended(CompletableFuture<Void> stored, ApiException reason) {
    ending = true;
    stored.whenComplete((_, failure) -> onEnded(failure == null, reason));
  }

  private synchronized void onCommitted(long[] swept, @Nullable Throwable failure) {
    committing = false;
    if (ending) {
      return;
    }
    if (failure != null) {
      fail(failure);
      return;
    }
    markStored(swept);
    publish((short) 0);
    if (sweepAgain) {
      sweepAgain = false;
      sweep(false);
    }
  }

  private void fail(Throwable failure) {
    firstFailure = failure;
    commits.detach(member, this);
  }

  private synchronized void onEnded(boolean lastCommitsStored, ApiException reason) {
    if (lastCommitsStored) {
      markStored(requests);
    }
    publish(TransportRefusal.errorCode(firstFailure == null ? reason : firstFailure));
  }

  private void readRequests() {
    for (int i = 0; memory != null && i < requests.length; i++) {
      requests[i] = Words.getAcquire(memory, SlotLayout.requestPosition(requests.length, i));
    }
  }

  private List<PartitionOffset> unstored() {
    List<PartitionOffset> offsets = new ArrayList<>();
    for (int i = 0; i < requests.length; i++) {
      long word = requests[i];
      if (word != result.stored(i) && SlotLayout.offset(word) >= 0) {
        offsets.add(
            new PartitionOffset(
                partitions.get(i), SlotLayout.offset(word), SlotLayout.leaderEpoch(word)));
      }
    }
    return offsets;
  }

  private void markStored(long[] words) {
    for (int i = 0; i < words.length; i++) {
      // The coordinator passes over a deleted topic. An id never returns, so the rest were stored.
      if (exists.test(partitions.get(i))) {
        result.setStored(i, words[i]);
      }
    }
  }

  private void publish(short errorCode) {
    if (memory != null) {
      result.publishTo(memory, errorCode);
      progress.advanceTo(result.sequence());
    }
  }
}
