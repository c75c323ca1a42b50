package io.penstock.link.onesided;

import static io.penstock.protocol.status.StatusLayout.TABLE_ENTRIES;
import static io.penstock.protocol.status.StatusLayout.entryPosition;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.link.Transport;
import io.penstock.link.network.BrokerConnection;
import io.penstock.protocol.control.ControlCodec;
import io.penstock.protocol.control.ControlReply.FeedOpened;
import io.penstock.protocol.control.ControlReply.Granted;
import io.penstock.protocol.control.ControlRequest.GrantTable;
import io.penstock.protocol.control.Opaque;
import io.penstock.protocol.status.StatusEntry;
import io.penstock.protocol.status.StatusLayout;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.RemoteRegion;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The stamps against a broker that changes its memory in the middle of reads, byte by byte. */
class StatusReaderTest {
  private static final int SUMMARY = -1;

  private final Map<Integer, ByteBuffer> memory = new HashMap<>();
  private final Map<Integer, StatusEntry> published = new HashMap<>();
  private final Map<Integer, Feed> feeds = new HashMap<>();
  private final ByteBuffer landing = ByteBuffer.allocate(StatusLayout.TABLE_BYTES);
  private final LinkSession session =
      new LinkSession(Transport.RDMA, connection(), endpoint(), Runnable::run);
  private final Requests requests = new Requests(session.control());
  private final StatusReader tables = new StatusReader(session, requests);
  private final Random random = new Random(1);
  private Runnable inMidRead = () -> {};
  private int bytesRead;
  private int visits;

  private record Feed(StatusEntry status, StatusReader.Entry entry) {}

  @ParameterizedTest
  @ValueSource(ints = {10, 1000, 5000})
  void aChangeIsFoundInAFewReadsHoweverManyFeedsThereAre(int count) {
    IntStream.range(0, count).forEach(this::open);
    settle();

    publish(count / 2);
    poll();
    assertEveryFeedIsCurrent();
    assertThat(visits).isLessThanOrEqualTo(StatusLayout.GROUP_ENTRIES);
    assertThat(bytesRead).isLessThan(2500);

    poll();
    assertThat(bytesRead).isLessThanOrEqualTo(count == 10 ? 10 * StatusEntry.BYTES : 160);
  }

  @Test
  void theChangesOfOtherReadersCostNoVisit() {
    IntStream.range(0, 1000).forEach(this::open);
    settle();

    IntStream.range(1008, 50_000).forEach(this::publish);
    poll();

    assertThat(visits).isZero();
  }

  @Test
  void noChangeIsLostToTornReads() {
    for (int round = 0; round < 3000; round++) {
      // Neighbours in a group, in a table and across tables, which come and go.
      Runnable change = () -> publish(anySlot());
      inMidRead = () -> IntStream.range(0, random.nextInt(3)).forEach(_ -> change.run());
      int slot = anySlot();
      if (feeds.containsKey(slot)) {
        feeds.remove(slot).entry().close();
      } else if (feeds.size() < 1 + round / 200) {
        open(slot);
      }
      change.run();
      poll();
      inMidRead = () -> {};
      poll();
      assertEveryFeedIsCurrent();
    }
  }

  private int anySlot() {
    return random.nextInt(3) * TABLE_ENTRIES + random.nextInt(2) * 32 + random.nextInt(3);
  }

  private void open(int slot) {
    publish(slot);
    var status = new StatusEntry();
    var opened = new FeedOpened(slot, slot / TABLE_ENTRIES, entryPosition(slot % TABLE_ENTRIES));
    StatusReader.Reader reader =
        (bytes, position) -> {
          visits++;
          status.readFrom(bytes, position);
        };
    feeds.put(slot, new Feed(status, tables.join(opened, reader)));
  }

  private void publish(int slot) {
    ByteBuffer table = memory(slot / TABLE_ENTRIES);
    int index = slot % TABLE_ENTRIES;
    published.computeIfAbsent(slot, _ -> new StatusEntry()).publishTo(table, entryPosition(index));
    StatusLayout.stamp(memory(SUMMARY), slot / TABLE_ENTRIES, table, index);
  }

  private void poll() {
    bytesRead = 0;
    visits = 0;
    requests.dispatchReplies();
    tables.refresh();
  }

  /** The first poll gets the tables, and the second their summary. */
  private void settle() {
    poll();
    poll();
  }

  private void assertEveryFeedIsCurrent() {
    feeds.forEach(
        (slot, feed) ->
            assertThat(feed.status().sequence()).isEqualTo(published.get(slot).sequence()));
  }

  private ByteBuffer memory(int number) {
    return memory.computeIfAbsent(number, _ -> ByteBuffer.allocate(StatusLayout.TABLE_BYTES));
  }

  private BrokerConnection connection() {
    return stub(
        BrokerConnection.class,
        (_, _, arguments) -> {
          int number =
              ControlCodec.decodeRequest((ByteBuffer) arguments[2]) instanceof GrantTable request
                  ? request.feed() / TABLE_ENTRIES
                  : SUMMARY;
          var grant = new Opaque(new byte[] {(byte) number});
          return completedFuture(
              ControlCodec.encode(new Granted(0, StatusLayout.VERSION, 0, grant)));
        });
  }

  private Endpoint endpoint() {
    return stub(
        Endpoint.class,
        (_, method, arguments) ->
            method.getName().equals("attach")
                ? region(memory(((byte[]) arguments[0])[0]))
                : stub(ReadBuffer.class, (_, _, _) -> landing));
  }

  private RemoteRegion region(ByteBuffer bytes) {
    return stub(
        RemoteRegion.class,
        (_, _, arguments) -> {
          int position = (int) (long) arguments[0];
          int length = (int) arguments[1];
          int index = (int) arguments[3];
          bytesRead += length;
          landing.put(index, bytes, position, length);
          inMidRead.run();
          for (int i = 0; i < length; i++) {
            if (random.nextBoolean()) {
              landing.put(index + i, bytes.get(position + i));
            }
          }
          return index;
        });
  }

  private static <T> T stub(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
