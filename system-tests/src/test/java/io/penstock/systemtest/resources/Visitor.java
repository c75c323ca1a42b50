package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.Transport;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.link.onesided.ControlChannel;
import io.penstock.protocol.control.ControlReply.Done;
import io.penstock.protocol.control.ControlReply.FeedOpened;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlReply.Window;
import io.penstock.protocol.control.ControlRequest.GrantTable;
import io.penstock.protocol.control.ControlRequest.Heartbeat;
import io.penstock.protocol.control.ControlRequest.Locate;
import io.penstock.protocol.control.ControlRequest.OpenFeed;
import io.penstock.protocol.control.Opaque;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.RemoteRegion;
import io.penstock.systemtest.onesided.Frames;
import io.penstock.systemtest.onesided.RawSession;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;

/** A session worked by hand, which a test can end in any way. */
final class Visitor implements AutoCloseable {
  static final int RING_BYTES = 4096;

  /** Where a batch has its version, and the only version that is stored. */
  private static final int MAGIC_POSITION = 16;

  private static final byte MAGIC = 2;

  private final RawSession session;
  private final ScheduledFuture<?> heartbeats;

  Visitor(ClientRuntime runtime, Node broker, Transport transport) {
    session = new RawSession(runtime, broker, transport);
    var control = new ControlChannel(session.connection());
    heartbeats =
        runtime
            .dialer()
            .scheduler()
            .scheduleWithFixedDelay(
                () -> {
                  var ignored = control.ask(new Heartbeat(List.of()), Done.class);
                },
                1,
                1,
                TimeUnit.SECONDS);
  }

  RawSession session() {
    return session;
  }

  FeedOpened openFeed(Uuid topicId) {
    return session.ask(new OpenFeed(topicId, 0, -1, -1), FeedOpened.class);
  }

  Window firstWindow(FeedOpened feed) {
    return session.ask(new Locate(feed.lease(), 0, List.of()), Window.class);
  }

  RemoteRegion attach(Opaque grant) {
    return session.endpoint().attach(grant.bytes());
  }

  void release(int lease) {
    session.ask(new Heartbeat(List.of(lease)), Done.class);
  }

  /** Reads the start of a log through a window, and checks that it is a batch. */
  void read(Window window) {
    ByteBuffer header = ByteBuffer.allocate(MAGIC_POSITION + 1);
    attach(window.grant()).copyTo(0, header.capacity(), header, 0);
    assertThat(header.get(MAGIC_POSITION)).isEqualTo(MAGIC);
  }

  /** Reads a table and a log, writes a record and does atomics. */
  void work(Uuid topicId) {
    FeedOpened feed = openFeed(topicId);
    Granted table = session.ask(new GrantTable(feed.lease()), Granted.class);
    attach(table.grant()).readLong(feed.entryPosition());
    read(firstWindow(feed));

    RemoteRegion ring = session.openRing(RING_BYTES);
    ByteBuffer frame = Frames.ofRecord(topicId, new byte[8]);
    session.publish(ring, frame, frame.limit());
    long unused = RingLayout.DATA + RING_BYTES - Long.BYTES;
    assertThat(ring.fetchAndAdd(unused, 7)).isZero();
    assertThat(ring.compareAndSwap(unused, 7, 8)).isEqualTo(7);
    ring.postCompareAndSwap(unused, 8, 9); // May still be in flight when the session ends.
  }

  void fallSilent() {
    heartbeats.cancel(false);
  }

  boolean hasEnded() {
    return session.connection().closed().isDone();
  }

  @Override
  public void close() {
    fallSilent();
    session.close();
  }
}
