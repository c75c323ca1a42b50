package io.penstock.rdma.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.rdma.Domain;
import io.penstock.rdma.Endpoint;
import io.penstock.rdma.HostEndpoint;
import io.penstock.rdma.HostThread;
import io.penstock.rdma.Ledger.Item;
import io.penstock.rdma.Ordering;
import io.penstock.rdma.Region;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Registering and connecting on another thread. The rig checks that nothing is left. */
class SlowCallsTest {
  private final FakeVerbs verbs = new FakeVerbs();
  @AutoClose private final FakeRig rig = new FakeRig(verbs);
  private final Domain domain = rig.host.newDomain();
  private final Queue<Runnable> worker = new ArrayDeque<>();
  private Path file;

  @BeforeEach
  void writeFile(@TempDir Path folder) throws IOException {
    file = Files.write(folder.resolve("log"), new byte[] {7, 0, 0, 0, 0, 0, 0, 0});
  }

  @Test
  void othersAreServedWhileAnAddressIsResolvedAndAWindowRegistered() {
    Endpoint client = rig.open();
    var end = domain.accept(client.offer(), new HostThread.Heard(), worker::add);
    var window = domain.exposeFile(file, 0, 8, worker::add);

    assertThat(rig.connect(domain).remote().readLong(0)).isZero();
    work();
    assertThat(end).as("before the host's thread has had a turn").isNotDone();
    rig.loop.turn(0);

    client.connect(end.getNow(null).answer());
    assertThat(client.attach(end.getNow(null).grant(window.getNow(null))).readLong(0)).isEqualTo(7);
  }

  @Test
  void aRingIsRegisteredByTheWorker() {
    FakeRig.Link link = rig.connect(domain);
    int regions = verbs.all(FakeVerbs.MemoryRegion.class).size();
    CompletableFuture<Region> ring = domain.expose(rig.memory, Ordering.RELAXED, worker::add);
    rig.loop.turn(0);
    assertThat(verbs.all(FakeVerbs.MemoryRegion.class)).hasSize(regions);

    work();
    assertThat(verbs.all(FakeVerbs.MemoryRegion.class)).hasSize(regions + 1);
    rig.loop.turn(0);

    link.client().attach(link.host().grant(ring.join())).writeLong(0, 7);
    link.client().flush();
    assertThat(link.remote().readLong(0)).isEqualTo(7);
  }

  @Test
  void aLinkWorksWhileTheDeviceIsInsideAnothersResolution() {
    FakeRig.Link link = rig.connect(domain);
    CompletableFuture<HostEndpoint> end = accept(verbs.resolver);

    link.client().ringDoorbell();
    rig.passSeconds(1);
    assertThat(link.heard().doorbells).hasValue(1);
    assertThat(verbs.resolver.isResolving()).isTrue();

    domain.close();
    verbs.resolver.finish();
    assertThat(end).isCompletedExceptionally();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void closingTheDomainUndoesItsCalls(boolean haveRun) {
    CompletableFuture<HostEndpoint> end = accept(worker::add);
    CompletableFuture<Region> window = domain.exposeFile(file, 0, 8, worker::add);
    CompletableFuture<Region> ring = domain.expose(rig.memory, Ordering.RELAXED, worker::add);
    if (haveRun) {
      work();
    }

    domain.close();
    work();
    rig.loop.turn(0);

    assertThat(end).isCompletedExceptionally();
    assertThat(window).isCompletedExceptionally();
    assertThat(ring).isCompletedExceptionally();
    assertThat(rig.counted(Item.DOMAINS)).as("the client's alone").isOne();
  }

  @Test
  void removingTheDeviceUndoesCallsWhoseOwnerThenClosesTheDomain() {
    var end = accept(worker::add).whenComplete((accepted, failure) -> domain.close());
    var window = domain.exposeFile(file, 0, 8, worker::add);

    verbs.devices.clear();
    rig.passSeconds(1);
    work();

    assertThat(end).isCompletedExceptionally();
    assertThat(window).isCompletedExceptionally();
    assertThat(verbs.live).isEmpty();
  }

  @Test
  void aCallThatFailsOrFindsNoThreadLeavesNothing() {
    CompletableFuture<HostEndpoint> end = accept(worker::add);
    CompletableFuture<Region> window = domain.exposeFile(file, 0, 8, worker::add);
    CompletableFuture<HostEndpoint> rejected =
        accept(
            unused -> {
              throw new RejectedExecutionException();
            });

    verbs.faults = (call, kind) -> call == FakeVerbs.Call.MODIFY || call == FakeVerbs.Call.CREATE;
    work();
    rig.loop.turn(0);

    assertThat(end).isCompletedExceptionally();
    assertThat(window).isCompletedExceptionally();
    assertThat(rejected).isCompletedExceptionally();
    assertThat(rig.counted(Item.QUEUE_PAIRS)).as("the clients' alone").isEqualTo(2);
  }

  private CompletableFuture<HostEndpoint> accept(Executor executor) {
    return domain.accept(rig.open().offer(), new HostThread.Heard(), executor);
  }

  private void work() {
    while (!worker.isEmpty()) {
      worker.remove().run();
    }
  }
}
