package io.penstock.rdma.shm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.rdma.Access;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.OrdinaryUser;
import io.penstock.rdma.Pager;
import io.penstock.rdma.Poller;
import io.penstock.rdma.ProviderContract;
import io.penstock.rdma.Region;
import io.penstock.rdma.SharedMemory;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.MemoryFile;
import io.penstock.rdma.linux.UnixSocket;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HexFormat;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class ShmProviderTest extends ProviderContract {
  @Override
  protected Fabric transport() {
    return Fabric.SHM;
  }

  @Override
  protected InetAddress address() {
    return InetAddress.getLoopbackAddress();
  }

  @Override
  protected int rounds() {
    return Integer.getInteger("penstock.connections", 2000);
  }

  @Test
  void aPageWakesThePeersPollerUntilItIsTaken() {
    Link link = connect();
    Pager.Line line = side.call(() -> link.host().openPager()).orElseThrow();
    Pager pager = link.client().attachPager(line.grant());
    try (Poller poller = Poller.open()) {
      pager.wakes(poller, () -> {});
      for (int round = 0; round < 2; round++) {
        assertThat(poller.poll(0)).isZero();
        line.page();
        line.page();
        assertThat(poller.poll(0)).isOne();
        assertThat(poller.poll(0)).isOne();
        assertThat(pager.take()).isTrue();
        assertThat(pager.take()).isFalse();
      }
      assertThat(side.call(() -> link.host().openPager())).as("a second one").isEmpty();

      side.run(() -> link.host().close());
      line.page();
      assertThat(poller.poll(0)).isZero();
    }
  }

  @Test
  void aTokenAdmitsOnce() {
    Link link = connect();
    Endpoint second = closeLater(Endpoint.open(transport(), address()));

    assertFails(Reason.FAILED, "closed", () -> second.connect(link.host().answer()));
  }

  @Test
  void anotherUserReadsAFileThatItCannotOpen() throws Exception {
    Path path = Files.write(folder.resolve("0.segment"), new byte[] {42, 0, 0, 0, 0, 0, 0, 0});
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-------"));
    Link link = offer();
    byte[] grant = side.call(() -> link.host().grant(domain.exposeFile(path, 0, 8)));

    HexFormat hex = HexFormat.of();
    assertThat(OrdinaryUser.run("read", hex.formatHex(link.host().answer()), hex.formatHex(grant)))
        .contains("nobody read 42");
  }

  @Test
  void aPeerOnAnotherHostIsNamedAsTheCause() {
    byte[] elsewhere = outOfReach(UUID.randomUUID(), true);

    assertFails(Reason.OTHER_HOST, "on one host", () -> offer().client().connect(elsewhere));
  }

  @Test
  void aPeerInAnotherContainerComesWithTheStepThatIsMissing() {
    byte[] noFolder = outOfReach(ShmAnswer.THIS_KERNEL, false);
    byte[] notMounted = outOfReach(ShmAnswer.THIS_KERNEL, true);

    assertFails(Reason.UNAVAILABLE, "set shm.socket.dir", () -> offer().client().connect(noFolder));
    assertFails(
        Reason.UNAVAILABLE,
        "not in /run/penstock; mount",
        () -> offer().client().connect(notMounted));
  }

  private static byte[] outOfReach(UUID kernelId, boolean inFolder) {
    return new ShmAnswer(UUID.randomUUID(), UUID.randomUUID(), kernelId, inFolder).encode();
  }

  @Test
  void aSocketFileClearsAwayOnlyDeadSocketsHoweverLongItsPath() throws IOException {
    Path shared = Files.createDirectory(folder.resolve("long".repeat(50)));
    Path plain = Files.createFile(shared.resolve(ShmAnswer.socketName(UUID.randomUUID())));
    Path foreign = shared.resolve("another-service");
    UnixSocket.listen(foreign).close();
    SocketFile neighbour = closeLater(SocketFile.listen(shared, UUID.randomUUID()));
    SocketFile.listen(shared, UUID.randomUUID()).socket().close();

    SocketFile.listen(shared, UUID.randomUUID()).close();

    try (Stream<Path> left = Files.list(shared)) {
      assertThat(left).containsExactlyInAnyOrder(plain, foreign, neighbour.path());
    }
    UnixSocket.connect(neighbour.path()).orElseThrow().close();
  }

  @Test
  void theHostHearsThatItsPeerHasGone() {
    Link link = connect();

    link.client().close();

    eventually(() -> assertThat(link.heard().failures).hasSize(1));
  }

  @Test
  void silentConnectionsAreBoundedAndLockNoOneOut() {
    String name = ShmAnswer.socketName(ShmAnswer.decode(offer().host().answer()).socketId());
    UnixSocket oldest = closeLater(UnixSocket.connect(name).orElseThrow());
    for (int i = 0; i < Gate.MAX_STRANGERS; i++) {
      closeLater(UnixSocket.connect(name).orElseThrow());
    }

    assertThat(attach(connect(), allocate(8, Access.READ_ONLY)).readLong(0)).isZero();
    assertFails(Reason.FAILED, "closed", () -> oldest.receive(false));
  }

  @Test
  void aPeerThatTakesNoGrantsIsRefusedMore() {
    Link link = connect();
    Region region = side.call(() -> domain.expose(allocate(8, Access.READ_ONLY)));

    assertFails(
        Reason.LIMIT,
        "not attached",
        () -> side.run(() -> IntStream.range(0, 100_000).forEach(i -> link.host().grant(region))));
  }

  @Test
  void aGrantCannotReachPastItsFile() {
    Link link = connect();
    side.call(() -> link.host().grant(domain.expose(allocate(8, Access.READ_ONLY))));
    byte[] tooLong = new ShmGrant(1, 0, 1 << 20, Access.READ_ONLY).encode();

    assertFails(Reason.MALFORMED, "past the end", () -> link.client().attach(tooLong));
  }

  @Test
  void aReadOnlyGrantCannotBeMappedForWriting() {
    Link link = connect();
    side.call(() -> link.host().grant(domain.expose(allocate(8, Access.READ_ONLY))));
    byte[] writable = new ShmGrant(1, 0, 8, Access.READ_WRITE).encode();

    assertFails(Reason.FAILED, "cannot map", () -> link.client().attach(writable));
  }

  @Test
  void sealsHoldAgainstADescriptorThatIsReopened() throws IOException {
    try (FileChannel table = reopen(allocate(4096, Access.READ_ONLY));
        FileChannel ring = reopen(allocate(4096, Access.READ_WRITE))) {
      assertThatThrownBy(() -> table.write(ByteBuffer.allocate(1))).isInstanceOf(IOException.class);
      assertThatThrownBy(() -> ring.truncate(0)).isInstanceOf(IOException.class);
      assertThatThrownBy(() -> ring.write(ByteBuffer.allocate(1), 8192))
          .isInstanceOf(IOException.class);
    }
  }

  private static FileChannel reopen(SharedMemory memory) throws IOException {
    try (MemoryFile.Hold hold = ((MemoryFile) memory).hold()) {
      return FileChannel.open(
          Path.of("/proc/self/fd/" + hold.descriptor().number()), StandardOpenOption.WRITE);
    }
  }
}
