package io.penstock.broker.coordinator;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Brokers;
import io.penstock.link.network.ConnectionPool;
import io.penstock.link.network.Network;
import io.penstock.link.wire.Call;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.MessageUtil;
import org.jspecify.annotations.Nullable;

/** Requests to other brokers. A broker that makes none opens no connection and no thread. */
public final class OtherBrokers implements AutoCloseable {
  /** Longer than a peer waits for replicas, so that only a silent one is given up on. */
  private static final int REQUEST_TIMEOUT_MS = 7000;

  /** A connection serves one request at a time, and one that waits should not hold up the rest. */
  private static final int CONNECTIONS = 4;

  private static final int MAX_ITEMS_PER_REQUEST = 2000;

  /** A request for several items, and how to find each one's answer in the reply. */
  @FunctionalInterface
  public interface Api<T, A> {
    Call<Function<T, A>> call(List<T> items);
  }

  private final MetadataView metadata;
  private final String listenerName;
  private final Map<String, ?> security;
  private @Nullable CompletableFuture<Network> network;
  private boolean closed;

  /** Reaches each on its listener of that name, with Kafka's client settings for TLS and SASL. */
  public OtherBrokers(MetadataView metadata, String listenerName, Map<String, ?> security) {
    this.metadata = metadata;
    this.listenerName = listenerName;
    this.security = security;
  }

  /** A request of one of Kafka's generated classes, whose reply is read into {@code response}. */
  public static <R> Call<R> call(
      ApiMessage request, ApiMessage response, Function<ApiMessage, R> result) {
    short version = request.highestSupportedVersion();
    ByteBuffer body = MessageUtil.toByteBufferAccessor(request, version).buffer();
    return new Call<>(
        request.apiKey(),
        version,
        body,
        in -> {
          response.read(new ByteBufferAccessor(in.rest()), version);
          return result.apply(response);
        });
  }

  @Override
  public void close() {
    CompletableFuture<Network> opened;
    synchronized (this) {
      closed = true;
      opened = network;
    }
    if (opened != null) {
      opened.thenAccept(Network::close).exceptionally(_ -> null).join();
    }
  }

  /** Opened on another thread, since it reads key stores and the caller may be a data agent. */
  private synchronized CompletableFuture<Network> network(Node anyPeer) {
    if (closed) {
      return CompletableFuture.failedFuture(Errors.NETWORK_EXCEPTION.exception());
    } else if (network == null || network.isCompletedExceptionally()) {
      Map<String, Object> values = new HashMap<>(security);
      values.put("bootstrap.servers", anyPeer.host() + ":" + anyPeer.port());
      values.put("client.id", "broker-" + metadata.brokerId() + "-coordinators");
      values.put("request.timeout.ms", REQUEST_TIMEOUT_MS);
      values.put("socket.connection.setup.timeout.ms", REQUEST_TIMEOUT_MS);
      network = CompletableFuture.supplyAsync(() -> new Network(new ClientSettings(values)));
    }
    return network;
  }

  /** Why there is no answer, for an API whose answers are errors. */
  public static Errors errorOf(Throwable failure) {
    Errors error = Errors.forException(failure);
    return error == Errors.UNKNOWN_SERVER_ERROR ? Errors.NETWORK_EXCEPTION : error;
  }

  /**
   * One API's way to the other brokers. Nothing lingers: items share a request only if they were
   * queued together. Each API has its own connections, since a request of one may wait for another.
   */
  public final class Outbox<T, A> {
    private record Item<T, A>(T value, CompletableFuture<A> answer) {}

    private final Api<T, A> api;
    private final Map<Integer, Peer> peers = new HashMap<>();

    public Outbox(Api<T, A> api) {
      this.api = api;
      metadata.addListener((_, image) -> giveUpOnTheFenced(image));
    }

    /** Yields the item's answer, or fails if none comes. Callers bound what they have queued. */
    public CompletableFuture<A> ask(int brokerId, T value) {
      BrokerInfo broker = metadata.image().broker(brokerId);
      HostPort address = broker == null ? null : broker.endpoints().get(listenerName);
      if (broker == null || address == null || broker.fenced()) {
        return CompletableFuture.failedFuture(Errors.NETWORK_EXCEPTION.exception());
      }
      var node = new Node(brokerId, address.host(), address.port());
      return network(node).thenCompose(opened -> enqueue(opened, node, value));
    }

    /** A frozen broker's partitions have new leaders long before a request to it times out. */
    private void giveUpOnTheFenced(ClusterImage image) {
      List<Item<T, A>> abandoned = new ArrayList<>();
      synchronized (this) {
        for (Peer peer : peers.values()) {
          BrokerInfo broker = image.broker(peer.node.id());
          if (broker == null || broker.fenced()) {
            abandoned.addAll(peer.queue);
            peer.queue.clear();
            peer.sent.values().forEach(abandoned::addAll);
          }
        }
      }
      abandoned.forEach(
          item -> item.answer().completeExceptionally(Errors.NETWORK_EXCEPTION.exception()));
    }

    private synchronized CompletableFuture<A> enqueue(Network opened, Node node, T value) {
      var item = new Item<T, A>(value, new CompletableFuture<>());
      Peer peer = peers.get(node.id());
      if (peer == null || !peer.node.equals(node)) {
        peer = new Peer(node, opened);
        peers.put(node.id(), peer);
      }
      peer.queue.add(item);
      if (peer.queue.size() == 1) {
        peer.network.scheduler().execute(peer::flush);
      }
      return item.answer();
    }

    private final class Peer {
      final Node node;
      final Network network;
      final Queue<Item<T, A>> queue = new ArrayDeque<>();

      /** The latest request on each connection. Guarded by the outbox, as the queue is. */
      final Map<Brokers, List<Item<T, A>>> sent = new HashMap<>();

      /** A stack, so that a light load opens one connection. Event loop only. */
      private final Deque<Brokers> idle = new ArrayDeque<>();

      Peer(Node node, Network network) {
        this.node = node;
        this.network = network;
        IntStream.range(0, CONNECTIONS).forEach(_ -> idle.push(new ConnectionPool(network)));
      }

      void flush() {
        while (!idle.isEmpty()) {
          List<Item<T, A>> items = take(idle.element());
          if (items.isEmpty()) {
            return;
          }
          Brokers connection = idle.pop();
          var _ =
              CompletableFuture.completedFuture(items.stream().map(Item::value).toList())
                  .thenCompose(values -> connection.call(node, api.call(values)))
                  .whenCompleteAsync(
                      (answers, failure) -> {
                        idle.push(connection);
                        for (Item<T, A> item : items) {
                          if (failure == null) {
                            item.answer().complete(answers.apply(item.value()));
                          } else {
                            item.answer().completeExceptionally(failure);
                          }
                        }
                        flush();
                      },
                      network.scheduler());
        }
      }

      private List<Item<T, A>> take(Brokers connection) {
        List<Item<T, A>> items = new ArrayList<>();
        synchronized (Outbox.this) {
          while (items.size() < MAX_ITEMS_PER_REQUEST && !queue.isEmpty()) {
            items.add(queue.remove());
          }
          sent.put(connection, items);
        }
        return items;
      }
    }
  }
}
