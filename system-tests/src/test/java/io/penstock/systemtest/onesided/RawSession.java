package io.penstock.systemtest.onesided;

import io.penstock.client.Transport;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.network.BrokerConnection;
import io.penstock.link.onesided.ControlChannel;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlReply.Connected;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest;
import io.penstock.protocol.control.Opaque;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.Outlet;
import io.penstock.rdma.RemoteRegion;
import java.nio.ByteBuffer;
import org.apache.kafka.common.Node;

/** A session worked by hand, to do what no real client does. It sends no heartbeats. */
public final class RawSession implements AutoCloseable {
  private final BrokerConnection connection;
  private final ControlChannel control;
  private final Endpoint endpoint;

  public RawSession(ClientRuntime runtime, Node broker, Transport transport) {
    connection = runtime.dialer().connect(broker).join();
    control = new ControlChannel(connection);
    endpoint =
        Endpoint.open(Fabric.valueOf(transport.name()), connection.localAddress().getAddress());
    var connect = new ControlRequest.Connect(transport.toString(), new Opaque(endpoint.offer()));
    try {
      endpoint.connect(ask(connect, Connected.class).answer().bytes());
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  public BrokerConnection connection() {
    return connection;
  }

  public Endpoint endpoint() {
    return endpoint;
  }

  public <R extends ControlReply> R ask(ControlRequest request, Class<R> reply) {
    return control.ask(request, reply).join();
  }

  public RemoteRegion openRing(int capacityBytes) {
    Granted granted = ask(new ControlRequest.OpenRing(capacityBytes), Granted.class);
    return endpoint.attach(granted.grant().bytes());
  }

  /** Writes bytes at the start of a fresh ring, and publishes this many. */
  public void publish(RemoteRegion ring, ByteBuffer bytes, long count) {
    Outlet outlet = ring.openOutlet(RingLayout.DATA);
    outlet.write(0, bytes, 0, bytes.limit());
    outlet.publish(count);
    outlet.flush();
  }

  @Override
  public void close() {
    endpoint.close();
    connection.close();
  }
}
