package io.penstock.link.onesided;

import static io.penstock.protocol.status.StatusLayout.TABLE_ENTRIES;
import static io.penstock.protocol.status.StatusLayout.entryPosition;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.link.Transport;
import io.penstock.link.network.BrokerConnection;
import io.penstock.protocol.control.ControlCodec;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlRequest;
import io.penstock.protocol.control.Opaque;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.status.StatusEntry;
import io.penstock.protocol.status.StatusLayout;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.RemoteRegion;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;

/**
 * A broker at the far end of a slow network, on the test's thread. Requests are answered only by
 * {@link #answer}. A read lands only when it is waited for, and fails if its grant has ended.
 */
final class FarBroker {
  private static final int SUMMARY = -1;

  /** The size of each window in turn; 0 sends a copy. */
  IntSupplier windowBytes = () -> 1 << 20;

  int segmentBytes = 1 << 20;
  int roundTrips;
  int windowRequests;
  int lockedBytes;

  private final Map<Integer, Log> logs = new HashMap<>();
  private final Map<Integer, ByteBuffer> tables = new HashMap<>();
  private final Map<Integer, ByteBuffer> grants = new HashMap<>();
  private final Queue<Runnable> unanswered = new ArrayDeque<>();
  private final Queue<Runnable> inFlight = new ArrayDeque<>();
  private int lastLease = 1_000_000;
  private long posted;

  /** The end of the reads that were on their way during the last round trip. */
  private long arrived;

  private record Place(long segment, int position) {}

  private static final class Log {
    final TreeMap<Long, ByteBuffer> segments = new TreeMap<>();
    final List<Place> batches = new ArrayList<>();
    final StatusEntry status = new StatusEntry();
  }

  private record Buffer(FarBroker broker, ByteBuffer view) implements ReadBuffer {
    @Override
    public int capacity() {
      return view.capacity();
    }

    @Override
    public void close() {
      broker.lockedBytes -= capacity();
    }
  }

  LinkSession connect() {
    return new LinkSession(Transport.RDMA, connection(), endpoint(), Runnable::run);
  }

  /** The batch that holds an offset, which is its only one. */
  static byte[] batch(int partition, long offset, int sizeBytes) {
    byte[] bytes = new byte[sizeBytes];
    Arrays.fill(bytes, Batch.HEADER_BYTES, sizeBytes, (byte) (31L * partition + offset));
    ByteBuffer.wrap(bytes).putLong(offset).putInt(sizeBytes - Batch.PREFIX_BYTES);
    return bytes;
  }

  void append(int partition, int sizeBytes) {
    Log log = log(partition);
    long offset = log.batches.size();
    if (log.segments.lastEntry().getValue().remaining() < sizeBytes) {
      log.segments.put(offset, ByteBuffer.allocate(segmentBytes));
    }
    ByteBuffer active = log.segments.lastEntry().getValue();
    log.batches.add(new Place(log.segments.lastKey(), active.position()));
    active.put(batch(partition, offset, sizeBytes));
    publish(partition, log);
  }

  long endOffset(int partition) {
    return log(partition).batches.size();
  }

  int readsInFlight() {
    return inFlight.size();
  }

  long windowsLeased() {
    return grants.keySet().stream().filter(lease -> lease > 0).count();
  }

  void answer() {
    while (!unanswered.isEmpty()) {
      unanswered.remove().run();
    }
  }

  private Log log(int partition) {
    Log log = logs.get(partition);
    if (log == null) {
      log = new Log();
      log.segments.put(0L, ByteBuffer.allocate(segmentBytes));
      logs.put(partition, log);
      publish(partition, log);
    }
    return log;
  }

  private void publish(int partition, Log log) {
    log.status.set(true, 0, 0, 0);
    for (StatusEntry.Mark mark : StatusEntry.Mark.values()) {
      int position = log.segments.lastEntry().getValue().position();
      log.status.set(mark, log.batches.size(), log.segments.lastKey(), position);
    }
    int number = partition / TABLE_ENTRIES;
    log.status.publishTo(table(number), entryPosition(partition % TABLE_ENTRIES));
    StatusLayout.stamp(table(SUMMARY), number, table(number), partition % TABLE_ENTRIES);
  }

  private ByteBuffer table(int number) {
    return tables.computeIfAbsent(number, _ -> ByteBuffer.allocate(StatusLayout.TABLE_BYTES));
  }

  /** A feed's lease is its partition's number. */
  private ControlReply serve(ControlRequest request) {
    return switch (request) {
      case ControlRequest.OpenFeed open -> {
        int partition = open.partition();
        log(partition);
        yield new ControlReply.FeedOpened(
            partition, partition / TABLE_ENTRIES, entryPosition(partition % TABLE_ENTRIES));
      }
      case ControlRequest.GrantTable table -> grantTable(table.feed() / TABLE_ENTRIES);
      case ControlRequest.GrantSummary _ -> grantTable(SUMMARY);
      case ControlRequest.Locate locate -> {
        locate.releases().forEach(grants::remove);
        Place place = log(locate.feed()).batches.get((int) locate.offset());
        yield window(log(locate.feed()), place.segment(), place.position());
      }
      case ControlRequest.GrantWindow grant -> {
        grant.releases().forEach(grants::remove);
        yield window(log(grant.feed()), grant.segmentBaseOffset(), (int) grant.position());
      }
      case ControlRequest.Heartbeat beat -> {
        beat.releases().forEach(grants::remove);
        yield new ControlReply.Done();
      }
      default -> throw new AssertionError(request);
    };
  }

  private ControlReply grantTable(int number) {
    return new ControlReply.Granted(0, StatusLayout.VERSION, 0, grant(-2 - number, table(number)));
  }

  private Opaque grant(int lease, ByteBuffer bytes) {
    grants.put(lease, bytes);
    return new Opaque(ByteBuffer.allocate(Integer.BYTES).putInt(lease).array());
  }

  private ControlReply window(Log log, long base, int position) {
    windowRequests++;
    ByteBuffer segment = log.segments.get(base);
    Long next = log.segments.higherKey(base);
    int end = next == null ? segment.capacity() : segment.position();
    int size = windowBytes.getAsInt();
    int lease = 0;
    int start = position;
    int length = Math.max(0, Math.min(8 << 10, segment.position() - position));
    Opaque grant = Opaque.EMPTY;
    if (size > 0 && position < end) {
      lease = ++lastLease;
      start = position / size * size;
      length = Math.min(size, end - start);
      grant = grant(lease, segment.slice(start, length));
    } else if (length > 0) {
      byte[] copy = new byte[length];
      segment.get(start, copy);
      grant = new Opaque(copy);
    }
    return new ControlReply.Window(
        lease,
        0,
        base,
        position,
        start,
        length,
        next == null ? -1 : end,
        next == null ? -1 : next,
        0,
        grant);
  }

  private BrokerConnection connection() {
    return stub(
        BrokerConnection.class,
        (_, _, arguments) -> {
          ControlRequest request = ControlCodec.decodeRequest((ByteBuffer) arguments[2]);
          var reply = new CompletableFuture<ByteBuffer>();
          unanswered.add(() -> reply.complete(ControlCodec.encode(serve(request))));
          return reply;
        });
  }

  private Endpoint endpoint() {
    return stub(
        Endpoint.class,
        (_, method, arguments) ->
            switch (method.getName()) {
              case "attach" -> region(ByteBuffer.wrap((byte[]) arguments[0]).getInt());
              case "workRequests" -> posted;
              case "allocateReadBuffer" -> {
                lockedBytes += (int) arguments[0];
                yield new Buffer(this, ByteBuffer.allocate((int) arguments[0]));
              }
              case "flush" -> await(arguments == null ? posted : (long) arguments[0]);
              default -> throw new AssertionError(method);
            });
  }

  private long await(long workRequests) {
    if (workRequests > arrived) {
      roundTrips++;
      arrived = posted;
    }
    while (posted - inFlight.size() < workRequests) {
      inFlight.remove().run();
    }
    return workRequests;
  }

  private RemoteRegion region(int lease) {
    return stub(
        RemoteRegion.class,
        (_, method, arguments) -> {
          if (method.getName().equals("close")) {
            return null;
          }
          int position = (int) (long) arguments[0];
          int length = (int) arguments[1];
          ByteBuffer target = ((ReadBuffer) arguments[2]).view();
          int index = (int) arguments[3];
          target.put(index, new byte[length]);
          posted++;
          inFlight.add(
              () -> {
                assertThat(grants.get(lease)).as("the grant of a read in flight").isNotNull();
                target.put(index, grants.get(lease), position, length);
              });
          if (method.getName().equals("read")) {
            await(posted);
          }
          return index;
        });
  }

  static <T> T stub(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
