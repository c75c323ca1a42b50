package io.penstock.link.network;

import io.penstock.link.counts.SocketCounts;
import io.penstock.link.counts.Traffic;
import io.penstock.link.wire.Exchanges;
import java.nio.ByteBuffer;

/** Adds what happens on one connection to its client's counts, on the network thread. */
final class ConnectionCounts {
  private final SocketCounts client;
  private final Traffic.Peer broker;

  ConnectionCounts(SocketCounts client, int nodeId) {
    this.client = client;
    this.broker = client.traffic.peer(nodeId);
  }

  void onOpened() {
    client.opened.add(System.nanoTime(), 1);
  }

  void onClosed() {
    client.closed.add(System.nanoTime(), 1);
  }

  void onRequest(OutgoingFrame frame, long nowNs) {
    broker.requestBytes.add(nowNs, frame.sizeBytes());
    if (Exchanges.isExchange(frame.apiKey())) {
      broker.beginExchange(nowNs);
    }
  }

  /** The {@code body} is what follows the reply's header. */
  void onReply(int apiKey, long sentNs, int frameBytes, ByteBuffer body) {
    long nowNs = System.nanoTime();
    broker.responseBytes.add(nowNs, frameBytes);
    if (Exchanges.isExchange(apiKey)) {
      broker.endExchange(sentNs, nowNs);
      int throttleMs = Exchanges.throttleMs(apiKey, body);
      if (throttleMs >= 0) {
        broker.throttleMs.add(nowNs, throttleMs);
      }
    }
  }

  /** For a request that will get no reply. */
  void onUnanswered(int apiKey) {
    if (Exchanges.isExchange(apiKey)) {
      broker.dropExchange();
    }
  }
}
