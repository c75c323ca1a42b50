package io.penstock.rdma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import io.penstock.rdma.TransportException.Reason;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What both providers promise. Every test also checks that closing releases everything. */
public abstract class ProviderContract {
  protected HostThread side;
  protected Domain domain;
  protected @TempDir Path folder;

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private Holdings before;

  /** Both ends of a connection. */
  protected record Link(Endpoint client, HostEndpoint host, HostThread.Heard heard) {}

  protected abstract Fabric transport();

  protected abstract InetAddress address();

  /** How many connections the leak test makes. */
  protected abstract int rounds();

  @BeforeEach
  void openHost() {
    before = Holdings.now();
    side = closeLater(new HostThread(transport(), address()));
    domain = side.call(side.host::newDomain);
  }

  @AfterEach
  void closingReleasesEverything() throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
    awaitHoldings(before);
  }

  protected static void awaitHoldings(Holdings expected) {
    eventually(() -> assertThat(Holdings.now()).isEqualTo(expected));
  }

  protected static void eventually(Runnable assertion) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(assertion::run);
  }

  protected <T extends AutoCloseable> T closeLater(T resource) {
    opened.push(resource);
    return resource;
  }

  protected Link offer() {
    Endpoint client = closeLater(Endpoint.open(transport(), address()));
    HostThread.Heard heard = new HostThread.Heard();
    return new Link(client, side.call(() -> domain.accept(client.offer(), heard)), heard);
  }

  protected Link connect() {
    Link link = offer();
    link.client().connect(link.host().answer());
    return link;
  }

  protected SharedMemory allocate(int bytes, Access access) {
    return closeLater(SharedMemory.allocate("contract", bytes, access));
  }

  protected RemoteRegion attach(Link link, SharedMemory memory) {
    return link.client().attach(side.call(() -> link.host().grant(domain.expose(memory))));
  }

  protected static long word(SharedMemory memory, int position) {
    return memory.buffer().order(ByteOrder.LITTLE_ENDIAN).getLong(position);
  }

  protected static byte[] randomBytes(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }

  protected static void assertFails(Reason reason, String text, Runnable action) {
    TransportException failure = catchThrowableOfType(TransportException.class, action::run);
    assertThat(failure).hasMessageContaining(text);
    assertThat(failure.reason()).isEqualTo(reason);
  }

  @Test
  void readsWordsAndBytes() {
    byte[] data = randomBytes(1_500_001);
    SharedMemory memory = allocate(data.length, Access.READ_ONLY);
    memory.buffer().put(data);
    Link link = connect();
    RemoteRegion remote = attach(link, memory);
    ReadBuffer buffer = link.client().allocateReadBuffer(data.length + 100);

    int at = remote.read(3, data.length - 3, buffer, 100);
    ByteBuffer copy = ByteBuffer.allocate(data.length + 1);
    remote.copyTo(0, data.length, copy, 1);

    assertThat(buffer.view().slice(at, data.length - 3).mismatch(ByteBuffer.wrap(data).position(3)))
        .isEqualTo(-1);
    assertThat(buffer.view().isReadOnly()).isTrue();
    assertThat(buffer.view().order()).isEqualTo(ByteOrder.BIG_ENDIAN);
    assertThat(copy.position(1).mismatch(ByteBuffer.wrap(data))).isEqualTo(-1);
    assertThat(remote.readLong(64)).isEqualTo(word(memory, 64));
  }

  @Test
  void postedReadsAreFlushedOneByOne() {
    int partBytes = 300_000;
    byte[] data = randomBytes(2 * partBytes);
    SharedMemory memory = allocate(data.length, Access.READ_ONLY);
    memory.buffer().put(data);
    Link link = connect();
    RemoteRegion remote = attach(link, memory);
    ReadBuffer buffer = link.client().allocateReadBuffer(data.length);

    int first = remote.postRead(0, partBytes, buffer, 0);
    long afterFirst = link.client().workRequests();
    int second = remote.postRead(partBytes, partBytes, buffer, partBytes);

    link.client().flush(afterFirst);
    assertThat(buffer.view().slice(first, partBytes))
        .isEqualTo(ByteBuffer.wrap(data, 0, partBytes));
    link.client().flush();
    assertThat(buffer.view().slice(second, partBytes))
        .isEqualTo(ByteBuffer.wrap(data, partBytes, partBytes));
  }

  @Test
  void aPublishedWordFollowsTheWritesBeforeIt() {
    byte[] data = randomBytes(1_000_003);
    SharedMemory memory = allocate(8 + data.length, Access.READ_WRITE);
    RemoteRegion remote = attach(connect(), memory);

    ByteBuffer source = ByteBuffer.wrap(data).asReadOnlyBuffer();
    for (int at = 0, size = 1; at < data.length; at += size, size *= 2) {
      remote.write(8L + at, source, at, Math.min(size, data.length - at));
    }
    remote.writeLong(0, 7);

    eventually(() -> assertThat(word(memory, 0)).isEqualTo(7));
    assertThat(memory.buffer().position(8).mismatch(ByteBuffer.wrap(data))).isEqualTo(-1);
  }

  @Test
  void atomicsReturnTheOldValue() {
    SharedMemory memory = allocate(16, Access.READ_WRITE);
    Link link = connect();
    RemoteRegion remote = attach(link, memory);

    assertThat(link.client().supportsAtomics()).isTrue();
    assertThat(remote.fetchAndAdd(8, 0x0102)).isZero();
    assertThat(remote.compareAndSwap(8, 1, 9)).isEqualTo(0x0102);
    assertThat(remote.compareAndSwap(8, 0x0102, 0)).isEqualTo(0x0102);
    for (int i = 0; i < 300; i++) {
      remote.postCompareAndSwap(8, i, i + 1L);
    }
    assertThat(remote.readLong(8)).isEqualTo(300);
  }

  @Test
  void atomicsOfTwoEndpointsLoseNoUpdate() {
    SharedMemory memory = allocate(8, Access.READ_WRITE);
    List<RemoteRegion> both = List.of(attach(connect(), memory), attach(connect(), memory));

    both.parallelStream()
        .forEach(remote -> IntStream.range(0, 300).forEach(i -> remote.fetchAndAdd(0, 1)));

    assertThat(word(memory, 0)).isEqualTo(600);
  }

  @Test
  void anExposedFileShowsLaterWrites() throws IOException {
    Path path = Files.write(folder.resolve("0.segment"), new byte[20_000]);
    Link link = connect();
    RemoteRegion remote =
        link.client().attach(side.call(() -> link.host().grant(domain.exposeFile(path, 5001, 99))));
    ReadBuffer buffer = link.client().allocateReadBuffer(99);

    try (FileChannel file = FileChannel.open(path, StandardOpenOption.WRITE)) {
      file.write(ByteBuffer.allocate(4).putInt(0, 42), 5011);
    }
    int at = remote.read(10, 4, buffer, 0);

    assertThat(buffer.view().getInt(at)).isEqualTo(42);
    assertThat(remote.length()).isEqualTo(99);
    assertThat(remote.access()).isEqualTo(Access.READ_ONLY);
  }

  @Test
  void refusesToExposeWhatAFileDoesNotHold() throws IOException {
    Path path = Files.write(folder.resolve("0.segment"), new byte[100]);

    assertThatThrownBy(() -> side.call(() -> domain.exposeFile(path, 1, 100)))
        .hasMessageContaining("which has 100");
    assertFails(
        Reason.FAILED,
        "absent",
        () -> side.call(() -> domain.exposeFile(folder.resolve("absent"), 0, 1)));
  }

  @Test
  void aBadCallIsRefusedAndBreaksNothing() {
    Link link = connect();
    RemoteRegion remote = attach(link, allocate(64, Access.READ_ONLY));

    assertThatThrownBy(() -> remote.writeLong(0, 1))
        .isInstanceOf(UnsupportedOperationException.class);
    assertThatThrownBy(() -> remote.readLong(64)).isInstanceOf(IndexOutOfBoundsException.class);
    assertThatThrownBy(() -> remote.readLong(-8)).isInstanceOf(IndexOutOfBoundsException.class);
    assertThatThrownBy(() -> remote.readLong(4)).isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> remote.copyTo(0, 9, ByteBuffer.allocate(8), 0))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThat(remote.readLong(56)).isZero();
  }

  @Test
  void aRegionOfAnotherDomainCannotBeGranted() {
    Link link = connect();
    SharedMemory memory = allocate(8, Access.READ_ONLY);
    Region foreign = side.call(() -> side.host.newDomain().expose(memory));

    assertThatThrownBy(() -> side.call(() -> link.host().grant(foreign)))
        .hasMessageContaining("another domain");
  }

  @Test
  void grantsMayPrecedeTheConnectionAndBeAttachedInAnyOrder() {
    SharedMemory memory = allocate(8, Access.READ_ONLY);
    memory.buffer().order(ByteOrder.LITTLE_ENDIAN).putLong(0, 5);
    Link link = offer();
    Region region = side.call(() -> domain.expose(memory));
    // More than a Unix socket holds.
    List<byte[]> grants =
        side.call(() -> Stream.generate(() -> link.host().grant(region)).limit(600).toList());

    link.client().connect(link.host().answer());

    for (int i : new int[] {599, 0, 300}) {
      assertThat(link.client().attach(grants.get(i)).readLong(0)).isEqualTo(5);
    }
  }

  @Test
  void everyDoorbellIsHeard() {
    Link link = connect();
    for (int rung = 1; rung <= 40; rung++) {
      int expected = rung;
      link.client().ringDoorbell();
      eventually(() -> assertThat(link.heard().doorbells).hasValue(expected));
    }
  }

  @Test
  void anIntakeIsHeardOnItsOwnPollerWhileTheHostThreadIsStuck() {
    Poller first = Poller.open();
    Poller second = Poller.open();
    opened.addAll(List.of(first, second)); // They must outlive the host.
    Link link = connect();
    var heardFirst = new AtomicInteger();
    var heardSecond = new AtomicInteger();
    SharedMemory memory = allocate(Intake.HEADER_BYTES + 64, Access.READ_WRITE);
    Intake older = openIntake(link, memory, first, heardFirst);
    Intake newer =
        openIntake(
            link, allocate(Intake.HEADER_BYTES + 64, Access.READ_WRITE), second, heardSecond);
    Outlet one = link.client().attach(side.call(older::grant)).openOutlet(Intake.HEADER_BYTES);
    Outlet two = link.client().attach(side.call(newer::grant)).openOutlet(Intake.HEADER_BYTES);
    CompletableFuture<Void> stuck = new CompletableFuture<>();
    CompletableFuture<Void> released = new CompletableFuture<>();
    CompletableFuture<Void> host = side.submit(() -> stuck.complete(null) ? released.join() : null);
    stuck.join();

    // More rounds than there are credits, and round and round the ring.
    ByteBuffer bytes = ByteBuffer.wrap(randomBytes(40 * 7));
    try {
      for (int rung = 1, count = 7; rung <= 40; rung++, count += 7) {
        one.write(count - 7, bytes, count - 7, 7);
        one.publish(count);
        assertThat(one.flush()).isTrue();
        awaitHeard(first, heardFirst, rung);
        assertThat(older.poll()).isEqualTo(count);
        for (int at = count - 7; at < count; at++) {
          assertThat(memory.buffer().get(Intake.HEADER_BYTES + at % 64)).isEqualTo(bytes.get(at));
        }
        one.onConsumed(count);
        assertThat(older.sleep()).isEqualTo(count);
      }
    } finally {
      released.complete(null);
    }
    host.join();
    side.run(older::close);
    two.publish(1);
    two.flush();

    awaitHeard(second, heardSecond, 1);
    assertThat(link.heard().doorbells).hasValue(0);
  }

  private Intake openIntake(Link link, SharedMemory memory, Poller poller, AtomicInteger heard) {
    return side.call(
        () ->
            link.host()
                .openIntake(
                    domain.expose(memory, Ordering.RELAXED), poller, heard::incrementAndGet));
  }

  @Test
  void aMirrorShowsWhatTheHostWritesWithNoRequestOfTheClients() {
    Link link = connect();
    int length = 32 * 1024; // More than the host sends at once.
    SharedMemory memory = allocate(64 + length, Access.READ_ONLY);
    ByteBuffer source = memory.buffer().slice(64, length);
    Mirror mirror = attach(link, memory).openMirror(64, length);
    MirrorSource host = side.call(() -> link.host().openMirror(source));
    long requests = link.client().workRequests();

    source.put(0, randomBytes(length));
    host.mark(0, length);
    host.connect(mirror.address());
    eventually(() -> assertThat(mirror.view().mismatch(source)).isEqualTo(-1));
    source.putLong(800, 5);
    host.mark(800, Long.BYTES);
    host.flush();

    eventually(() -> assertThat(mirror.view().getLong(800)).isEqualTo(5));
    assertThat(link.client().workRequests()).isEqualTo(requests);
    host.close();
    mirror.close();
  }

  private static void awaitHeard(Poller poller, AtomicInteger heard, int expected) {
    eventually(
        () -> {
          poller.poll(1_000_000);
          assertThat(heard).hasValue(expected);
        });
  }

  @Test
  void worksWhileTheHostThreadIsStuck() {
    Link link = connect();
    RemoteRegion remote = attach(link, allocate(8, Access.READ_WRITE));
    CompletableFuture<Void> stuck = new CompletableFuture<>();
    CompletableFuture<Void> released = new CompletableFuture<>();
    CompletableFuture<Void> host = side.submit(() -> stuck.complete(null) ? released.join() : null);
    stuck.join();

    try {
      for (int i = 0; i < 100; i++) {
        link.client().ringDoorbell();
        assertThat(remote.fetchAndAdd(0, 1)).isEqualTo(i);
      }
    } finally {
      released.complete(null);
    }

    host.join();
    eventually(() -> assertThat(link.heard().doorbells).hasPositiveValue());
    assertThat(link.heard().failures).isEmpty();
  }

  @Test
  void useAfterCloseThrowsOrReadsZeros() {
    SharedMemory memory = allocate(8, Access.READ_ONLY);
    memory.buffer().putLong(-1);
    Link link = connect();
    RemoteRegion remote = attach(link, memory);
    ReadBuffer buffer = link.client().allocateReadBuffer(8);
    remote.read(0, 8, buffer, 0);
    ByteBuffer view = buffer.view();

    link.client().close();
    memory.close();

    assertThatThrownBy(() -> remote.readLong(0)).isInstanceOf(IllegalStateException.class);
    if (Runtime.version().feature() >= 22) {
      assertThatThrownBy(() -> view.get(0)).isInstanceOf(IllegalStateException.class);
      assertThatThrownBy(() -> word(memory, 0)).isInstanceOf(IllegalStateException.class);
    } else {
      side.run(domain::close);
      eventually(() -> assertThat(List.of(view.getLong(0), word(memory, 0))).containsOnly(0L));
    }
  }

  @Test
  void anAbortFailsOperationsAndLeavesViewsReadable() {
    SharedMemory memory = allocate(8, Access.READ_ONLY);
    memory.buffer().putLong(0x0303_0303_0303_0303L);
    Link link = connect();
    RemoteRegion remote = attach(link, memory);
    ReadBuffer buffer = link.client().allocateReadBuffer(8);
    int at = remote.read(0, 8, buffer, 0);

    side.run(() -> link.client().abort("the control connection ended"));

    assertFails(Reason.FAILED, "the control connection ended", () -> remote.readLong(0));
    assertThat(buffer.view().get(at)).isEqualTo((byte) 3);
  }

  @Test
  void malformedMessagesAreRefused() {
    Link link = connect();
    byte[] newer = link.client().offer();
    newer[1] = 9;
    byte[] cut = Arrays.copyOf(link.host().answer(), 5);
    Endpoint fresh = closeLater(Endpoint.open(transport(), address()));

    assertFails(
        Reason.MALFORMED, "version 9", () -> side.call(() -> domain.accept(newer, link.heard())));
    assertFails(Reason.MALFORMED, "cut short", () -> fresh.connect(cut));
    assertFails(Reason.MALFORMED, "another kind", () -> link.client().attach(new byte[0]));
  }

  @Test
  void operationsAllocateNothing() {
    Link link = connect();
    RemoteRegion remote = attach(link, allocate(1024, Access.READ_WRITE));
    ReadBuffer buffer = link.client().allocateReadBuffer(1024);
    ByteBuffer bytes = ByteBuffer.allocate(1000);
    var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

    // The first rounds link and compile the calls, which does allocate.
    eventually(
        () -> {
          long before = threads.getCurrentThreadAllocatedBytes();
          for (int i = 0; i < 100; i++) {
            remote.write(8, bytes, 0, 1000);
            remote.writeLong(0, remote.readLong(0) + remote.fetchAndAdd(0, 1));
            remote.postCompareAndSwap(0, 0, 1);
            link.client().ringDoorbell();
            remote.read(0, 1024, buffer, 0);
            remote.copyTo(0, 1000, bytes, 0);
          }
          assertThat(threads.getCurrentThreadAllocatedBytes() - before).isZero();
        });
  }

  @Test
  void connectionsEndedInEveryWayLeaveNothingBehind() throws IOException {
    Path path = Files.write(folder.resolve("0.segment"), new byte[4096]);
    Holdings idle = Holdings.now();

    for (int round = 0; round < rounds(); round++) {
      try (SharedMemory memory = SharedMemory.allocate("round", 4096, Access.READ_WRITE)) {
        endOneConnection(round % 6, memory, path);
      }
    }

    awaitHoldings(idle);
  }

  private void endOneConnection(int way, SharedMemory memory, Path path) {
    Link link = offer();
    Region ring = side.call(() -> domain.expose(memory));
    Region window = side.call(() -> domain.exposeFile(path, 0, 4096));
    List<byte[]> grants =
        side.call(() -> List.of(link.host().grant(ring), link.host().grant(window)));
    if (way > 0) {
      link.client().connect(link.host().answer());
    }
    if (way > 1) {
      RemoteRegion remote = link.client().attach(grants.get(0));
      remote.writeLong(0, 1);
      assertThat(remote.fetchAndAdd(0, 1)).isEqualTo(1);
      remote.postCompareAndSwap(0, 2, 3);
      link.client().ringDoorbell();
    }
    switch (way) {
      case 3 -> link.client().close();
      case 4 -> link.client().abort("a missed heartbeat");
      case 5 -> side.run(ring::close);
      default -> side.run(link.host()::close);
    }
    side.run(
        () ->
            List.<Runnable>of(link.host()::close, ring::close, window::close)
                .forEach(Runnable::run));
    link.client().close();
  }
}
