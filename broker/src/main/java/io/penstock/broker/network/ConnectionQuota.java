package io.penstock.broker.network;

import io.penstock.broker.config.Settings;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts connections against their limits. Safe on any thread. */
final class ConnectionQuota {
  private static final Logger LOG = LoggerFactory.getLogger(ConnectionQuota.class);
  private static final long WARNING_INTERVAL_NS = TimeUnit.SECONDS.toNanos(10);

  private final int maxTotal;
  private final int maxPerAddress;
  private final Map<InetAddress, Integer> perAddress = new HashMap<>();
  private int total;
  private long warnedNs = System.nanoTime() - WARNING_INTERVAL_NS;

  ConnectionQuota(Settings settings) {
    maxTotal = settings.get(NetworkSettings.MAX_CONNECTIONS);
    maxPerAddress = settings.get(NetworkSettings.MAX_CONNECTIONS_PER_IP);
  }

  /** Counts a new connection, unless it is over a limit and not exempt. */
  synchronized boolean tryAdmit(InetAddress address, boolean exempt) {
    boolean full = total >= maxTotal;
    if (!exempt && (full || perAddress.getOrDefault(address, 0) >= maxPerAddress)) {
      long nowNs = System.nanoTime();
      if (nowNs - warnedNs >= WARNING_INTERVAL_NS) {
        warnedNs = nowNs;
        LOG.warn(
            "Refusing connections from {}: {} is reached",
            address.getHostAddress(),
            full ? NetworkSettings.MAX_CONNECTIONS : NetworkSettings.MAX_CONNECTIONS_PER_IP);
      }
      return false;
    }
    total++;
    perAddress.merge(address, 1, Integer::sum);
    return true;
  }

  synchronized void release(InetAddress address) {
    total--;
    perAddress.computeIfPresent(address, (_, count) -> count == 1 ? null : count - 1);
  }

  synchronized int total() {
    return total;
  }
}
