package io.penstock.client.transaction;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.cluster.Metadata;
import io.penstock.link.network.Brokers;
import io.penstock.link.network.Futures;
import io.penstock.link.wire.Call;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.ConcurrentTransactionsException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * Carries one request at a time to a coordinator, and repeats it until it is answered or refused
 * for good. While an answer is overdue it keeps asking who the coordinator is, so it leaves a
 * frozen one as soon as the cluster has replaced it.
 */
public final class CoordinatorLine {
  private static final long OVERDUE_NS = MILLISECONDS.toNanos(300);
  private static final long FIRST_BACKOFF_NS = MILLISECONDS.toNanos(1);

  /** The coordinator of one transactional id or group. */
  static final class Address {
    final String key;
    private final Call<Node> lookup;
    private @Nullable Node node;

    Address(String key, Call<Node> lookup) {
      this.key = key;
      this.lookup = lookup;
    }
  }

  private static final class Request<R> {
    final Address to;
    final Consumer<KafkaException> onRefusal;
    private final Function<Node, CompletableFuture<R>> sender;
    private final Consumer<R> onReply;
    private @Nullable CompletableFuture<R> reply;

    Request(
        Address to,
        Function<Node, CompletableFuture<R>> sender,
        Consumer<R> onReply,
        Consumer<KafkaException> onRefusal) {
      this.to = to;
      this.sender = sender;
      this.onReply = onReply;
      this.onRefusal = onRefusal;
    }

    CompletableFuture<R> send(Node node) {
      reply = sender.apply(node);
      return reply;
    }

    void deliver() {
      onReply.accept(Futures.resultNow(requireNonNull(reply)));
    }
  }

  private final Metadata metadata;
  private final Brokers brokers;
  private final long maxBackoffNs;
  private final Runnable wakeup;

  private @Nullable Request<?> request;
  private @Nullable CompletableFuture<?> attempt;
  private @Nullable CompletableFuture<Node> lookup;
  private @Nullable Node lookedUpAt;
  private @Nullable KafkaException lastFailure;
  private long backoffNs;

  /** When a back-off ends, or what was last sent becomes overdue. */
  private long dueNs;

  /** {@code wakeup} runs, on any thread, when an answer has arrived. */
  public CoordinatorLine(Metadata metadata, Brokers brokers, long maxBackoffNs, Runnable wakeup) {
    this.metadata = metadata;
    this.brokers = brokers;
    this.maxBackoffNs = Math.max(maxBackoffNs, FIRST_BACKOFF_NS);
    this.wakeup = wakeup;
  }

  /** Takes a request while it has none. One of the two handlers runs in {@link #advance}. */
  <R> void start(
      Address to, Call<R> call, Consumer<R> onReply, Consumer<KafkaException> onRefusal) {
    start(to, node -> call(node, call), onReply, onRefusal);
  }

  /** The same for a request that has its own way of making each attempt. */
  <R> void start(
      Address to,
      Function<Node, CompletableFuture<R>> sender,
      Consumer<R> onReply,
      Consumer<KafkaException> onRefusal) {
    request = new Request<>(to, sender, onReply, onRefusal);
    lastFailure = null;
    backoffNs = 0;
  }

  boolean isBusy() {
    return request != null;
  }

  /** Whether a coordinator has the request and may still answer. */
  boolean awaitsAnswer() {
    return attempt != null;
  }

  /** Forgets the request, and runs neither handler. */
  void abandon() {
    request = null;
    attempt = null;
    lookup = null;
  }

  /** Takes what has arrived, and sends what is due. Returns whether the request has ended. */
  boolean advance(long nowNs) {
    Request<?> current = requireNonNull(request);
    Address to = current.to;
    if (attempt != null && attempt.isDone()) {
      CompletableFuture<?> answered = attempt;
      attempt = null;
      lookup = null;
      if (answered.isCompletedExceptionally()) {
        return onFailure(current, answered, nowNs);
      }
      abandon();
      current.deliver();
      return true;
    } else if (lookup != null && lookup.isDone()) {
      CompletableFuture<Node> answered = lookup;
      lookup = null;
      if (answered.isCompletedExceptionally()) {
        return attempt == null && onFailure(current, answered, nowNs);
      } else if (attempt == null || !Futures.resultNow(answered).equals(to.node)) {
        to.node = Futures.resultNow(answered);
        send(current, to.node, nowNs);
      }
    } else if (isPending() ? nowNs - dueNs >= 0 : backoffNs == 0 || nowNs - dueNs >= 0) {
      if (to.node != null && !isPending()) {
        send(current, to.node, nowNs);
      } else {
        lookUp(to, nowNs);
      }
    }
    return false;
  }

  private boolean isPending() {
    return attempt != null || lookup != null;
  }

  private void send(Request<?> current, Node node, long nowNs) {
    attempt = current.send(node);
    dueNs = nowNs + OVERDUE_NS;
  }

  private void lookUp(Address to, long nowNs) {
    if (isPending()) {
      metadata.refresh(); // It moves on to another broker if the one that it asks is silent too.
    }
    Node broker = metadata.responsiveBroker();
    if (lookup == null || !broker.equals(lookedUpAt)) {
      lookedUpAt = broker;
      lookup = call(broker, to.lookup);
    }
    dueNs = nowNs + OVERDUE_NS;
  }

  /** One attempt over the network, whose answer runs the wake-up. */
  <R> CompletableFuture<R> call(Node broker, Call<R> call) {
    CompletableFuture<R> future = brokers.call(broker, call);
    var unused = future.whenComplete((result, failure) -> wakeup.run());
    return future;
  }

  private boolean onFailure(Request<?> current, CompletableFuture<?> failed, long nowNs) {
    KafkaException failure = Futures.failureNow(failed);
    if (!(failure instanceof RetriableException)) {
      abandon();
      current.onRefusal.accept(failure);
      return true;
    } else if (!(failure instanceof ConcurrentTransactionsException)) {
      current.to.node = null;
      metadata.refresh();
    }
    lastFailure = failure;
    backoffNs = Math.min(Math.max(2 * backoffNs, FIRST_BACKOFF_NS), maxBackoffNs);
    dueNs = nowNs + backoffNs;
    return false;
  }

  /** How long until {@link #advance} is due, if nothing arrives. */
  long sleepNs(long nowNs) {
    if (request == null) {
      return Long.MAX_VALUE;
    }
    return attempt != null && attempt.isDone() ? 0 : Math.max(0, dueNs - nowNs);
  }

  /** A sentence, with a space before it, on why the request is still under way; or empty. */
  String diagnosis() {
    return request == null || lastFailure == null
        ? metadata.diagnosis()
        : " " + lastFailure.getMessage() + ".";
  }
}
