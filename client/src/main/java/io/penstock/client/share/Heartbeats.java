package io.penstock.client.share;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.penstock.client.consumer.Coordinator;
import io.penstock.client.consumer.Waiter;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.ShareLink.Worker;
import io.penstock.link.counts.Sampling;
import io.penstock.link.counts.Tally;
import io.penstock.link.network.Failures;
import io.penstock.link.wire.MetadataApi;
import io.penstock.link.wire.ShareApis;
import io.penstock.link.wire.ShareApis.Standing;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.FencedMemberEpochException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a worker in its group from its first poll on, for as long as it subscribes and polls. The
 * network thread sends one heartbeat at a time, and a poll only reads the outcome.
 */
final class Heartbeats {
  private static final Logger LOG = LoggerFactory.getLogger(Heartbeats.class);
  private static final long MIN_PAUSE_MS = 10;
  private static final long MAX_RETRY_PAUSE_MS = 1000;

  // Counted under this object's lock.
  final Tally sent;
  final Tally responseNs;
  final Tally assignments;

  private final ClientRuntime runtime;
  private final Coordinator coordinator;
  private final Waiter waiter;
  private final Worker worker;
  private final @Nullable String rack;
  private final boolean autoCreate;
  private final long maxPollIntervalNs;

  private volatile Map<Uuid, List<Integer>> assignment = Map.of();
  private volatile @Nullable KafkaException failure;
  private volatile long lastPollNs;
  private volatile long sentNs;

  /** Whether the worker wants to be a member. */
  private volatile boolean active;

  // The rest is guarded by this object's lock.
  private Set<String> topics = Set.of();
  private Set<String> toldTopics = Set.of();
  private Set<String> createdTopics = Set.of();
  private int epoch = ShareApis.OPENING_EPOCH;

  /** Whether the coordinator may count the worker as a member. */
  private boolean known;

  private boolean underWay;
  private @Nullable Future<?> timer;
  private long pauseMs = MIN_PAUSE_MS;

  Heartbeats(ConsumerConfig config, ClientRuntime runtime, Waiter waiter, Worker worker) {
    this.runtime = runtime;
    this.waiter = waiter;
    Sampling sampling = runtime.links().sampling();
    sent = new Tally(sampling);
    responseNs = new Tally(sampling);
    // As in Kafka, a rate per hour has samples of an hour.
    assignments =
        new Tally(new Sampling(sampling.originNs(), HOURS.toNanos(1), sampling.samples()));
    this.worker = worker;
    coordinator = new Coordinator(worker.groupId(), true, runtime, waiter);
    String namedRack = config.getString("client.rack");
    rack = namedRack == null || namedRack.isEmpty() ? null : namedRack;
    autoCreate = config.getBoolean("allow.auto.create.topics");
    maxPollIntervalNs = MILLISECONDS.toNanos(config.getInt("max.poll.interval.ms"));
  }

  /** The partitions of each topic id. A change makes another instance. */
  Map<Uuid, List<Integer>> assignment() {
    return assignment;
  }

  /** Or -1 before the first heartbeat. */
  double secondsSinceLast() {
    return sent.read().totalCount() == 0
        ? -1
        : (double) NANOSECONDS.toSeconds(System.nanoTime() - sentNs);
  }

  /** With no topics, the worker leaves. */
  synchronized void subscribe(Set<String> names) {
    topics = names;
    if (names.isEmpty()) {
      deactivate();
    }
    pauseMs = MIN_PAUSE_MS;
    beatAfter(0);
  }

  /** Joins if need be, and throws a refusal once. Returns how long the poll may sleep. */
  long onPoll(long nowNs) {
    lastPollNs = nowNs;
    if (!active) {
      activate();
    }
    KafkaException refusal = failure;
    if (refusal != null) {
      failure = null;
      throw refusal;
    }
    return maxPollIntervalNs / 2;
  }

  /** Whether a worker with no topics has told the coordinator so, or tried to. */
  synchronized boolean hasLeft() {
    return !known;
  }

  private synchronized void activate() {
    active = true;
    pauseMs = MIN_PAUSE_MS;
    beatAfter(0);
  }

  private void deactivate() {
    active = false;
    assignment = Map.of();
    failure = null;
  }

  private void beatAfter(long delayMs) {
    if (timer != null) {
      timer.cancel(false);
    }
    timer = runtime.dialer().scheduler().schedule(this::beat, delayMs, MILLISECONDS);
  }

  private synchronized void beat() {
    if (active && System.nanoTime() - lastPollNs > maxPollIntervalNs) {
      LOG.warn(
          "Leaving share group {} until the next poll: max.poll.interval.ms has passed",
          worker.groupId());
      deactivate();
    }
    if (underWay || !(active || known)) {
      return;
    }
    underWay = true;
    Set<String> told = active ? topics : Set.of();
    CompletableFuture<Standing> reply =
        active ? prepare(told).thenCompose(ready -> send(told)) : send(told);
    var unused = reply.whenComplete((standing, cause) -> onReply(told, standing, cause));
  }

  /** A broker just hangs up on a request that it lacks, so it is asked first. */
  private CompletableFuture<?> prepare(Set<String> names) {
    if (names.equals(createdTopics)) {
      return CompletableFuture.completedFuture(true);
    }
    return coordinator
        .call(ShareApis.areServed())
        .thenCompose(
            served -> {
              if (!served) {
                throw new UnsupportedVersionException(
                    "The broker does not serve share groups. They need Penstock after 0.1.0, or"
                        + " Apache Kafka 4.2 or later.");
              }
              return coordinator.call(MetadataApi.call(names, autoCreate));
            });
  }

  /** No topics mean a leave. */
  private synchronized CompletableFuture<Standing> send(Set<String> names) {
    if (!names.isEmpty() && !active) {
      return CompletableFuture.completedFuture(new Standing(epoch, 0, null));
    }
    sentNs = System.nanoTime();
    sent.add(sentNs, 1);
    known = true;
    createdTopics = names;
    int memberEpoch = names.isEmpty() ? ShareApis.FINAL_EPOCH : epoch;
    Set<String> news = names.isEmpty() || names.equals(toldTopics) ? null : names;
    return coordinator
        .call(ShareApis.heartbeat(worker, memberEpoch, rack, news))
        .thenApply(this::timed);
  }

  private synchronized Standing timed(Standing answer) {
    long nowNs = System.nanoTime();
    responseNs.add(nowNs, (double) (nowNs - sentNs));
    return answer;
  }

  private synchronized void onReply(
      Set<String> told, @Nullable Standing standing, @Nullable Throwable cause) {
    underWay = false;
    // After a lost reply the topics go again, which brings the whole assignment again.
    toldTopics = standing == null ? Set.of() : told;
    long delayMs = 0;
    if (told.isEmpty()) { // If the leave failed, the session times out.
      known = false;
      epoch = ShareApis.OPENING_EPOCH;
    } else if (standing != null) {
      delayMs = onStanding(standing);
    } else if (cause != null) {
      delayMs = onFailure(Failures.unwrap(cause));
    }
    beatAfter(active && told.equals(topics) ? delayMs : 0);
    waiter.signal();
  }

  private long onStanding(Standing standing) {
    epoch = standing.memberEpoch();
    Map<Uuid, List<Integer>> assigned = standing.assignment();
    if (!active) {
      toldTopics = Set.of();
    } else if (assigned != null) {
      if (!assigned.equals(assignment)) {
        assignments.add(System.nanoTime(), 1);
      }
      assignment = assigned;
    }
    long intervalMs = Math.max(standing.intervalMs(), MIN_PAUSE_MS);
    if (assignment.size() < topics.size()) {
      // A topic that is new to the group is assigned only once its state has been stored. That
      // takes milliseconds, where the interval is seconds.
      return nextPauseMs(intervalMs);
    }
    pauseMs = MIN_PAUSE_MS;
    return intervalMs;
  }

  private long onFailure(KafkaException cause) {
    if (cause instanceof FencedMemberEpochException
        || cause instanceof UnknownMemberIdException
        || (cause instanceof GroupIdNotFoundException && epoch != ShareApis.OPENING_EPOCH)) {
      LOG.info("Joining again. {}", cause.getMessage());
      epoch = ShareApis.OPENING_EPOCH;
      assignment = Map.of();
    } else if (cause instanceof RetriableException) {
      LOG.debug("A heartbeat to share group {} failed", worker.groupId(), cause);
    } else {
      failure = active ? cause : null;
      return MAX_RETRY_PAUSE_MS;
    }
    return nextPauseMs(MAX_RETRY_PAUSE_MS);
  }

  private long nextPauseMs(long maxMs) {
    pauseMs = Math.min(pauseMs + pauseMs / 2, maxMs);
    return pauseMs;
  }
}
