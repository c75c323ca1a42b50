package io.penstock.broker.raft;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.metadata.BrokerInfo;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import org.apache.ratis.thirdparty.io.grpc.ConnectivityState;
import org.apache.ratis.thirdparty.io.grpc.ManagedChannel;

/**
 * Tells a process that has ended from one behind a firewall that rejects. Both refuse a new
 * connection. But a firewall only answers packets, so a connection that carries none outlasts it,
 * while the kernel closes every connection of a process that ends.
 */
final class Lifelines implements AutoCloseable {
  /** The idle connection to one run of a broker. */
  private static final class Line {
    final long brokerEpoch;
    final ManagedChannel channel;
    final Runnable onCut;
    volatile boolean wasConnected;

    Line(long brokerEpoch, ManagedChannel channel, Runnable onCut) {
      this.brokerEpoch = brokerEpoch;
      this.channel = channel;
      this.onCut = onCut;
      watch(ConnectivityState.IDLE);
    }

    boolean isCut() {
      return wasConnected && channel.getState(false) != ConnectivityState.READY;
    }

    private void watch(ConnectivityState before) {
      ConnectivityState state = channel.getState(false);
      if (state == ConnectivityState.SHUTDOWN) {
        return;
      }
      if (state == ConnectivityState.READY) {
        wasConnected = true;
      } else if (before == ConnectivityState.READY) {
        onCut.run();
      }
      channel.notifyWhenStateChanged(state, () -> watch(state));
    }
  }

  private final Map<Integer, Line> lines = new HashMap<>();
  private final IntConsumer onCut;

  /** Tells {@code onCut} the id of each broker whose line closes. It must not block. */
  Lifelines(IntConsumer onCut) {
    this.onCut = onCut;
  }

  /** Keeps a line to each of these brokers and to no other, and connects those that are cut. */
  synchronized void keep(Collection<BrokerInfo> brokers, PeerPort port) {
    Set<Integer> unwanted = new HashSet<>(lines.keySet());
    for (BrokerInfo broker : brokers) {
      HostPort address = broker.quorumAddress();
      if (address != null) {
        unwanted.remove(broker.id());
        Line line = lines.get(broker.id());
        if (line == null || line.brokerEpoch != broker.epoch()) {
          drop(broker.id());
          line = new Line(broker.epoch(), port.connect(address), () -> onCut.accept(broker.id()));
          lines.put(broker.id(), line);
        }
        line.channel.getState(/* requestConnection= */ true);
      }
    }
    unwanted.forEach(this::drop);
  }

  /** Completes with whether the broker has closed its line, and its port now refuses. */
  synchronized CompletableFuture<Boolean> isGone(int brokerId, HostPort address, long timeoutNs) {
    Line line = lines.get(brokerId);
    return line == null
        ? CompletableFuture.completedFuture(false)
        : PeerPort.isRefused(address, timeoutNs).thenApply(refused -> refused && line.isCut());
  }

  @Override
  public synchronized void close() {
    Set.copyOf(lines.keySet()).forEach(this::drop);
  }

  private void drop(int brokerId) {
    Line line = lines.remove(brokerId);
    if (line != null) {
      line.wasConnected = false;
      line.channel.shutdownNow();
    }
  }
}
