package io.penstock.broker.onesided;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.config.Settings;
import io.penstock.broker.network.Listener;
import io.penstock.broker.network.Listeners;
import io.penstock.link.Transport;
import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.SoftRoce;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives a broker that has no RDMA card a soft-RoCE device, or says how to. */
public final class SoftRoceSetup {
  private static final Logger LOG = LoggerFactory.getLogger(SoftRoceSetup.class);

  /** Whether the broker may change the host. */
  public enum Mode {
    AUTO,
    OFF
  }

  private SoftRoceSetup() {}

  /** Works in the background: a host takes up its device whenever that appears. */
  public static void start(Settings settings, Listeners listeners) {
    if (settings.get(OneSidedSettings.TRANSPORTS).contains(Transport.RDMA)
        && System.getProperty("os.name").equals("Linux")) {
      Thread.ofPlatform().name("penstock-soft-roce").daemon().start(() -> run(settings, listeners));
    }
  }

  private static void run(Settings settings, Listeners listeners) {
    try {
      List<SoftRoce.Link> existing = SoftRoce.links();
      if (SoftRoce.allDevices().size() > existing.size()) {
        return; // There is a card.
      }
      Set<String> netdevs = netdevsOf(settings, listeners);
      existing.forEach(link -> netdevs.remove(link.netdev()));
      netdevs.forEach(netdev -> setUp(netdev, settings.get(OneSidedSettings.SOFT_ROCE)));
    } catch (IOException e) {
      LOG.warn("Cannot tell whether this host has an RDMA device: {}", e.getMessage());
    }
  }

  private static Set<String> netdevsOf(Settings settings, Listeners listeners) throws IOException {
    Set<String> netdevs = new TreeSet<>();
    Optional<InetAddress> named =
        RdmaSettings.of(key -> OneSidedSettings.text(settings, key)).address();
    for (Listener listener : listeners.all()) {
      HostPort where = listener.address().isWildcard() ? listener.advertised() : listener.address();
      InetAddress address = named.isPresent() ? named.get() : where.resolve().getAddress();
      boolean offered = !listener.usesTls() || settings.get(OneSidedSettings.RDMA_ON_TLS_LISTENERS);
      // Whoever reaches a loopback listener has shm.
      if (offered && address != null && !address.isLoopbackAddress()) {
        SoftRoce.netdevOf(address).ifPresent(netdevs::add);
      }
    }
    return netdevs;
  }

  private static void setUp(String netdev, Mode mode) {
    String command = String.join(" ", SoftRoce.enableCommand(netdev));
    if (mode == Mode.OFF) {
      LOG.info(
          "No RDMA device, so other hosts use tcp. For soft-RoCE, run 'sudo {}' or set {}=auto",
          command,
          OneSidedSettings.SOFT_ROCE);
      return;
    }
    try {
      LOG.info("Added the soft-RoCE device {} to {}", SoftRoce.enable(netdev).device(), netdev);
    } catch (IOException e) {
      LOG.warn("Cannot set up soft-RoCE ({}); run 'sudo {}'", e.getMessage(), command);
    }
  }
}
