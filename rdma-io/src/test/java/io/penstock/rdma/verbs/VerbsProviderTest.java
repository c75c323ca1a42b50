package io.penstock.rdma.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.penstock.rdma.Access;
import io.penstock.rdma.Fabric;
import io.penstock.rdma.KernelCounts;
import io.penstock.rdma.Ledger;
import io.penstock.rdma.OrdinaryUser;
import io.penstock.rdma.ProviderContract;
import io.penstock.rdma.RdmaDevice;
import io.penstock.rdma.RdmaTest;
import io.penstock.rdma.Region;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.SharedMemory;
import io.penstock.rdma.SoftRoce;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@RdmaTest
class VerbsProviderTest extends ProviderContract {
  @Override
  protected Fabric transport() {
    return Fabric.RDMA;
  }

  @Override
  protected InetAddress address() {
    return RdmaDevice.address();
  }

  @Override
  protected int rounds() {
    return Integer.getInteger("penstock.connections", 36);
  }

  @Test
  void theKernelCountsWhatTheLedgerDoesAndNothingOnceAllIsClosed() {
    // The host stays open throughout: closing its context could sweep a leak away.
    KernelCounts before = RdmaDevice.kernelCounts();
    domain = side.call(side.host::newDomain);
    Link link = connect();
    attach(link, allocate(8, Access.READ_WRITE));

    assertThat(RdmaDevice.kernelCounts())
        .isEqualTo(KernelCounts.expectedBy(Ledger.process()))
        .extracting(KernelCounts::queuePairs)
        .isEqualTo(before.queuePairs() + 2);

    link.client().close();
    side.run(domain::close);
    eventually(() -> assertThat(RdmaDevice.kernelCounts()).isEqualTo(before));
  }

  @Test
  void objectsOfAThreadThatHasEndedAreStillCounted() throws InterruptedException {
    Thread maker = new Thread(this::offer);
    maker.start();
    maker.join();

    assertThat(RdmaDevice.kernelCounts()).isEqualTo(KernelCounts.expectedBy(Ledger.process()));
  }

  @Test
  void aKeyOfAnotherDomainReadsNothing() {
    Link link = connect();
    SharedMemory secret = allocate(8, Access.READ_ONLY);
    byte[] stolen =
        side.call(
            () -> {
              VerbsDomain other = (VerbsDomain) side.host.newDomain();
              return other.grant(other.expose(secret)).encode();
            });

    assertFails(Reason.FAILED, "refused access", () -> link.client().attach(stolen).readLong(0));
    eventually(() -> assertThat(link.heard().failures).hasSize(1));
  }

  @Test
  void aFileCannotBeWrittenWithAForgedGrant() throws IOException {
    Path path = Files.write(folder.resolve("0.segment"), new byte[8]);
    Link link = connect();
    VerbsGrant real =
        VerbsGrant.decode(side.call(() -> link.host().grant(domain.exposeFile(path, 0, 8))));
    byte[] forged = new VerbsGrant(real.address(), real.key(), 8, Access.READ_WRITE).encode();

    link.client().attach(forged).writeLong(0, -1);

    assertFails(Reason.FAILED, "refused access", link.client()::flush);
    assertThat(Files.readAllBytes(path)).containsOnly(0);
  }

  @Test
  void aClosedRegionIsRevoked() {
    Link link = connect();
    Region region = side.call(() -> domain.expose(allocate(8, Access.READ_ONLY)));
    RemoteRegion remote = link.client().attach(side.call(() -> link.host().grant(region)));

    side.run(region::close);

    assertFails(Reason.FAILED, "refused access", () -> remote.readLong(0));
  }

  @Test
  void aPeerWhoseHostClosesDuringAtomicsGetsAnError() {
    Link link = connect();
    SharedMemory memory = allocate(8, Access.READ_WRITE);
    RemoteRegion remote = attach(link, memory);
    CompletableFuture<Void> adding = addUntilFailure(remote);
    eventually(() -> assertThat(word(memory, 0)).isGreaterThan(10));

    side.run(domain::close);

    assertThatThrownBy(adding::join).hasCauseInstanceOf(TransportException.class);
  }

  @Test
  @Tag("guest")
  void theDeviceCanBeRemovedUnderLoadAndAddedAgain() throws IOException {
    assumeTrue(System.getenv("SOFTROCE_VM") != null, "removes the device, so only in the guest");
    String netdev = SoftRoce.netdevOf(address()).orElseThrow();
    Link idle = connect();
    CompletableFuture<Void> busy =
        addUntilFailure(attach(connect(), allocate(8, Access.READ_WRITE)));

    try {
      assertThat(SoftRoce.disable(netdev)).isPresent();

      assertThatThrownBy(busy::join).hasCauseInstanceOf(TransportException.class);
      assertFails(Reason.FAILED, "was removed", idle.client()::flush);
      assertFails(Reason.UNAVAILABLE, "no RDMA device", this::offer);
      eventually(() -> assertThat(side.resets).hasSize(1));
      assertThat(idle.heard().failures).hasSize(1);
    } finally {
      SoftRoce.enable(netdev);
    }

    eventually(() -> assertThat(side.returns).hasValue(1));
    domain = side.call(side.host::newDomain);
    assertThat(attach(connect(), allocate(8, Access.READ_WRITE)).fetchAndAdd(0, 1)).isZero();
  }

  @Test
  void anOrdinaryUserIsToldWhatLimitsIt() throws Exception {
    assertThat(OrdinaryUser.run("pin", address().getHostAddress()))
        .contains("LIMIT", "RLIMIT_MEMLOCK allows 8192 KiB", "still works");
  }

  private static CompletableFuture<Void> addUntilFailure(RemoteRegion remote) {
    return CompletableFuture.runAsync(
        () -> LongStream.range(0, 100_000_000).forEach(i -> remote.fetchAndAdd(0, 1)),
        task -> new Thread(task).start());
  }
}
