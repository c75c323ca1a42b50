package io.penstock.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.link.network.Futures;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.RetriableCommitFailedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.IllegalGenerationException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.StaleMemberEpochException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.jspecify.annotations.Nullable;

/**
 * Carries commits to the coordinator in the order they were made, and answers them in that order.
 *
 * <pre>
 * waiting --+--> posted to slots --+--> answered
 *    ^      +--> sent as a request +
 *    +-------- slots ended, or a retry
 * </pre>
 *
 * <p>Nothing orders a slot against a request, so only one of the two ways is in use at a time, and
 * at most one request is in flight. No method waits.
 */
final class CommitQueue {
  private static final long MIN_CHECK_NS = MILLISECONDS.toNanos(1);
  private static final long MAX_CHECK_NS = MILLISECONDS.toNanos(64);
  private static final long HOLD_CHECK_NS = MILLISECONDS.toNanos(10);

  private final Coordinator coordinator;
  private final MemberSlots slots;
  private final ConsumerMetrics metrics;
  private final long backoffNs;
  private final boolean intercepted;
  private final Deque<Commit> waiting = new ArrayDeque<>();
  private final Deque<Commit> posted = new ArrayDeque<>();
  private final List<Commit> sent = new ArrayList<>();
  private final Deque<Commit> answered = new ArrayDeque<>();
  private @Nullable CompletableFuture<?> reply;
  private BooleanSupplier held = () -> false;
  private long addedCount;
  private long markedCount;
  private long retryAtNs = System.nanoTime();
  private long checkedNs = System.nanoTime();
  private long checkIntervalNs = MIN_CHECK_NS;

  /** If {@code intercepted}, each commit is answered by itself even if it has no callback. */
  CommitQueue(
      Coordinator coordinator,
      MemberSlots slots,
      ConsumerMetrics metrics,
      long backoffNs,
      boolean intercepted) {
    this.coordinator = coordinator;
    this.slots = slots;
    this.metrics = metrics;
    this.backoffNs = backoffNs;
    this.intercepted = intercepted;
  }

  void holdRequestsWhile(BooleanSupplier condition) {
    held = condition;
  }

  void add(Commit commit, long nowNs) {
    metrics.commits.add(nowNs, 1);
    commit.madeNs = nowNs;
    commit.number = ++addedCount;
    append(waiting, commit);
  }

  /** Commits that nobody hears about fold into one, so a commit per record queues nothing. */
  private void append(Deque<Commit> queue, Commit commit) {
    Commit last = queue.peekLast();
    if (last != null
        && !intercepted
        && last.callback == null
        && commit.callback == null
        && last.canJoin(commit)
        // A marked commit that kept growing might never be answered.
        && (last.number > markedCount || commit.number <= markedCount)) {
      last.offsets.putAll(commit.offsets);
      last.moved |= commit.moved;
    } else {
      queue.addLast(commit);
    }
  }

  /** Stops retrying a commit whose caller has gone. */
  void abandon(Commit commit) {
    commit.awaited = false;
    waiting.remove(commit);
  }

  int unansweredCount() {
    return waiting.size() + posted.size() + sent.size();
  }

  /** Marks the commits made so far. */
  void mark() {
    markedCount = addedCount;
  }

  boolean hasMarkedUnanswered() {
    Commit oldest =
        !posted.isEmpty() ? posted.getFirst() : !sent.isEmpty() ? sent.get(0) : waiting.peekFirst();
    return oldest != null && oldest.number <= markedCount;
  }

  @Nullable Commit nextAnswered() {
    return answered.pollFirst();
  }

  /** With {@code urgent}, has the coordinator sweep the slots now. */
  void service(long nowNs, boolean urgent) {
    slots.service(nowNs);
    if (reply != null && reply.isDone()) {
      onReply(reply, nowNs);
    }
    dispatch(nowNs);
    if (!posted.isEmpty() && (urgent || nowNs - checkedNs >= checkIntervalNs)) {
      checkedNs = nowNs;
      checkIntervalNs = Math.min(2 * checkIntervalNs, MAX_CHECK_NS);
      checkSlots(urgent);
      dispatch(nowNs);
    }
  }

  /** How long {@link #service} is not needed, unless a future signals. */
  long sleepNs(long nowNs) {
    if (!posted.isEmpty()) {
      return checkedNs + checkIntervalNs - nowNs;
    } else if (waiting.isEmpty() || reply != null) {
      return Long.MAX_VALUE;
    }
    return slots.isHolding() ? MAX_CHECK_NS : retryAtNs - nowNs;
  }

  /** Asks to hear of the slots' next result. False if the caller must not sleep. */
  boolean armWakeup(Runnable wakeup) {
    return posted.isEmpty() || slots.armWakeup(wakeup);
  }

  /** Takes the last result of a generation's slots, and gives them up. */
  void endSlots() {
    if (!posted.isEmpty()) {
      checkSlots(false);
    }
    requeuePosted();
    slots.end();
  }

  /** Fails whatever is unanswered. */
  void failAll(KafkaException cause) {
    endSlots();
    reply = null;
    sent.forEach(commit -> answer(commit, cause));
    sent.clear();
    waiting.forEach(commit -> answer(commit, cause));
    waiting.clear();
  }

  private void dispatch(long nowNs) {
    while (reply == null && !waiting.isEmpty() && !slots.isHolding()) {
      Commit next = waiting.getFirst();
      if (slots.takes(next)) {
        post(next, nowNs);
      } else if (!posted.isEmpty()) {
        return;
      } else if (next.offsets.isEmpty()) {
        answer(waiting.removeFirst(), null);
      } else if (nowNs - retryAtNs < 0) {
        return;
      } else if (held.getAsBoolean()) {
        retryAtNs = nowNs + HOLD_CHECK_NS;
      } else {
        send();
      }
    }
  }

  private void post(Commit commit, long nowNs) {
    try {
      slots.post(commit);
    } catch (KafkaException e) {
      onSlotsFailure(e);
      return;
    }
    metrics.slotCommits.add(nowNs, 1);
    checkIntervalNs = MIN_CHECK_NS;
    append(posted, waiting.removeFirst());
  }

  private void checkSlots(boolean urgent) {
    try {
      slots.poll(urgent);
    } catch (KafkaException e) {
      onSlotsFailure(e);
      return;
    }
    long nowNs = System.nanoTime();
    while (!posted.isEmpty() && slots.isStored(posted.getFirst())) {
      metrics.commitNs.add(nowNs, (double) (nowNs - posted.getFirst().madeNs));
      answer(posted.removeFirst(), null);
    }
  }

  /** What the slots did not store goes again, to new slots or by request, and is answered there. */
  private void onSlotsFailure(KafkaException cause) {
    int seen = 0;
    int proven = 0;
    for (Commit commit : posted) {
      if (!slots.isStored(commit)) {
        break;
      }
      seen++;
      proven = commit.moved ? seen : proven;
    }
    for (int i = 0; i < proven; i++) {
      answer(posted.removeFirst(), null);
    }
    requeuePosted();
    slots.onFailure(cause);
  }

  private void requeuePosted() {
    while (!posted.isEmpty()) {
      waiting.addFirst(posted.removeLast());
    }
  }

  /** Sends the first commit, and in the same request those behind it that can share its fate. */
  private void send() {
    Commit first = waiting.getFirst();
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    do {
      sent.add(waiting.removeFirst());
      offsets.putAll(sent.get(sent.size() - 1).offsets);
    } while (!waiting.isEmpty() && first.canJoin(waiting.getFirst()));
    reply = coordinator.commit(first.member, offsets);
  }

  private void onReply(CompletableFuture<?> done, long nowNs) {
    KafkaException failure = done.isCompletedExceptionally() ? Futures.failureNow(done) : null;
    if (failure instanceof RetriableException) {
      retryAtNs = nowNs + backoffNs;
    }
    for (Commit commit : sent) {
      slots.onRequested(commit, failure == null);
      if (failure instanceof RetriableException && commit.awaited) {
        commit.failure = failure;
        waiting.addFirst(commit);
      } else {
        metrics.commitNs.add(nowNs, (double) (nowNs - commit.madeNs));
        answer(commit, failure == null ? null : asConsumerFailure(failure));
      }
    }
    sent.clear();
    reply = null;
  }

  private static KafkaException asConsumerFailure(KafkaException cause) {
    if (cause instanceof RetriableException) {
      return new RetriableCommitFailedException(cause);
    } else if (cause instanceof UnknownMemberIdException
        || cause instanceof GroupIdNotFoundException) {
      return new CommitFailedException(
          "The commit was refused because this consumer is not a member of its group. It may"
              + " have gone longer than max.poll.interval.ms without a poll.");
    } else if (cause instanceof StaleMemberEpochException) {
      return new CommitFailedException(
          "The commit was refused because its partitions are no longer this consumer's");
    } else if (cause instanceof IllegalGenerationException
        || cause instanceof RebalanceInProgressException) {
      // The coordinator still knows the member, so the member is part of the newer generation.
      return new RebalanceInProgressException(
          "The commit was refused because the group is rebalancing; poll, then commit again");
    }
    return cause;
  }

  void answer(Commit commit, @Nullable KafkaException failure) {
    commit.answered = true;
    commit.failure = failure;
    answered.addLast(commit);
  }
}
