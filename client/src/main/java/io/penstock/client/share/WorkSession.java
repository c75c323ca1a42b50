package io.penstock.client.share;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.penstock.link.Acknowledgement;
import io.penstock.link.Delivery;
import io.penstock.link.ShareLink;
import io.penstock.link.Transport;
import io.penstock.link.counts.Traffic;
import io.penstock.link.wire.ErrorCodes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.errors.FencedLeaderEpochException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * What a worker has under way on one link. Locks end with their link, so records remember their
 * session, and an answer for them fails once it has ended.
 */
final class WorkSession implements ShareLink.Listener {
  /** A broker that is this late may be frozen, and its partitions may have other leaders. */
  private static final long OVERDUE_NS = SECONDS.toNanos(1);

  private final ShareLink link;

  /** Null on {@code tcp}, where the network thread counts. */
  private final Traffic.@Nullable Peer counts;

  private final long backoffNs;
  private final Consumer<KafkaException> onRefusal;
  private final IdentityHashMap<Acknowledgement, Answer> unconfirmed = new IdentityHashMap<>();
  private final List<Answer> toRetry = new ArrayList<>();
  private final Set<TopicIdPartition> refused = new HashSet<>();
  private List<TopicIdPartition> partitions = List.of();
  private @Nullable KafkaException ending;
  private int lotsHeld;
  private boolean unflushed;
  private long retryAtNs;
  private boolean timingAsk;
  private long askedNs;
  private long polledNs;
  private long askEndsNs;
  private long confirmedNs;

  WorkSession(
      ShareLink link, Traffic.Peer oneSided, long backoffNs, Consumer<KafkaException> onRefusal) {
    this.link = link;
    this.counts = link.transport() == Transport.TCP ? null : oneSided;
    this.backoffNs = backoffNs;
    this.onRefusal = onRefusal;
  }

  ShareLink link() {
    return link;
  }

  void assign(List<TopicIdPartition> assigned) {
    if (!assigned.equals(partitions)) {
      partitions = assigned;
      refused.clear();
      link.assign(assigned);
    }
  }

  boolean mayAsk() {
    return !link.isAsking() && refused.size() < partitions.size();
  }

  void ask(int maxRecords, int maxWaitMs, long nowNs) {
    askEndsNs = nowNs + MILLISECONDS.toNanos(maxWaitMs);
    unflushed = true;
    if (counts != null) {
      counts.beginExchange(nowNs);
      timingAsk = true;
      askedNs = nowNs;
    }
    link.ask(maxRecords, maxWaitMs);
  }

  void onBatch(int sizeBytes) {
    if (counts != null) {
      counts.readBytes.add(polledNs, sizeBytes);
    }
  }

  @Nullable Delivery delivery() {
    return ending == null ? link.delivery() : null;
  }

  void hold() {
    lotsHeld++;
  }

  void letGo() {
    lotsHeld--;
  }

  void send(Answer answer) {
    if (ending != null) {
      answer.complete(ending);
      return;
    } else if (unconfirmed.isEmpty()) {
      confirmedNs = System.nanoTime();
    }
    unconfirmed.put(answer.acknowledgement(), answer);
    unflushed = true;
    link.acknowledge(answer.acknowledgement());
  }

  /** Returns whether there was anything to send. */
  boolean flush() {
    if (!unflushed) {
      return false;
    }
    unflushed = false;
    link.flush();
    return true;
  }

  void poll(long nowNs) {
    polledNs = nowNs;
    link.poll(this);
    if (counts != null && timingAsk && !link.isAsking()) {
      timingAsk = false;
      counts.endExchange(askedNs, nowNs);
    }
    if (isBackingOff() && nowNs - retryAtNs >= 0) {
      toRetry.forEach(this::send);
      toRetry.clear();
      refused.clear();
      link.assign(partitions);
    }
  }

  @Override
  public void onConfirmed(Acknowledgement acknowledgement, short errorCode, String message) {
    Answer answer = unconfirmed.remove(acknowledgement);
    confirmedNs = System.nanoTime();
    if (answer == null) {
      throw new IllegalStateException("A link confirmed what was not sent: " + acknowledgement);
    } else if (errorCode == ErrorCodes.NONE) {
      answer.complete(null);
      return;
    }
    KafkaException cause = toException(acknowledgement.partition(), errorCode, message);
    if (cause instanceof RetriableException && !tookLocks(cause) && answer.mayRetry()) {
      backOff();
      toRetry.add(answer);
    } else {
      answer.complete(cause);
    }
  }

  private static boolean tookLocks(KafkaException cause) {
    return cause instanceof NotLeaderOrFollowerException
        || cause instanceof FencedLeaderEpochException
        || cause instanceof UnknownTopicIdException
        || cause instanceof UnknownTopicOrPartitionException;
  }

  @Override
  public void onRefused(TopicIdPartition partition, short errorCode, String message) {
    if (partitions.contains(partition)) {
      backOff();
      refused.add(partition);
      onRefusal.accept(toException(partition, errorCode, message));
    }
  }

  private static KafkaException toException(
      TopicIdPartition partition, short errorCode, String message) {
    return message.isEmpty() || errorCode == ErrorCodes.TOPIC_AUTHORIZATION_FAILED
        ? ErrorCodes.forPartition(errorCode, partition.topicPartition())
        : ErrorCodes.toException(errorCode, partition.topicPartition() + ": " + message);
  }

  private void backOff() {
    if (!isBackingOff()) {
      retryAtNs = System.nanoTime() + backoffNs;
    }
  }

  private boolean isBackingOff() {
    return !refused.isEmpty() || !toRetry.isEmpty();
  }

  boolean isConfirmed() {
    return unconfirmed.isEmpty() && toRetry.isEmpty();
  }

  /** Whether closing the link would take no lock from the application. */
  boolean holdsNothing() {
    return lotsHeld == 0 && isConfirmed() && delivery() == null;
  }

  /** The partitions that an answer waits for. */
  List<TopicIdPartition> awaited() {
    return unconfirmed.keySet().stream().map(Acknowledgement::partition).toList();
  }

  boolean isOverdue(long nowNs) {
    return untilOverdueNs(nowNs) <= 0;
  }

  private long untilOverdueNs(long nowNs) {
    // On tcp a confirmation may come only with the end of an ask.
    if (link.isAsking()) {
      return askEndsNs - nowNs + OVERDUE_NS;
    }
    return unconfirmed.isEmpty() ? Long.MAX_VALUE : confirmedNs - nowNs + OVERDUE_NS;
  }

  /** How long it needs no poll, unless its link says so. */
  long sleepNs(long nowNs) {
    long overdueNs = untilOverdueNs(nowNs);
    long sleepNs = overdueNs > 0 ? overdueNs : OVERDUE_NS;
    return isBackingOff() ? Math.min(sleepNs, retryAtNs - nowNs) : sleepNs;
  }

  boolean hasEnded() {
    return ending != null;
  }

  /** Fails every answer that is under way, or still to come. */
  void end(KafkaException cause) {
    ending = cause;
    if (counts != null && timingAsk) {
      timingAsk = false;
      counts.dropExchange();
    }
    toRetry.addAll(unconfirmed.values());
    unconfirmed.clear();
    toRetry.forEach(answer -> answer.complete(cause));
    toRetry.clear();
  }
}
