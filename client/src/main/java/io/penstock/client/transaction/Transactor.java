package io.penstock.client.transaction;

import static java.util.Objects.requireNonNull;

import io.penstock.client.transaction.CoordinatorLine.Address;
import io.penstock.link.Destination;
import io.penstock.link.wire.Call;
import io.penstock.link.wire.SessionApis;
import io.penstock.link.wire.SessionApis.ProducerId;
import io.penstock.link.wire.TransactionCalls;
import io.penstock.protocol.record.Batch;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TransactionAbortedException;
import org.jspecify.annotations.Nullable;

/**
 * One producer's transactions, with the states of Kafka's.
 *
 * <pre>
 * UNINITIALIZED ─> INITIALIZING ─> READY ─> OPEN ─> COMMITTING or ABORTING ─> READY
 *                                            └─> ABORTABLE ─> ABORTING        any ─> FATAL
 * </pre>
 *
 * <p>A call only changes the state, and {@link #advance} sends the request that the state calls
 * for. One thread at a time may use it, but any may ask {@link #isOpen}.
 */
public final class Transactor {
  private enum State {
    UNINITIALIZED,
    INITIALIZING,
    READY,
    OPEN,
    COMMITTING,
    ABORTING,
    ABORTABLE,
    FATAL
  }

  private record Offsets(String group, Call<String> commit, Operation operation) {}

  private final String id;
  private final int timeoutMs;
  private final CoordinatorLine line;
  private final Outbox outbox;
  private final Address coordinator;
  private @Nullable Address groupCoordinator;

  private volatile State state = State.UNINITIALIZED;
  private TransactionCalls calls;
  private Destination.Transactional label;
  private @Nullable TransactionFault fault;

  /** The init, commit or abort whose outcome the application has yet to see. */
  private @Nullable Operation pending;

  /** Each partition's next sequence in this epoch. */
  private final Map<TopicPartition, Integer> sequences = new HashMap<>();

  private final Deque<Offsets> offsets = new ArrayDeque<>();

  /** Whether the coordinator has a transaction to end. */
  private boolean started;

  /** Why the batches that have not left are to fail, until they have. */
  private @Nullable KafkaException discard;

  // Before KIP-890 the producer adds its partitions, and asks for a new epoch after a failure.
  private final Set<TopicPartition> added = new HashSet<>();
  private final Set<TopicPartition> wanted = new HashSet<>();
  private boolean epochSpoiled;

  public Transactor(String id, int timeoutMs, CoordinatorLine line, Outbox outbox) {
    this.id = id;
    this.timeoutMs = timeoutMs;
    this.line = line;
    this.outbox = outbox;
    coordinator = new Address(id, SessionApis.findTransactionCoordinator(id));
    calls = new TransactionCalls(id);
    label = new Destination.Transactional(id, false);
  }

  /** Throws unless a writer has a transactional id, and so one of these. */
  public static Transactor require(@Nullable Transactor transactor) {
    if (transactor == null) {
      throw new IllegalStateException(
          "Cannot use transactional methods without enabling transactions by setting the"
              + " transactional.id configuration property");
    }
    return transactor;
  }

  public Operation init() {
    return transition("initTransactions", State.INITIALIZING, State.UNINITIALIZED);
  }

  public void begin() {
    check("beginTransaction", State.READY);
    state = State.OPEN;
  }

  /** The caller flushes the batches. */
  public Operation commit() {
    return transition("commitTransaction", State.COMMITTING, State.OPEN);
  }

  public Operation abort() {
    if (state == State.ABORTABLE && !isPending()) {
      fault = null;
      state = State.OPEN;
    }
    return transition("abortTransaction", State.ABORTING, State.OPEN);
  }

  public Operation sendOffsets(
      Map<TopicPartition, OffsetAndMetadata> positions, ConsumerGroupMetadata member) {
    var operation = new Operation("sendOffsetsToTransaction");
    check(operation.method(), State.OPEN);
    offsets.add(new Offsets(member.groupId(), calls.commitOffsets(member, positions), operation));
    return operation;
  }

  /** Refuses what cannot be any group member's, as Kafka's producer does. */
  public static void checkMember(@Nullable ConsumerGroupMetadata member) {
    if (member == null) {
      throw new IllegalArgumentException("Consumer group metadata could not be null");
    } else if (member.generationId() > 0 && member.memberId().isEmpty()) {
      throw new IllegalArgumentException(member + " has a generation, but no member id");
    }
  }

  /** Whether records may be added. */
  public boolean isOpen() {
    return state == State.OPEN;
  }

  /** Throws unless records may be added. */
  public void checkOpen() {
    check("send", State.OPEN);
  }

  /** A call that timed out goes on, and repeating it waits for the same operation. */
  private Operation transition(String method, State to, State from) {
    if (pending != null && isPending() && pending.method().equals(method)) {
      return pending;
    }
    check(method, from);
    state = to;
    if (to == State.ABORTING && discard == null) {
      discard = new TransactionAbortedException();
    }
    pending = new Operation(method);
    return pending;
  }

  private boolean isPending() {
    return pending != null && !pending.isCollected();
  }

  private void check(String method, State required) {
    if (pending != null && isPending()) {
      throw new IllegalStateException(
          "Cannot call %s: the previous call to %s timed out and must be retried"
              .formatted(method, pending.method()));
    } else if (fault != null) {
      throw fault.reminder();
    } else if (state != required) {
      String reason =
          switch (state) {
            case UNINITIALIZED -> "call initTransactions first";
            case OPEN -> "a transaction is open";
            default ->
                required == State.OPEN
                    ? "no transaction is open; call beginTransaction first"
                    : "it has been called already";
          };
      throw new IllegalStateException(
          "Cannot call %s with transactional.id %s: %s".formatted(method, id, reason));
    }
  }

  /** The exception for an operation that was not done in time. */
  public TimeoutException timedOut(Operation operation, long maxBlockMs) {
    String cause = outbox.isIdle() ? line.diagnosis() : " Records are still unacknowledged.";
    return new TimeoutException(
        "%s did not complete within max.block.ms (%d), and may be called again.%s"
            .formatted(operation.method(), maxBlockMs, cause));
  }

  /** Whether a partition's batches may leave. */
  public boolean admits(TopicPartition partition) {
    return discard == null && (calls.epochEach() || added.contains(partition));
  }

  /** Has the coordinator add a partition, after which the outbox is reviewed. */
  public void add(TopicPartition partition) {
    if (!calls.epochEach() && !added.contains(partition) && wanted.add(partition)) {
      outbox.reviewSoon();
    }
  }

  public ProducerId producer() {
    return calls.producer();
  }

  public Destination.Transactional label() {
    return label;
  }

  /** The first sequence of a batch that is about to leave. */
  public int takeSequence(TopicPartition partition, int recordCount) {
    started = true;
    int first = sequences.getOrDefault(partition, 0);
    sequences.put(partition, Batch.addToSequence(first, recordCount));
    return first;
  }

  /** A record was refused before it reached a batch, so the transaction must not commit. */
  public void onSendFailed(KafkaException cause) {
    if (state == State.OPEN) {
      suffer(TransactionFault.ofRecord(cause));
    }
  }

  /**
   * A batch failed for good.
   *
   * @param numbered whether it took sequences, which the partition may then be missing
   */
  public void onBatchFailed(KafkaException cause, boolean numbered) {
    epochSpoiled |= numbered;
    suffer(TransactionFault.ofRecord(cause));
  }

  /** The first fault stands, since later ones mostly follow from it, unless one is fatal. */
  private void suffer(TransactionFault next) {
    boolean abortable = state == State.OPEN || state == State.COMMITTING;
    if (state == State.FATAL || !(next.fatal() || abortable)) {
      return;
    }
    state = next.fatal() ? State.FATAL : State.ABORTABLE;
    fault = next;
    discard = next.cause();
    outbox.reviewSoon();
    if (pending != null) {
      pending.complete(next.cause());
    }
  }

  /** Takes the coordinators' answers and sends what is due, without waiting. */
  public void advance(long nowNs) {
    // Each round ends a request, of which there are only so many.
    do {
      if (discard != null) {
        giveUp(discard);
      }
    } while ((line.isBusy() || startRequest()) && line.advance(nowNs));
  }

  /** Drops what a transaction that cannot commit still had to send. */
  private void giveUp(KafkaException cause) {
    if (state == State.FATAL) {
      outbox.failAll(cause);
    } else if (!outbox.isIdle()) {
      outbox.failUnsent(cause);
    }
    if (state == State.FATAL || !line.awaitsAnswer()) {
      // Whatever the request did, or does when it is delayed, belongs to an epoch that is to end.
      epochSpoiled |= line.isBusy();
      line.abandon();
      wanted.clear();
      for (Offsets dropped; (dropped = offsets.poll()) != null; ) {
        dropped.operation().complete(cause);
      }
      discard = null;
      outbox.reviewSoon();
    }
  }

  /** Returns whether the state called for one. */
  private boolean startRequest() {
    if (state == State.INITIALIZING) {
      line.start(coordinator, calls.init(timeoutMs), this::onFenced, this::onInitRefused);
    } else if (!wanted.isEmpty()) {
      line.start(
          coordinator,
          calls.addPartitions(List.copyOf(wanted)),
          partitions -> {
            started = true;
            added.addAll(partitions);
            partitions.forEach(wanted::remove);
            outbox.reviewSoon();
          },
          cause -> onRefused(TransactionFault.ofAddition(cause)));
    } else if (!offsets.isEmpty()) {
      addOffsets(offsets.element());
    } else if (isDueToEnd()) {
      if (started) {
        line.start(coordinator, this::sendEnd, this::onEnded, this::onEndRefused);
      } else {
        onEnded(calls.producer());
      }
    }
    return line.isBusy();
  }

  private CompletableFuture<ProducerId> sendEnd(Node node) {
    boolean commit = state == State.COMMITTING;
    CompletableFuture<ProducerId> answer = outbox.endByRing(node.id(), calls, commit);
    return answer != null ? answer : line.call(node, calls.end(commit));
  }

  private boolean isDueToEnd() {
    return (state == State.COMMITTING || state == State.ABORTING) && outbox.isIdle();
  }

  /** Earlier producers are fenced. The cluster's features say which flow this one follows. */
  private void onFenced(ProducerId producer) {
    Consumer<Integer> onLevel =
        level -> {
          calls = new TransactionCalls(id, producer, level >= 2);
          label = new Destination.Transactional(id, calls.epochEach());
          becomeReady();
        };
    line.start(
        coordinator, SessionApis.featureLevel("transaction.version"), onLevel, this::onInitRefused);
  }

  private void onInitRefused(KafkaException cause) {
    TransactionFault refusal = TransactionFault.ofRequest(cause);
    if (refusal.fatal() && !refusal.isOfAccess()) {
      suffer(refusal);
    } else {
      state = State.UNINITIALIZED;
      requireNonNull(pending).complete(refusal.cause());
    }
  }

  private void addOffsets(Offsets next) {
    if (calls.epochEach()) {
      commitOffsets(next);
    } else {
      line.start(
          coordinator,
          calls.addOffsets(next.group()),
          added -> commitOffsets(next),
          this::onOffsetsRefused);
    }
  }

  private void commitOffsets(Offsets next) {
    started = true;
    if (groupCoordinator == null || !groupCoordinator.key.equals(next.group())) {
      groupCoordinator = new Address(next.group(), SessionApis.findCoordinator(next.group()));
    }
    line.start(
        groupCoordinator,
        next.commit(),
        committed -> offsets.remove().operation().complete(null),
        this::onOffsetsRefused);
  }

  private void onOffsetsRefused(KafkaException cause) {
    TransactionFault refusal = TransactionFault.ofRequest(cause);
    onRefused(refusal);
    offsets.remove().operation().complete(refusal.cause());
  }

  private void onRefused(TransactionFault refusal) {
    epochSpoiled = true;
    suffer(refusal);
  }

  private void onEndRefused(KafkaException cause) {
    TransactionFault refusal = TransactionFault.ofRequest(cause);
    if (state == State.ABORTING && !refusal.fatal()) {
      refusal =
          new TransactionFault(new KafkaException("Failed to abort transaction", cause), true);
    }
    onRefused(refusal);
  }

  private void onEnded(ProducerId next) {
    if (epochSpoiled && !calls.epochEach()) {
      epochSpoiled = false;
      line.start(coordinator, calls.init(timeoutMs), this::onEnded, this::onEndRefused);
      return;
    } else if (!next.equals(calls.producer())) {
      calls = calls.as(next);
      sequences.clear();
    }
    becomeReady();
  }

  private void becomeReady() {
    started = false;
    epochSpoiled = false;
    added.clear();
    state = State.READY;
    requireNonNull(pending).complete(null);
  }

  /** How long until {@link #advance} is due, if nothing arrives. */
  public long sleepNs(long nowNs) {
    // The last batch may have been settled since, by a review or by the end of its compression.
    return isDueToEnd() && !line.isBusy() ? 0 : line.sleepNs(nowNs);
  }

  /**
   * For a producer that is closing: aborts a transaction that is still open, so that readers need
   * not wait for its time-out. Returns false until it has ended.
   */
  public boolean windDown(long nowNs) {
    if (state == State.OPEN || state == State.ABORTABLE) {
      pending = null;
      var unused = abort();
      advance(nowNs);
    }
    return state != State.COMMITTING && state != State.ABORTING;
  }

  /** Fails whatever is still under way. */
  public void close() {
    suffer(new TransactionFault(new KafkaException("The producer closed forcefully"), true));
    if (discard != null) {
      giveUp(discard);
    }
  }
}
