package io.penstock.bench;

import io.penstock.rdma.Device;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.Fabric;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import org.apache.kafka.common.utils.Utils;

/** Finds the device that the loads will use, so that an emulated one is labelled as such. */
final class RdmaDevice {
  private RdmaDevice() {}

  static Device of(Bench.Options options) {
    try (Endpoint endpoint = Endpoint.open(Fabric.RDMA, localAddress(options))) {
      return endpoint.device().orElseThrow();
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  private static InetAddress localAddress(Bench.Options options) throws IOException {
    String servers = options.cluster().get("bootstrap.servers");
    if (servers == null) {
      return InetAddress.getByName(options.host());
    }
    String first = servers.split(",", 2)[0].strip();
    // This only looks up the route, and so needs no broker to be there.
    try (var socket = new DatagramSocket()) {
      socket.connect(InetAddress.getByName(Utils.getHost(first)), Utils.getPort(first));
      return socket.getLocalAddress();
    }
  }
}
