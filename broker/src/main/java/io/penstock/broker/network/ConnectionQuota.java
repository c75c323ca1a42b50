package io.penstock.broker.network;

import io.penstock.broker.config.Settings;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts connections against their limits. Safe on any thread. */
final class ConnectionQuota {
  private static final Logger LOG = LoggerFactory.getLogger(ConnectionQuota.class);
  private static final long SECOND_NS = TimeUnit.SECONDS.toNanos(1);
  private static final long WARNING_INTERVAL_NS = TimeUnit.SECONDS.toNanos(10);

  private final Map<InetAddress, Integer> overrides = new HashMap<>();
  private final Map<InetAddress, Integer> perAddress = new HashMap<>();
  private int maxTotal;
  private int maxPerAddress;
  private long acceptIntervalNs;
  private int total;

  /** When the connections so far would all have been accepted, at the highest rate. */
  private long acceptedNs = System.nanoTime() - SECOND_NS;

  private long warnedNs = System.nanoTime() - WARNING_INTERVAL_NS;

  ConnectionQuota(Settings settings) {
    setLimits(settings);
  }

  /** Connections that are open stay so. */
  synchronized void setLimits(Settings settings) {
    maxTotal = settings.get(NetworkSettings.MAX_CONNECTIONS);
    maxPerAddress = settings.get(NetworkSettings.MAX_CONNECTIONS_PER_IP);
    overrides.clear();
    settings
        .get(NetworkSettings.PER_IP_OVERRIDES)
        .forEach(entry -> overrides.put(entry.getKey(), entry.getValue()));
    acceptIntervalNs = SECOND_NS / settings.get(NetworkSettings.MAX_CREATION_RATE);
  }

  /** Counts a connection towards the rate, of which a second's worth may come at once. */
  synchronized long pauseAfterAcceptNs(long nowNs) {
    long aheadNs = Math.max(acceptedNs - nowNs, -SECOND_NS) + acceptIntervalNs;
    acceptedNs = nowNs + aheadNs;
    return acceptIntervalNs == 0 ? 0 : Math.max(0, aheadNs);
  }

  /** Counts a new connection, unless it is over a limit and not exempt. */
  synchronized boolean tryAdmit(
      InetAddress address, boolean exempt, Predicate<InetAddress> withinRate) {
    String limit = exempt ? null : limitReached(address, withinRate);
    if (limit != null) {
      long nowNs = System.nanoTime();
      if (nowNs - warnedNs >= WARNING_INTERVAL_NS) {
        warnedNs = nowNs;
        LOG.warn("Refusing connections from {}: {} is reached", address.getHostAddress(), limit);
      }
      return false;
    }
    total++;
    perAddress.merge(address, 1, Integer::sum);
    return true;
  }

  private @Nullable String limitReached(InetAddress address, Predicate<InetAddress> withinRate) {
    if (total >= maxTotal) {
      return NetworkSettings.MAX_CONNECTIONS.name();
    } else if (perAddress.getOrDefault(address, 0)
        >= overrides.getOrDefault(address, maxPerAddress)) {
      return overrides.containsKey(address)
          ? NetworkSettings.PER_IP_OVERRIDES.name()
          : NetworkSettings.MAX_CONNECTIONS_PER_IP.name();
    }
    return withinRate.test(address) ? null : "its connection_creation_rate";
  }

  synchronized void release(InetAddress address) {
    total--;
    perAddress.computeIfPresent(address, (_, count) -> count == 1 ? null : count - 1);
  }

  synchronized int total() {
    return total;
  }
}
