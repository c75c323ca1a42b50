package io.penstock.link;

import io.penstock.link.config.ClientSettings;
import io.penstock.link.counts.Sampling;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.Node;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client's transports in order of preference, and a count of fallbacks. Safe for any thread. */
public final class Links {
  private static final Logger LOG = LoggerFactory.getLogger(Links.class);

  private final ClientSettings settings;
  private final List<Connector> connectors;
  private final ScheduledExecutorService scheduler;
  private final Map<Fallback, Long> fallbacks = new ConcurrentHashMap<>();
  private final Set<Link> inUse = ConcurrentHashMap.newKeySet();

  /** Takes the connectors fastest first. With only one, a route never falls back. */
  public Links(
      ClientSettings settings, List<Connector> connectors, ScheduledExecutorService scheduler) {
    this.settings = settings;
    this.connectors = List.copyOf(connectors);
    this.scheduler = scheduler;
  }

  /** Starts connecting. {@code wakeup} runs, on any thread, when the route has news. */
  public Route<ReadLink> readRoute(Node broker, Runnable wakeup) {
    return new Route<>(this, broker, connector -> connector.openReadLink(broker), wakeup);
  }

  /** Starts connecting. {@code wakeup} runs, on any thread, when the route has news. */
  public Route<WriteLink> writeRoute(Node broker, Runnable wakeup) {
    return new Route<>(this, broker, connector -> connector.openWriteLink(broker), wakeup);
  }

  /** Starts connecting. {@code wakeup} runs, on any thread, when the route has news. */
  public Route<ShareLink> shareRoute(Node broker, ShareLink.Worker worker, Runnable wakeup) {
    return new Route<>(this, broker, connector -> connector.openShareLink(broker, worker), wakeup);
  }

  /** How often a link used a slower transport, by the transport passed over and the reason. */
  public Map<Fallback, Long> fallbacks() {
    return Map.copyOf(fallbacks);
  }

  /** The transport of each link that is in use. */
  public List<Transport> transports() {
    return inUse.stream().map(Link::transport).toList();
  }

  public Sampling sampling() {
    return settings.sampling();
  }

  void use(Link link) {
    inUse.add(link);
  }

  void close(Link link) {
    inUse.remove(link);
    link.close();
  }

  void recordFallback(Node broker, Transport transport, TransportUnavailableException cause) {
    if (fallbacks.merge(new Fallback(transport, cause.reason()), 1L, Long::sum) == 1) {
      LOG.info("Not using {} for broker {}: {}", transport, broker.id(), cause.getMessage());
    }
  }

  ClientSettings settings() {
    return settings;
  }

  List<Connector> connectors() {
    return connectors;
  }

  ScheduledExecutorService scheduler() {
    return scheduler;
  }
}
