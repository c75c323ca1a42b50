package io.penstock.link.tcp;

import io.penstock.link.Acknowledgement;
import io.penstock.link.Acknowledgement.Run;
import io.penstock.link.Delivery;
import io.penstock.link.ShareLink;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.wire.Call;
import io.penstock.link.wire.ErrorCodes;
import io.penstock.link.wire.FetchApi;
import io.penstock.link.wire.ShareApis;
import io.penstock.link.wire.ShareApis.Limits;
import io.penstock.link.wire.ShareApis.Reply;
import io.penstock.link.wire.ShareApis.Result;
import io.penstock.link.wire.ShareApis.Verdict;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicIdPartition;
import org.jspecify.annotations.Nullable;

/**
 * A share session, whose epochs allow one request at a time. What is flushed meanwhile is sent by
 * the network thread once the reply has come, so the two threads share this object's lock.
 */
final class TcpShareLink extends TcpLink implements ShareLink {
  private static final Verdict UNANSWERED =
      new Verdict(ErrorCodes.INVALID_RECORD_STATE, "the broker's reply left the partition out");

  /** A request, with what it acknowledges and the partitions that it fetches from, if it does. */
  private record Exchange(
      List<Acknowledgement> acknowledgements,
      @Nullable Map<FetchApi.Key, TopicIdPartition> fetched,
      CompletableFuture<Reply> reply) {}

  private final ClientSettings settings;
  private final Worker worker;
  private final Queue<Acknowledgement> unflushed = new ArrayDeque<>();
  private final Queue<Acknowledgement> unsent = new ArrayDeque<>();
  private final Queue<Exchange> exchanges = new ArrayDeque<>();
  private final Queue<TcpDelivery> deliveries = new ArrayDeque<>();

  // Exchanges keep these two, so they are replaced and never changed.
  private Map<FetchApi.Key, TopicIdPartition> assigned = Map.of();
  private Map<FetchApi.Key, TopicIdPartition> inSession = Map.of();

  private @Nullable Limits unflushedAsk;
  private @Nullable Limits unsentAsk;
  private boolean asking;
  private boolean awaitingReply;
  private int epoch = ShareApis.OPENING_EPOCH;
  private int lockTimeoutMs;

  TcpShareLink(BrokerConnection connection, ClientSettings settings, Worker worker) {
    super(connection);
    this.settings = settings;
    this.worker = worker;
  }

  @Override
  public synchronized void assign(List<TopicIdPartition> partitions) {
    assigned = new LinkedHashMap<>();
    partitions.forEach(partition -> assigned.put(key(partition), partition));
  }

  @Override
  public void ask(int maxRecords, int maxWaitMs) {
    asking = true;
    unflushedAsk =
        new Limits(maxWaitMs, settings.fetchMinBytes(), settings.fetchMaxBytes(), maxRecords);
  }

  @Override
  public boolean isAsking() {
    return asking;
  }

  @Override
  public @Nullable Delivery delivery() {
    while (!deliveries.isEmpty() && deliveries.element().isClosed()) {
      deliveries.remove();
    }
    return deliveries.peek();
  }

  @Override
  public void acknowledge(Acknowledgement acknowledgement) {
    unflushed.add(acknowledgement);
  }

  @Override
  public synchronized void flush() {
    unsent.addAll(unflushed);
    unflushed.clear();
    if (unflushedAsk != null) {
      unsentAsk = unflushedAsk;
      unflushedAsk = null;
    }
    sendNext();
  }

  private void sendNext() {
    if (awaitingReply || (unsent.isEmpty() && unsentAsk == null)) {
      return;
    }
    Map<FetchApi.Key, List<Run>> runs = new LinkedHashMap<>();
    List<Acknowledgement> carried = new ArrayList<>();
    while (!unsent.isEmpty() && merge(unsent.element(), runs)) {
      carried.add(unsent.remove());
    }
    boolean renews = carried.stream().anyMatch(Acknowledgement::renews);
    Limits limits = unsentAsk;
    // A ShareFetch that renews may not fetch.
    if (limits == null || renews || !unsent.isEmpty()) {
      send(ShareApis.acknowledge(worker, nextEpoch(), renews, runs), 0, carried, null);
    } else {
      unsentAsk = null;
      send(fetch(limits, runs), limits.maxWaitMs(), carried, assigned);
    }
  }

  /** False if the partition's offsets would no longer ascend, which a broker refuses. */
  private static boolean merge(Acknowledgement next, Map<FetchApi.Key, List<Run>> runs) {
    List<Run> earlier = runs.computeIfAbsent(key(next.partition()), key -> new ArrayList<>());
    return (earlier.isEmpty()
            || earlier.get(earlier.size() - 1).lastOffset() < next.runs().get(0).firstOffset())
        && earlier.addAll(next.runs());
  }

  @SuppressWarnings("ReferenceEquality") // The same map needs no comparing.
  private Call<Reply> fetch(Limits limits, Map<FetchApi.Key, List<Run>> named) {
    List<FetchApi.Key> forgotten = new ArrayList<>();
    named.keySet().stream().filter(key -> !assigned.containsKey(key)).forEach(forgotten::add);
    if (inSession != assigned) {
      inSession.keySet().stream()
          .filter(key -> !assigned.containsKey(key) && !named.containsKey(key))
          .forEach(forgotten::add);
      assigned.keySet().stream()
          .filter(key -> !inSession.containsKey(key))
          .forEach(key -> named.putIfAbsent(key, List.of()));
      inSession = assigned;
    }
    return ShareApis.fetch(worker, nextEpoch(), limits, named, forgotten);
  }

  private int nextEpoch() {
    int current = epoch;
    epoch = current == Integer.MAX_VALUE ? 1 : current + 1;
    return current;
  }

  private void send(
      Call<Reply> call,
      int waitMs,
      List<Acknowledgement> carried,
      @Nullable Map<FetchApi.Key, TopicIdPartition> fetched) {
    long timeoutMs = (long) waitMs + settings.requestTimeoutMs();
    CompletableFuture<Reply> reply =
        connection
            .send(call.apiKey(), call.version(), call.body(), timeoutMs)
            .thenApply(call::parse);
    awaitingReply = true;
    exchanges.add(new Exchange(carried, fetched, reply));
    wakeAfter(reply.thenRun(this::onReply));
  }

  private synchronized void onReply() {
    awaitingReply = false;
    sendNext();
  }

  @Override
  public synchronized void poll(Listener listener) {
    while (hasWork()) {
      Exchange exchange = exchanges.remove();
      Reply reply = resultOf(exchange.reply());
      lockTimeoutMs = reply.lockTimeoutMs() > 0 ? reply.lockTimeoutMs() : lockTimeoutMs;
      for (Acknowledgement acknowledgement : exchange.acknowledgements()) {
        Result result = reply.results().get(key(acknowledgement.partition()));
        Verdict verdict = result == null ? UNANSWERED : result.acknowledged();
        listener.onConfirmed(acknowledgement, verdict.errorCode(), verdict.message());
      }
      Map<FetchApi.Key, TopicIdPartition> fetched = exchange.fetched();
      if (fetched != null) {
        asking = false;
        reply.results().forEach((key, result) -> take(fetched.get(key), result, listener));
      }
    }
    checkOpen();
  }

  private void take(@Nullable TopicIdPartition partition, Result result, Listener listener) {
    if (partition == null) {
      return; // It was only acknowledged.
    }
    Verdict verdict = result.fetched();
    if (verdict.errorCode() != ErrorCodes.NONE) {
      assigned = new HashMap<>(assigned);
      assigned.remove(key(partition));
      listener.onRefused(partition, verdict.errorCode(), verdict.message());
    } else if (!result.acquired().isEmpty()) {
      deliveries.add(new TcpDelivery(partition, result.acquired(), result.records()));
    }
  }

  @Override
  synchronized boolean hasWork() {
    return !exchanges.isEmpty() && exchanges.element().reply().isDone();
  }

  @Override
  public int lockTimeoutMs() {
    return lockTimeoutMs;
  }

  @Override
  public synchronized boolean finish() {
    // Kafka may still deal to a fetch whose connection has closed, so there it is waited out.
    if (epoch == ShareApis.OPENING_EPOCH || (asking && isPenstock())) {
      return true;
    } else if (epoch != ShareApis.FINAL_EPOCH && exchanges.isEmpty()) {
      epoch = ShareApis.FINAL_EPOCH;
      send(ShareApis.acknowledge(worker, epoch, false, Map.of()), 0, List.of(), null);
    }
    return exchanges.isEmpty();
  }

  private static FetchApi.Key key(TopicIdPartition partition) {
    return new FetchApi.Key(partition.topicId(), partition.partition());
  }
}
