package io.penstock.systemtest.onesided;

import io.penstock.client.Transport;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.protocol.control.ControlReply.Done;
import io.penstock.protocol.control.ControlRequest.Heartbeat;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.RemoteRegion;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;

/**
 * A producer that stops in mid-batch, in both ways there are, and waits to be killed: one ring
 * holds half a batch that was never published, and the broker has consumed half of a larger one.
 */
final class HalfBatchWriter {
  private static final int RING_BYTES = 4096;

  private HalfBatchWriter() {}

  /** Takes host, port, transport and topic id. */
  public static void main(String[] arguments) throws InterruptedException {
    var broker = new Node(1, arguments[0], Integer.parseInt(arguments[1]));
    var runtime = new ClientRuntime(Map.of("bootstrap.servers", arguments[0] + ":" + arguments[1]));
    var session = new RawSession(runtime, broker, Transport.valueOf(arguments[2]));
    Uuid topicId = Uuid.fromString(arguments[3]);

    ByteBuffer small = Frames.ofRecord(topicId, new byte[1000]).limit(500);
    session.publish(session.openRing(RING_BYTES), small, 0);

    RemoteRegion ring = session.openRing(RING_BYTES);
    ByteBuffer large = Frames.ofRecord(topicId, new byte[2 * RING_BYTES]).limit(RING_BYTES);
    session.publish(ring, large, RING_BYTES);
    while (ring.readLong(RingLayout.HEAD) != RingLayout.counter(RING_BYTES)) {
      Thread.onSpinWait();
    }
    System.out.println("in mid-batch");
    while (true) {
      session.ask(new Heartbeat(List.of()), Done.class);
      Thread.sleep(500);
    }
  }
}
