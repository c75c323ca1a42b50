package io.penstock.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.counts.Tally;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.clients.consumer.RetriableCommitFailedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Kafka's ways to commit, on top of the {@link CommitQueue}: waiting, and telling the result. */
public final class Committer {
  private static final Logger LOG = LoggerFactory.getLogger(Committer.class);
  private static final int MAX_UNANSWERED = 1 << 20;

  private record Inquiry(
      Set<TopicPartition> partitions,
      CompletableFuture<Map<TopicPartition, @Nullable OffsetAndMetadata>> answer) {}

  private final Coordinator coordinator;
  private final MemberSlots slots;
  private final CommitQueue queue;
  private final ConsumerPlugins<?, ?> plugins;
  private final ConsumerMetrics metrics;
  private final Waiter waiter;
  private final Runnable signal;
  private final long backoffNs;
  private ConsumerGroupMetadata member;
  private Supplier<@Nullable KafkaException> refusal = () -> null;
  private Runnable beforeCommit = () -> {};

  /** The next call takes it up, so that calls too short for a round trip get there in the end. */
  private @Nullable Inquiry unfinished;

  private boolean telling;

  Committer(
      Coordinator coordinator,
      ClientRuntime runtime,
      ConsumerPlugins<?, ?> plugins,
      ConsumerMetrics metrics,
      Waiter waiter) {
    this.coordinator = coordinator;
    this.plugins = plugins;
    this.metrics = metrics;
    this.waiter = waiter;
    signal = waiter::signal;
    backoffNs = MILLISECONDS.toNanos(runtime.settings().retryBackoffMs());
    slots = new MemberSlots(coordinator, runtime);
    queue = new CommitQueue(coordinator, slots, metrics, backoffNs, plugins.hasInterceptors());
    member = outsider();
  }

  /** The identity of a consumer that assigns its own partitions. */
  @SuppressWarnings("removal") // kafka-clients has no other way to make one.
  private ConsumerGroupMetadata outsider() {
    return new ConsumerGroupMetadata(coordinator.group());
  }

  ConsumerGroupMetadata member() {
    return member;
  }

  /** Makes later commits under this identity, with slots for the partitions. */
  void become(ConsumerGroupMetadata newMember, Collection<TopicPartition> partitions) {
    queue.endSlots();
    member = newMember;
    unfinished = null;
    slots.begin(newMember, partitions);
  }

  void becomeOutsider() {
    become(outsider(), List.of());
  }

  /** Fails each later commit for which the supplier has a reason. */
  void refuseWhile(Supplier<@Nullable KafkaException> reason) {
    refusal = reason;
  }

  /** Keeps commits from being sent for as long as the condition holds. */
  void holdRequestsWhile(BooleanSupplier condition) {
    queue.holdRequestsWhile(condition);
  }

  /** Gives the member a chance to {@link #become} its latest self before each commit. */
  void beforeEachCommit(Runnable update) {
    beforeCommit = update;
  }

  boolean hasUnanswered() {
    return queue.unansweredCount() > 0;
  }

  boolean holdsRecords() {
    return slots.isHolding();
  }

  /** Takes the map for its own. First runs the callbacks that are due. */
  public void commitAsync(
      Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable OffsetCommitCallback callback) {
    tellAnswers();
    submit(offsets, callback);
  }

  /** As {@link #commitAsync}, but leaves earlier commits' callbacks for later. */
  void submit(
      Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable OffsetCommitCallback callback) {
    beforeCommit.run();
    Commit commit = new Commit(member, offsets, callback);
    long nowNs = System.nanoTime();
    if (queue.unansweredCount() < MAX_UNANSWERED) {
      add(commit, nowNs);
    } else {
      commit.failure =
          new RetriableCommitFailedException(
              MAX_UNANSWERED + " commits are unanswered; wait for them with commitSync");
      tell(commit);
    }
    queue.service(nowNs, false);
  }

  /** Takes the map for its own. The callbacks of earlier commits run before this returns. */
  public void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout) {
    Deadline deadline = Deadline.after(timeout);
    beforeCommit.run();
    Commit commit = new Commit(member, offsets, null);
    commit.awaited = true;
    add(commit, deadline.startNs());
    try {
      queue.service(System.nanoTime(), true);
      if (!offsets.isEmpty()) {
        waiter.check(); // Only now, so that the commit is on its way whatever ends the wait.
      }
      await(() -> commit.answered, deadline);
    } finally {
      if (!commit.answered) {
        queue.abandon(commit);
      }
      countTime(metrics.commitSyncNs, deadline);
    }
    tellAnswers();
    if (!commit.answered) {
      String cause = commit.failure == null ? "" : ". " + commit.failure.getMessage();
      throw deadline.expiredBefore("successfully committing offsets " + offsets + cause);
    } else if (commit.failure != null) {
      throw commit.failure;
    }
  }

  private static void countTime(Tally spentNs, Deadline ofCall) {
    long nowNs = System.nanoTime();
    spentNs.add(nowNs, (double) (nowNs - ofCall.startNs()));
  }

  private void add(Commit commit, long nowNs) {
    KafkaException reason = commit.offsets.isEmpty() ? null : refusal.get();
    if (reason == null) {
      queue.add(commit, nowNs);
    } else {
      queue.answer(commit, reason);
    }
    unfinished = null;
  }

  /** Reads the group's offsets, after this consumer's own commits have been answered. */
  public Map<TopicPartition, @Nullable OffsetAndMetadata> committed(
      Set<TopicPartition> partitions, Duration timeout) {
    Deadline deadline = Deadline.after(timeout);
    if (partitions.isEmpty()) {
      return Map.of();
    }
    drain(deadline);
    Inquiry last = unfinished;
    unfinished = null;
    var inquiry =
        last != null && last.partitions().equals(partitions)
            ? last
            : new Inquiry(Set.copyOf(partitions), coordinator.committed(partitions));
    // If this one fails in a way that may pass, the attempts after it are new.
    var first = new ArrayDeque<>(List.of(inquiry.answer()));
    try {
      return waiter.retry(
          () -> first.isEmpty() ? coordinator.committed(partitions) : first.remove(),
          backoffNs,
          deadline,
          "the committed offsets of " + partitions + " could be determined");
    } catch (TimeoutException e) {
      // An answer that has overtaken a commit is of no use later.
      unfinished = hasUnanswered() || inquiry.answer().isCompletedExceptionally() ? null : inquiry;
      throw e;
    } finally {
      countTime(metrics.committedNs, deadline);
    }
  }

  /** Returns how long it need not be called again. */
  long service(long nowNs) {
    queue.service(nowNs, false);
    tellAnswers();
    return queue.sleepNs(nowNs);
  }

  /** Moves commits along, but runs no callback. */
  void advance(long nowNs) {
    queue.service(nowNs, false);
  }

  /** Marks the commits made so far. */
  void mark() {
    queue.mark();
  }

  boolean hasMarkedUnanswered() {
    return queue.hasMarkedUnanswered();
  }

  CompletableFuture<Map<TopicPartition, @Nullable OffsetAndMetadata>> askCommitted(
      Collection<TopicPartition> partitions) {
    return coordinator.committed(partitions);
  }

  /** Waits until every commit is answered, or time is up. */
  void drain(Deadline deadline) {
    queue.service(System.nanoTime(), true);
    await(() -> !hasUnanswered(), deadline);
    tellAnswers();
  }

  private void await(BooleanSupplier condition, Deadline deadline) {
    while (!condition.getAsBoolean() && deadline.leftNs() > 0) {
      tellAnswers();
      if (queue.armWakeup(signal) && !condition.getAsBoolean()) {
        waiter.park(Math.min(deadline.leftNs(), queue.sleepNs(System.nanoTime())));
      }
      waiter.check();
      queue.service(System.nanoTime(), true);
    }
  }

  /** A callback that commits must not start on the next callback before it has returned. */
  private void tellAnswers() {
    boolean outermost = !telling;
    telling = true;
    try {
      for (Commit commit; outermost && (commit = queue.nextAnswered()) != null; ) {
        tell(commit);
      }
    } finally {
      telling = !outermost;
    }
  }

  private void tell(Commit commit) {
    if (commit.failure == null && !commit.offsets.isEmpty()) {
      plugins.onCommit(commit.offsets);
    }
    if (commit.callback != null) {
      commit.callback.onComplete(commit.offsets, commit.failure);
    } else if (commit.failure != null && !commit.awaited) {
      LOG.warn("The commit of {} failed: {}", commit.offsets, commit.failure.toString());
    }
  }

  /** Gives up the slots. Whoever still waits for an answer is told that there is none. */
  void close() {
    queue.failAll(new RetriableCommitFailedException("The consumer closed before an answer came"));
    tellAnswers();
  }
}
