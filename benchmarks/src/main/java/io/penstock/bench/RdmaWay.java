package io.penstock.bench;

import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Network;
import io.penstock.link.onesided.Inspection;
import io.penstock.protocol.control.PathEnd;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.Fabric;
import java.io.IOException;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.Optional;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.utils.Utils;

/**
 * The way that the loads will take over RDMA, so that perftest takes it too, and an emulated one is
 * labelled as such.
 *
 * @param broker the end of the first bootstrap server; empty if that does not say
 * @param host where the broker listens
 */
record RdmaWay(PathEnd client, Optional<PathEnd> broker, String host) {
  static RdmaWay of(Bench.Options options) throws IOException {
    String servers = options.cluster().get("bootstrap.servers");
    if (servers == null) {
      try (Endpoint endpoint = Endpoint.open(Fabric.RDMA, InetAddress.getByName(options.host()))) {
        PathEnd own = Inspection.describe(endpoint.path().orElseThrow());
        return new RdmaWay(own, Optional.of(own), options.host());
      }
    }
    String first = servers.split(",", 2)[0].strip();
    var broker = new Node(-1, Utils.getHost(first), Utils.getPort(first));
    try (var network = new Network(new ClientSettings(new HashMap<>(options.cluster())))) {
      Inspection seen = Inspection.of(network, broker);
      if (seen.failure().isPresent()) {
        String why = seen.failure().orElseThrow().cause().getMessage();
        throw new IOException(
            "rdma does not reach %s: %s; see 'penstock doctor'".formatted(first, why));
      }
      return new RdmaWay(seen.here().orElseThrow(), seen.there(), broker.host());
    }
  }

  boolean isEmulated() {
    return client.software() || broker.filter(PathEnd::software).isPresent();
  }

  /** For a report. */
  String describe() {
    return describe(client)
        + broker.filter(end -> !end.equals(client)).map(end -> ", to " + describe(end)).orElse("");
  }

  private static String describe(PathEnd end) {
    return "%s at %s%s".formatted(end.device(), end.address(), end.software() ? ", soft-RoCE" : "");
  }
}
