package io.penstock.link;

import io.penstock.link.config.ClientSettings;
import io.penstock.link.counts.Sampling;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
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
  private final Set<Fallback> explained = new HashSet<>();
  private final Neighbours neighbours;
  private boolean owesGoodNews;
  private final Set<Link> inUse = ConcurrentHashMap.newKeySet();

  /** Takes the connectors fastest first. With only one, a route never falls back. */
  public Links(
      ClientSettings settings, List<Connector> connectors, ScheduledExecutorService scheduler) {
    this.settings = settings;
    this.connectors = List.copyOf(connectors);
    this.scheduler = scheduler;
    neighbours =
        new Neighbours(
            connectors.stream()
                .filter(each -> each.transport() == Transport.SHM)
                .findAny()
                .orElse(null));
  }

  /** Starts connecting. {@code wakeup} runs, on any thread, when the route has news. */
  public Route<ReadLink> readRoute(Node broker, Runnable wakeup) {
    return new Route<>(this, broker, connector -> neighbours.open(connector, broker), wakeup);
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

  public Neighbours neighbours() {
    return neighbours;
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

  void countFallback(Transport transport, TransportUnavailableException cause) {
    fallbacks.merge(new Fallback(transport, cause.reason()), 1L, Long::sum);
  }

  /**
   * Says in one line why a link is on {@code used}, unless each reason has been given before, for
   * any broker.
   */
  synchronized void explain(
      Node broker, Transport used, Map<Transport, TransportUnavailableException> passedOver) {
    StringJoiner reasons = new StringJoiner(" ");
    boolean news = false;
    for (var faster : passedOver.entrySet()) {
      news |= explained.add(new Fallback(faster.getKey(), faster.getValue().reason()));
      reasons.add("Not " + faster.getKey() + ": " + faster.getValue().getMessage() + ".");
    }
    if (news) {
      owesGoodNews = true;
      LOG.info("Using {} for broker {}. {}", used, broker.id(), reasons);
    }
  }

  /**
   * Once for each explanation, so that a link that keeps coming and going does not fill the log.
   */
  synchronized void announceReturn(Node broker, Transport used) {
    if (owesGoodNews) {
      owesGoodNews = false;
      LOG.info("Back on {} for broker {}", used, broker.id());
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
