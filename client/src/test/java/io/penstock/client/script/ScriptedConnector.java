package io.penstock.client.script;

import io.penstock.link.Connector;
import io.penstock.link.ReadLink;
import io.penstock.link.ShareLink;
import io.penstock.link.Transport;
import io.penstock.link.WriteLink;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;

/** Opens scripted links at once, unless it has been told to refuse. */
public final class ScriptedConnector implements Connector {
  public final List<ScriptedLink> opened = new CopyOnWriteArrayList<>();
  public final List<ScriptedShareLink> shareLinks = new CopyOnWriteArrayList<>();
  public volatile KafkaException refusal;

  /** The same for single brokers, by id. */
  public final Map<Integer, KafkaException> refusals = new ConcurrentHashMap<>();

  /** Makes each new link store and acknowledge whatever it is offered. */
  public volatile boolean storing;

  private final Transport transport;

  public ScriptedConnector(Transport transport) {
    this.transport = transport;
  }

  @Override
  public Transport transport() {
    return transport;
  }

  @Override
  public CompletableFuture<ReadLink> openReadLink(Node broker) {
    return open(broker).thenApply(link -> link);
  }

  @Override
  public CompletableFuture<WriteLink> openWriteLink(Node broker) {
    return open(broker).thenApply(link -> link);
  }

  @Override
  public CompletableFuture<ShareLink> openShareLink(Node broker, ShareLink.Worker worker) {
    KafkaException cause = refusal;
    if (cause != null) {
      return CompletableFuture.failedFuture(cause);
    }
    var link = new ScriptedShareLink(transport, broker.id());
    shareLinks.add(link);
    return CompletableFuture.completedFuture(link);
  }

  private CompletableFuture<ScriptedLink> open(Node broker) {
    KafkaException cause = refusals.getOrDefault(broker.id(), refusal);
    if (cause != null) {
      return CompletableFuture.failedFuture(cause);
    }
    ScriptedLink link = new ScriptedLink(transport, broker.id(), storing);
    opened.add(link);
    return CompletableFuture.completedFuture(link);
  }
}
