package io.penstock.systemtest.onesided;

import io.penstock.link.Feed;
import io.penstock.link.FeedRequest;
import io.penstock.link.ReadLink;
import io.penstock.link.Transport;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.network.Dialer;
import io.penstock.link.onesided.OneSidedConnector;
import io.penstock.protocol.control.ControlCodec;
import io.penstock.systemtest.harness.Machine;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/** An rdma link that is polled by hand, so that what it costs does not depend on timing. */
public final class SteppedLink implements AutoCloseable {
  private final Queue<CompletableFuture<?>> deliveries = new ConcurrentLinkedQueue<>();
  private final Map<String, Integer> requests = new ConcurrentHashMap<>();
  private final ReadLink link;

  public SteppedLink(Dialer dialer, Node broker) {
    Dialer watched =
        proxy(
            Dialer.class,
            (ignored, method, arguments) ->
                method.getName().equals("connect")
                    ? dialer.connect(broker).thenApply(this::watch)
                    : method.invoke(dialer, arguments));
    link = new OneSidedConnector(Transport.RDMA, watched).openReadLink(broker).join();
  }

  /** Polls once, after every request so far has been answered. */
  public void step() {
    for (CompletableFuture<?> delivery; (delivery = deliveries.poll()) != null; ) {
      delivery.join();
    }
    link.poll();
  }

  public Feed open(TopicPartition partition, Uuid topicId, long offset) {
    return link.open(new FeedRequest(partition, topicId, offset, -1, null), () -> {});
  }

  /** A feed that has given the only batch of its log. {@code follower} is null for a reader. */
  public Feed openAndDrain(TopicPartition partition, Uuid topicId, FeedRequest.Follower follower) {
    Feed feed = link.open(new FeedRequest(partition, topicId, 0, -1, follower), () -> {});
    awaitBatch(feed);
    if (feed.next()) {
      throw new AssertionError(partition + " has a second batch");
    }
    return feed;
  }

  public void awaitBatch(Feed feed) {
    long deadlineNs = System.nanoTime() + Machine.patience().toNanos();
    while (!feed.next()) {
      if (System.nanoTime() - deadlineNs > 0) {
        throw new AssertionError("No batch came");
      }
      step();
    }
  }

  /** How many control requests of this name the link has sent. */
  public int requests(String name) {
    return requests.getOrDefault(name, 0);
  }

  @Override
  public void close() {
    link.close();
  }

  private BrokerConnection watch(BrokerConnection connection) {
    return proxy(
        BrokerConnection.class,
        (ignored, method, arguments) -> {
          if (!method.getName().equals("send")) {
            return method.invoke(connection, arguments);
          }
          Object request = ControlCodec.decodeRequest(((ByteBuffer) arguments[2]).duplicate());
          requests.merge(request.getClass().getSimpleName(), 1, Integer::sum);
          var reply = new CompletableFuture<Object>();
          var sent = (CompletableFuture<?>) method.invoke(connection, arguments);
          // Done only once the link's own callbacks have run.
          deliveries.add(
              sent.handle(
                  (body, failure) ->
                      failure == null
                          ? reply.complete(body)
                          : reply.completeExceptionally(failure)));
          return reply;
        });
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
