package io.penstock.client.metrics;

import io.penstock.link.counts.SocketCounts;
import io.penstock.link.counts.Summary;
import io.penstock.link.counts.Tally;
import io.penstock.link.counts.Traffic;
import io.penstock.link.counts.Traffic.Peer;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * The metrics of connections, requests and bytes, in all and for each broker. What passes through
 * memory counts with what passes through sockets, so they mean the same on every transport.
 */
public final class NetworkMetrics {
  private final SocketCounts sockets;
  private final Traffic oneSided;

  public NetworkMetrics(SocketCounts sockets, Traffic oneSided) {
    this.sockets = sockets;
    this.oneSided = oneSided;
  }

  /**
   * Adds the metrics, and those of each broker as it is first reached.
   *
   * @param kind {@code producer} or {@code consumer}
   * @param waitNs the waits of the thread that takes the brokers' answers
   * @param elsewhere by metric, what is to be added for connections that another client keeps
   */
  public void publish(
      ClientMetrics metrics, String kind, Tally waitNs, ToDoubleFunction<String> elsewhere) {
    MetricGroup all = metrics.group(kind + "-metrics");
    addThread(all, waitNs);
    MetricGroup sums = all.adding(elsewhere);
    addConnections(sums);
    addTraffic(all, sums, this::peers);
    sums.meter(
        "network-io",
        "requests and responses",
        () -> sum(peer -> peer.requestBytes).plus(sum(peer -> peer.responseBytes)).events());
    // Memory is granted over a socket, so this hears of every broker.
    sockets.traffic.onNewPeer(
        id -> addNode(metrics.group(kind + "-node-metrics", "node-id", "node-" + id), id));
  }

  private void addThread(MetricGroup group, Tally waitNs) {
    Tally workNs = sockets.workNs;
    group.meter("select", "looks at the sockets", () -> workNs.read().events());
    group.mean("io-time-ns", "nanoseconds of I/O after a look at the sockets", workNs::read);
    group.gauge("io-time-ns-total", "The nanoseconds of socket I/O", () -> workNs.read().total());
    group.gauge("io-ratio", "The share of time in socket I/O", () -> share(workNs));
    group.mean("io-wait-time-ns", "nanoseconds of a wait for brokers", waitNs::read);
    group.gauge(
        "io-wait-time-ns-total",
        "The nanoseconds of waits for brokers",
        () -> waitNs.read().total());
    group.gauge("io-wait-ratio", "The share of time in waits for brokers", () -> share(waitNs));
  }

  /** The part of recent time that was spent so. A long wait may have begun before that. */
  private static double share(Tally spentNs) {
    return Math.min(1, spentNs.read().perSecond() / 1e9);
  }

  private void addConnections(MetricGroup group) {
    group.meter("connection-creation", "connections made", sockets.opened::read);
    group.meter("connection-close", "connections closed", sockets.closed::read);
    group.gauge("connection-count", "The open connections", this::openConnections);
    group.meter("successful-authentication", "logins", sockets.authenticated::read);
    group.meter("failed-authentication", "refused logins", sockets.refused::read);
    group.meter(
        "successful-reauthentication", "renewed logins", () -> sockets.renewedNs.read().events());
    group.meter("failed-reauthentication", "refused renewals", sockets.renewalRefused::read);
    group.meanAndMax(
        "reauthentication-latency",
        "milliseconds to renew a login",
        () -> sockets.renewedNs.read().inMillis());
    group.gauge(
        "successful-authentication-no-reauth-total",
        "The number of logins, without their renewals",
        () -> sockets.authenticated.read().total());
  }

  private double openConnections() {
    double closed = sockets.closed.read().total(); // First, or the result could be negative.
    return sockets.opened.read().total() - closed;
  }

  private void addNode(MetricGroup group, int id) {
    List<Peer> both = List.of(sockets.traffic.peer(id), oneSided.peer(id));
    addTraffic(group, group, () -> both);
    group.meanAndMax(
        "request-latency",
        "milliseconds from a request with or for records to its answer",
        () -> sum(both, peer -> peer.latencyNs).inMillis());
  }

  private static void addTraffic(
      MetricGroup group, MetricGroup sums, Supplier<Collection<Peer>> peers) {
    Supplier<Summary> requests = () -> sum(peers.get(), peer -> peer.requestBytes);
    Supplier<Summary> responses = () -> sum(peers.get(), peer -> peer.responseBytes);
    group.meanAndMax("request-size", "bytes in a request", requests);
    sums.meter("request", "requests", () -> requests.get().events());
    sums.meter("response", "responses", () -> responses.get().events());
    sums.meter("outgoing-byte", "bytes sent", requests);
    sums.meter(
        "incoming-byte",
        "bytes received",
        () -> responses.get().plus(sum(peers.get(), peer -> peer.readBytes)));
  }

  /** For a consumer of either kind. */
  public void addFetchTimes(MetricGroup group) {
    group.meanAndMax(
        "fetch-latency",
        "milliseconds from a request for records to its answer",
        () -> sum(peer -> peer.latencyNs).inMillis());
    group.meanAndMax(
        "fetch-throttle-time",
        "milliseconds that a quota imposed on a request",
        () -> sum(peer -> peer.throttleMs));
  }

  /** One tally, over all brokers and transports. */
  public Summary sum(Function<Peer, Tally> tally) {
    return sum(peers(), tally);
  }

  public int exchangesInFlight() {
    return peers().stream().mapToInt(Peer::exchangesInFlight).sum();
  }

  private Collection<Peer> peers() {
    return Stream.concat(sockets.traffic.peers().stream(), oneSided.peers().stream()).toList();
  }

  private static Summary sum(Collection<Peer> peers, Function<Peer, Tally> tally) {
    return peers.stream().map(tally).map(Tally::read).reduce(Summary.EMPTY, Summary::plus);
  }
}
