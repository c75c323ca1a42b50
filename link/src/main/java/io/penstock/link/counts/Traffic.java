package io.penstock.link.counts;

import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntConsumer;

/**
 * What has passed between a client and each broker by one way: over its sockets, or through memory
 * for one of its engines. The two are apart because different threads write them.
 */
public final class Traffic {
  /**
   * One broker's part. An <em>exchange</em> is a request that carries records, or asks for some.
   */
  public static final class Peer {
    public final Tally requestBytes;
    public final Tally responseBytes;

    /** Batches read from the broker's memory, for which no request was sent. */
    public final Tally readBytes;

    public final Tally exchanges;
    public final Tally latencyNs;
    public final Tally throttleMs;
    private int inFlight;

    private Peer(Sampling sampling) {
      requestBytes = new Tally(sampling);
      responseBytes = new Tally(sampling);
      readBytes = new Tally(sampling);
      exchanges = new Tally(sampling);
      latencyNs = new Tally(sampling);
      throttleMs = new Tally(sampling);
    }

    public void beginExchange(long nowNs) {
      exchanges.add(nowNs, 1);
      inFlight++;
    }

    public void endExchange(long begunNs, long nowNs) {
      latencyNs.add(nowNs, (double) (nowNs - begunNs));
      inFlight--;
    }

    /** For one that gets no answer. */
    public void dropExchange() {
      inFlight--;
    }

    public int exchangesInFlight() {
      return inFlight;
    }
  }

  private final Sampling sampling;
  private final Map<Integer, Peer> peers = new ConcurrentHashMap<>();
  private volatile IntConsumer onNewPeer = nodeId -> {};

  public Traffic(Sampling sampling) {
    this.sampling = sampling;
  }

  /** Made on first use, and kept, so that no total falls. Safe for any thread. */
  public Peer peer(int nodeId) {
    Peer known = peers.get(nodeId);
    if (known != null) {
      return known;
    }
    Peer made = new Peer(sampling);
    Peer rival = peers.putIfAbsent(nodeId, made);
    if (rival != null) {
      return rival;
    }
    onNewPeer.accept(nodeId);
    return made;
  }

  public Collection<Peer> peers() {
    return peers.values();
  }

  /** Set it before the first peer is made. */
  public void onNewPeer(IntConsumer listener) {
    onNewPeer = listener;
  }
}
