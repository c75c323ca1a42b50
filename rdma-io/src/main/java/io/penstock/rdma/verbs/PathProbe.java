package io.penstock.rdma.verbs;

import io.penstock.rdma.RdmaPath;
import io.penstock.rdma.RdmaPort.GidType;
import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import java.nio.ByteBuffer;

/**
 * Proves a new connection's path with a small packet, and then with a full one in each direction. A
 * hop with a smaller MTU passes every handshake, and would lose only the first real batch.
 */
final class PathProbe {
  private final QueuePair queuePair;
  private final SendQueue queue;
  private final RdmaPath path;

  PathProbe(QueuePair queuePair, SendQueue queue, RdmaPath path) {
    this.queuePair = queuePair;
    this.queue = queue;
    this.path = path;
  }

  /** Writes only zeros, to a mailbox that holds nothing else yet. */
  void run(VerbsAnswer host) {
    long address = host.mailboxAddress();
    int key = host.mailboxKey();
    ByteBuffer packet = ByteBuffer.allocate(path.mtuBytes());
    String here = path.port().toString();
    String there = path.peer().orElseThrow().getHostAddress();
    try {
      queue.readLong(address, key);
    } catch (TransportException e) {
      throw explained(
          e, "no packet passes from %s to %s: %s".formatted(here, there, e.getMessage()));
    }
    try {
      queue.write(address, key, packet, 0, packet.capacity());
      queue.awaitAll();
    } catch (TransportException e) {
      throw explained(e, blackHole(here, there));
    }
    try {
      queue.copyTo(address, key, packet.capacity(), packet, 0);
    } catch (TransportException e) {
      throw explained(e, blackHole(there, here));
    }
  }

  private String blackHole(String from, String to) {
    String route = path.port().gidType() == GidType.ROCE_V2 ? "give the route that MTU, " : "";
    return ("packets of %d bytes from %s to %s are lost, though small ones arrive: a hop between"
            + " them has a smaller MTU. Raise it, %sor lower %s")
        .formatted(path.mtuBytes(), from, to, route, RdmaSettings.Key.MAX_MTU_BYTES);
  }

  /**
   * Any error from the device counts, but not an abort: when its own link drops a packet, soft-RoCE
   * does not retry, and only flushes the request.
   */
  private TransportException explained(TransportException cause, String ifLost) {
    return queuePair.failure() != null
        ? new TransportException(Reason.FAILED, ifLost, cause)
        : cause;
  }
}
