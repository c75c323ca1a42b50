package io.penstock.client.consumer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.cluster.ClusterView;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.RetriableCommitFailedException;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A consumer's life in its group: subscribing, the steps of a rebalance, and auto-commit. */
public final class GroupParticipant {
  private static final Logger LOG = LoggerFactory.getLogger(GroupParticipant.class);

  /** An interrupt asks for haste, but a last commit that is dropped means records done twice. */
  private static final Duration INTERRUPTED_CLOSE_TIMEOUT = Duration.ofSeconds(3);

  /** The ways to subscribe, which exclude each other. */
  private enum Subscription {
    NONE,
    TOPICS,
    PATTERN,
    COORDINATOR_PATTERN
  }

  private final ConsumerConfig config;
  private final Assignment assignment;
  private final Committer committer;
  private final Lookups lookups;
  private final ConsumerMetrics metrics;
  private final Waiter waiter;
  private final boolean serverAssigned;
  private final boolean autoCommit;
  private final long autoCommitIntervalNs;
  private final long backoffNs;
  private final Duration requestTimeout;
  private final @Nullable ClassLoader makersLoader = Thread.currentThread().getContextClassLoader();

  /** Made by the first subscription. */
  private @Nullable Membership membership;

  private @Nullable ConsumerRebalanceListener listener;
  private @Nullable Deadline closing;
  private ClusterView seen;
  private Subscription subscription = Subscription.NONE;
  private boolean leaving;
  private long autoCommitAtNs;

  GroupParticipant(
      ConsumerConfig config,
      Assignment assignment,
      Committer committer,
      Lookups lookups,
      ConsumerMetrics metrics,
      Waiter waiter) {
    this.config = config;
    this.assignment = assignment;
    this.committer = committer;
    this.lookups = lookups;
    this.metrics = metrics;
    this.waiter = waiter;
    serverAssigned = Membership.isServerAssigned(config);
    autoCommit = config.getBoolean("enable.auto.commit");
    autoCommitIntervalNs = MILLISECONDS.toNanos(config.getInt("auto.commit.interval.ms"));
    seen = lookups.view();
    backoffNs = MILLISECONDS.toNanos(config.getLong("retry.backoff.ms"));
    requestTimeout = Duration.ofMillis(config.getInt("request.timeout.ms"));
    autoCommitAtNs = System.nanoTime() + autoCommitIntervalNs;
  }

  public Committer committer() {
    return committer;
  }

  /** The identity of the last generation joined, which outlasts the subscription. */
  @SuppressWarnings("removal") // kafka-clients has no other way to make one.
  public ConsumerGroupMetadata metadata() {
    return membership != null
        ? membership.metadata()
        : new ConsumerGroupMetadata(
            config.getString("group.id"),
            -1,
            "",
            Optional.ofNullable(config.getString("group.instance.id")));
  }

  boolean isSubscribed() {
    return subscription != Subscription.NONE;
  }

  Set<String> subscription() {
    return membership == null ? Set.of() : membership.subscription();
  }

  void subscribe(Collection<String> topics, @Nullable ConsumerRebalanceListener newListener) {
    checkExclusive(Subscription.TOPICS);
    membership().subscribe(topics);
    Set<String> names = Set.copyOf(topics);
    lookups.createIfAllowed(names);
    // The rebalance that takes the other topics away may be long in coming.
    assignment
        .all()
        .forEach(partition -> partition.withhold(!names.contains(partition.name().topic())));
    listener = newListener;
    subscription = Subscription.TOPICS;
  }

  void subscribe(Pattern pattern, @Nullable ConsumerRebalanceListener newListener) {
    checkExclusive(Subscription.PATTERN);
    membership().subscribe(new TopicPattern(pattern, config, lookups));
    listener = newListener;
    subscription = Subscription.PATTERN;
  }

  void subscribe(SubscriptionPattern pattern, @Nullable ConsumerRebalanceListener newListener) {
    if (!serverAssigned) {
      throw new UnsupportedOperationException(
          "The classic group protocol has no broker-side patterns; set group.protocol=consumer, or use a java.util.regex.Pattern");
    }
    checkExclusive(Subscription.COORDINATOR_PATTERN);
    membership().subscribe(pattern);
    listener = newListener;
    subscription = Subscription.COORDINATOR_PATTERN;
  }

  private void checkExclusive(Subscription wanted) {
    checkExclusive(isSubscribed() && subscription != wanted);
  }

  static void checkExclusive(boolean conflict) {
    if (conflict) {
      throw new IllegalStateException(
          "Subscription to topics, partitions and pattern are mutually exclusive");
    }
  }

  /** Kafka looks up assignors and other plug-ins as a consumer is made, not as it subscribes. */
  private Membership newMembership() {
    Thread thread = Thread.currentThread();
    ClassLoader subscribers = thread.getContextClassLoader();
    thread.setContextClassLoader(makersLoader);
    try {
      return new Membership(config, new Rebalance());
    } finally {
      thread.setContextClassLoader(subscribers);
    }
  }

  private Membership membership() {
    if (membership == null) {
      membership = newMembership();
      metrics.adopt(membership.metrics());
      committer.refuseWhile(membership::commitRefusal);
      committer.holdRequestsWhile(membership::isLeaving);
      committer.beforeEachCommit(this::followEpoch);
    }
    return membership;
  }

  void unsubscribe() {
    if (isSubscribed()) {
      leaving = true;
      try {
        membership().unsubscribe();
      } finally {
        leaving = false;
      }
      subscription = Subscription.NONE;
      committer.becomeOutsider();
    }
  }

  void enforceRebalance(@Nullable String reason) {
    if (isSubscribed()) {
      membership().enforceRebalance(reason);
    }
  }

  /** Does what is due, and returns how long nothing more will be. */
  long service(long nowNs) {
    long sleepNs = isSubscribed() ? serviceMembership(nowNs) : Long.MAX_VALUE;
    if (autoCommit) {
      autoCommitIfDue(nowNs);
      sleepNs = Math.min(sleepNs, Math.max(autoCommitAtNs - nowNs, MILLISECONDS.toNanos(1)));
    }
    return Math.min(sleepNs, committer.service(nowNs));
  }

  private long serviceMembership(long nowNs) {
    Membership member = requireNonNull(membership);
    ClusterView view = lookups.view();
    if (view != seen && view.isReshapedSince(seen)) {
      member.refreshTopics();
    }
    seen = view;
    return member.service(nowNs);
  }

  /**
   * Takes up an epoch that came with no change of assignment. It can't be borrowed for partitions
   * that were lost: a fenced member joins again only after its listener has given them up.
   */
  private void followEpoch() {
    if (membership != null && membership.hasSilentEpochs()) {
      ConsumerGroupMetadata current = membership.metadata();
      if (!current.equals(committer.member())) {
        committer.become(current, assignment.names());
      }
    }
  }

  void autoCommitIfDue(long nowNs) {
    if (autoCommit && nowNs - autoCommitAtNs >= 0) {
      autoCommit(nowNs);
    }
  }

  private void autoCommit(long nowNs) {
    autoCommitAtNs = nowNs + autoCommitIntervalNs;
    Map<TopicPartition, OffsetAndMetadata> positions = toAutoCommit();
    if (!positions.isEmpty()) {
      committer.submit(positions, this::onAutoCommitted);
    }
  }

  private void onAutoCommitted(
      Map<TopicPartition, OffsetAndMetadata> positions, @Nullable Exception failure) {
    if (failure instanceof RetriableCommitFailedException) {
      autoCommitAtNs = System.nanoTime() + Math.min(backoffNs, autoCommitIntervalNs);
    } else if (failure != null) {
      LOG.warn("The automatic commit of {} failed: {}", positions, failure.toString());
    }
  }

  /** A commit that names a deleted partition would be retried until time is up. */
  private Map<TopicPartition, OffsetAndMetadata> toAutoCommit() {
    if (!autoCommit) {
      return Map.of();
    }
    Map<TopicPartition, OffsetAndMetadata> positions = assignment.positions();
    positions.keySet().removeIf(lookups.view()::isMissing);
    return positions;
  }

  private void autoCommitNow(Deadline deadline) {
    Map<TopicPartition, OffsetAndMetadata> positions = toAutoCommit();
    if (positions.isEmpty()) {
      return;
    }
    try {
      committer.commitSync(positions, Duration.ofNanos(deadline.leftNs()));
    } catch (InterruptException e) {
      throw e;
    } catch (KafkaException e) {
      LOG.warn("The automatic commit of {} failed: {}", positions, e.toString());
    }
  }

  /** Commits, leaves the group by way of {@code closer}, and gives up the slots. */
  void close(Duration timeout, BiConsumer<Consumer<?, ?>, Duration> closer) {
    Duration limit = Collections.min(List.of(timeout, requestTimeout));
    boolean mayWait = membership != null || !toAutoCommit().isEmpty() || committer.hasUnanswered();
    if (!mayWait || !Thread.interrupted()) {
      close(Deadline.after(limit), closer);
      return;
    }
    try {
      close(Deadline.after(Collections.min(List.of(limit, INTERRUPTED_CLOSE_TIMEOUT))), closer);
    } finally {
      Thread.currentThread().interrupt();
    }
    throw new InterruptException("The thread was interrupted; the consumer has closed");
  }

  private void close(Deadline deadline, BiConsumer<Consumer<?, ?>, Duration> closer) {
    closing = deadline;
    leaving = true;
    try {
      autoCommitNow(deadline);
      committer.drain(deadline);
    } finally {
      try {
        if (membership != null) {
          membership.close(closer, Duration.ofNanos(deadline.leftNs()));
        }
      } finally {
        committer.close();
      }
    }
  }

  private final class Rebalance implements Membership.Listener {
    /** Partitions whose revocation failed. They are kept, unread, until it is repeated. */
    private final Set<TopicPartition> halfRevoked = new HashSet<>();

    @Override
    public void onRevoked(ConsumerGroupMetadata member, Collection<TopicPartition> partitions) {
      if (!member.equals(committer.member())) {
        // A cooperative member gives up partitions once it is in the next generation.
        committer.become(member, List.of());
      }
      try {
        revoke(
            partitions,
            () -> {
              if (!leaving) {
                waiter.ignoringWakeups(() -> autoCommitNow(Deadline.after(requestTimeout)));
              }
              if (listener != null) {
                listener.onPartitionsRevoked(partitions);
              }
            });
      } finally {
        // The next owner starts from what is stored when this member joins again.
        Deadline deadline = closing == null ? Deadline.after(requestTimeout) : closing;
        waiter.ignoringWakeups(() -> committer.drain(deadline));
      }
    }

    @Override
    public void onLost(Collection<TopicPartition> partitions) {
      giveUp(
          partitions,
          () -> {
            if (listener != null) {
              listener.onPartitionsLost(partitions);
            }
          });
    }

    /** In the consumer protocol a revocation is repeated until the listener gets through it. */
    private void revoke(Collection<TopicPartition> partitions, Runnable farewell) {
      if (!serverAssigned || leaving) {
        giveUp(partitions, farewell);
        return;
      }
      halfRevoked.addAll(partitions);
      withholdHalfRevoked(true);
      farewell.run();
      halfRevoked.removeAll(partitions);
      assignment.remove(partitions);
    }

    private void withholdHalfRevoked(boolean withhold) {
      for (AssignedPartition partition : assignment.all()) {
        if (halfRevoked.contains(partition.name())) {
          partition.withhold(withhold);
        }
      }
    }

    /**
     * The classic consumer keeps the partitions if a wake-up, an interrupt or an error cuts the
     * farewell short, so that an application that shuts down can still commit their positions.
     */
    private void giveUp(Collection<TopicPartition> partitions, Runnable farewell) {
      try {
        farewell.run();
      } catch (Exception e) {
        if (serverAssigned || !(e instanceof WakeupException || e instanceof InterruptException)) {
          assignment.remove(partitions);
        }
        throw e;
      }
      assignment.remove(partitions);
    }

    @Override
    public void onAssigned(
        ConsumerGroupMetadata member, Set<TopicPartition> all, Collection<TopicPartition> added) {
      assignment.replace(all);
      withholdHalfRevoked(false); // The coordinator has given them back.
      halfRevoked.clear();
      committer.become(member, all);
      autoCommit(System.nanoTime()); // Of the partitions that a cooperative member has kept.
      if (listener != null) {
        listener.onPartitionsAssigned(added);
      }
    }
  }
}
