package io.penstock.rdma.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.rdma.Access;
import io.penstock.rdma.Domain;
import io.penstock.rdma.Intake;
import io.penstock.rdma.Ledger.Item;
import io.penstock.rdma.Mirror;
import io.penstock.rdma.MirrorSource;
import io.penstock.rdma.Ordering;
import io.penstock.rdma.Outlet;
import io.penstock.rdma.SharedMemory;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.WorkCounts;
import io.penstock.rdma.WorkCounts.Work;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Outlets and mirrors, on a device that is as strict as a card. */
@EnabledOnOs(OS.LINUX)
class StreamRulesTest {
  private static final int DATA = Intake.HEADER_BYTES;
  private static final int RUNS_PER_OUTLET = Switchboard.CREDITS * 3 / 4;

  private final FakeVerbs verbs = new FakeVerbs();
  private final FakeRig rig = new FakeRig(verbs);
  private final Domain domain = rig.host.newDomain();
  private final FakeRig.Link link = rig.connect(domain);
  private final List<SharedMemory> memories = new ArrayList<>();

  /** Both ends of a stream whose every byte follows from its place. */
  private final class Stream {
    final int capacity;
    final ByteBuffer ring;
    final Intake intake;
    final Outlet outlet;
    long written;
    long consumed;
    boolean awake;

    Stream(int capacity) {
      this.capacity = capacity;
      SharedMemory memory = SharedMemory.allocate("ring", DATA + capacity, Access.READ_WRITE);
      memories.add(memory);
      ring = memory.buffer();
      intake =
          link.host()
              .openIntake(domain.expose(memory, Ordering.RELAXED), rig.loop, () -> awake = true);
      outlet = link.client().attach(intake.grant()).openOutlet(DATA);
    }

    void write(int length) {
      ByteBuffer bytes = ByteBuffer.allocate(length);
      for (int i = 0; i < length; i++) {
        bytes.put(i, byteAt(written + i));
      }
      outlet.write(written, bytes, 0, length);
      written += length;
      outlet.publish(written);
    }

    void consumeTo(long count) {
      for (; consumed < count; consumed++) {
        if (ring.get(DATA + (int) (consumed % capacity)) != byteAt(consumed)) {
          throw new AssertionError("byte " + consumed + " was published before it had landed");
        }
      }
      outlet.onConsumed(consumed);
    }

    private static byte byteAt(long count) {
      return (byte) (count % 251);
    }
  }

  @AfterEach
  void nothingIsLeft() {
    memories.forEach(SharedMemory::close);
    rig.close();
  }

  @Test
  void aBatchTakesOnePostOfAtMostTwoRequestsAndNoWaitOnEveryLap() {
    var stream = new Stream(1 << 20);
    long waits = WorkCounts.process().count(Work.WAITS);
    List<Long> chains = new ArrayList<>();

    for (int batch = 0; batch < 12; batch++) {
      long requests = link.client().workRequests();
      verbs.postCalls = 0;
      stream.write((256 << 10) + 64);
      assertThat(stream.outlet.flush()).isTrue();
      assertThat(verbs.postCalls).isOne();
      chains.add(link.client().workRequests() - requests);
      stream.consumeTo(stream.intake.poll());
    }

    assertThat(stream.consumed).isEqualTo(stream.written);
    assertThat(chains).containsOnly(1L, 2L);
    assertThat(WorkCounts.process().count(Work.WAITS)).isEqualTo(waits);
  }

  @Test
  void aFrozenHostIsNeitherOverrunNorWaitedFor() {
    var stream = new Stream(4096);
    long requests = link.client().workRequests();
    for (int i = 0; i < 1000; i++) {
      stream.write(4);
      assertThat(stream.outlet.flush()).isEqualTo(i < RUNS_PER_OUTLET);
    }
    assertThat(link.client().workRequests() - requests).isEqualTo(RUNS_PER_OUTLET);

    stream.consumeTo(stream.intake.poll());
    assertThat(stream.outlet.flush()).isTrue();

    stream.consumeTo(stream.intake.poll());
    assertThat(stream.consumed).isEqualTo(4000);
  }

  @Test
  void intakesThatAreHeldUpLeaveAnotherAllItsCredits() {
    var other = new Stream(4096);
    for (int heldUp = 1; heldUp <= 2 * Switchboard.CREDITS; heldUp++) {
      var stuck = new Stream(4096);
      for (int i = 0; i < 100; i++) {
        stuck.write(4);
        stuck.outlet.flush();
      }

      for (int runs : List.of(1, RUNS_PER_OUTLET)) {
        for (int i = 0; i < runs; i++) {
          other.write(4);
          assertThat(other.outlet.flush()).as("beside %d that are held up", heldUp).isTrue();
        }
        other.consumeTo(other.intake.poll());
      }
      assertThat(other.consumed).isEqualTo(other.written);
    }
    assertThat(link.heard().failures).isEmpty();
  }

  @Test
  void aStreamFlowsWhileAnotherThreadIsInsideTheRegistrationOfAnOutlet() {
    var stream = new Stream(4096);
    CompletableFuture<Outlet> opened = openOutletSlowly();

    stream.write(100);
    assertThat(stream.outlet.flush()).isTrue();
    stream.consumeTo(stream.intake.poll());
    assertThat(stream.consumed).isEqualTo(100);
    assertThat(verbs.resolver.isResolving()).isTrue();

    verbs.resolver.finish();
    assertThat(opened).isCompleted();
  }

  @Test
  void closingAnEndpointOutlastsARegistrationAndUndoesIt() {
    var unused = openOutletSlowly();

    link.client().close();

    assertThat(verbs.resolver.isResolving()).isFalse();
    verbs.resolver.finish();
    assertThat(rig.counted(Item.DOMAINS)).as("the host's alone").isOne();
  }

  private CompletableFuture<Outlet> openOutletSlowly() {
    byte[] grant = new Stream(1 << 20).intake.grant();
    verbs.registersSlowly = true;
    return CompletableFuture.supplyAsync(
        () -> link.client().attach(grant).openOutlet(DATA), verbs.resolver);
  }

  @Test
  void noScheduleLosesAWakeUpOrShowsAnOldLap() {
    List<Stream> streams = List.of(new Stream(4096), new Stream(4096), new Stream(8192));
    var random = new Random(1);
    for (int round = 0; round < 300; round++) {
      for (int steps = random.nextInt(150); steps > 0; steps--) {
        Stream stream = streams.get(random.nextInt(streams.size()));
        int room = stream.capacity - (int) (stream.written - stream.consumed);
        switch (random.nextInt(round % 2 == 0 ? 8 : 40)) {
          case 0 -> rig.loop.turn(0);
          case 1 -> link.client().ringDoorbell();
          case 2, 3 -> work(stream, random.nextBoolean());
          default -> {
            stream.write(Math.min(room, random.nextInt(1 << random.nextInt(13))));
            stream.outlet.flush();
          }
        }
      }
      // From here on a stream is looked at only if it was woken.
      for (int turn = 0; turn < 6; turn++) {
        streams.forEach(stream -> stream.outlet.flush());
        rig.loop.turn(0);
        streams.forEach(stream -> work(stream, true));
      }
      assertThat(streams).as("round %d", round).allMatch(each -> each.consumed == each.written);
    }
    assertThat(link.heard().failures).isEmpty();
  }

  @Test
  void anIntakeThatSleepsOnBytesItCannotTakeYetKeepsNobodyFromWaking() {
    var full = new Stream(4096);
    var other = new Stream(4096);
    full.write(8);
    full.outlet.flush();
    assertThat(full.intake.sleep()).isEqualTo(8);

    for (Stream stream : List.of(other, other, full)) {
      stream.awake = false;
      stream.write(8);
      stream.outlet.flush();
      rig.loop.turn(0);
      assertThat(stream.awake).as("woken at byte %d", stream.written).isTrue();
      work(stream, true);
    }
  }

  private static void work(Stream stream, boolean thenSleep) {
    if (stream.awake && thenSleep) {
      stream.awake = false;
      stream.consumeTo(stream.intake.sleep());
    } else if (stream.awake) {
      stream.consumeTo(stream.intake.poll());
    }
  }

  @Test
  void aPeerThatTakesNothingCostsNoMoreThanTheSlotsAndThenGetsTheLatest() {
    ByteBuffer source = ByteBuffer.allocate(4096);
    Mirror mirror = link.remote().openMirror(0, source.capacity());
    MirrorSource host = link.host().openMirror(source);
    host.connect(mirror.address());
    long writes = WorkCounts.process().count(Work.WRITES);
    verbs.withholdsCompletions = true;

    for (int i = 0; i < 10_000; i++) {
      int position = i * 24 % source.capacity();
      source.putLong(position, i);
      host.mark(position, Long.BYTES);
      host.flush();
    }
    assertThat(WorkCounts.process().count(Work.WRITES) - writes).isEqualTo(Pushes.SLOTS);

    verbs.withholdsCompletions = false;
    rig.loop.turn(0);
    rig.loop.turn(0);
    assertThat(mirror.view().mismatch(source)).isEqualTo(-1);
  }

  @Test
  void aClosedMirrorStaysRegisteredUntilItsSourceHasWrittenItsLast() {
    long regions = rig.counted(Item.REGIONS);
    Mirror mirror = link.remote().openMirror(0, 64);
    MirrorSource host = link.host().openMirror(ByteBuffer.allocate(64));
    host.connect(mirror.address());

    mirror.close();
    host.mark(0, 64);
    host.flush();
    rig.passSeconds(1);
    assertThat(rig.counted(Item.REGIONS)).isEqualTo(regions + 1);

    host.close();
    rig.passSeconds(1);
    assertThat(rig.counted(Item.REGIONS)).isEqualTo(regions);
    assertThat(link.heard().failures).isEmpty();
  }

  @Test
  void aWrongAddressEndsItsOwnEndpointAndNoOther() {
    FakeRig.Link other = rig.connect(domain);
    MirrorSource host = link.host().openMirror(ByteBuffer.allocate(64));
    assertThatThrownBy(() -> host.connect(link.remote().openMirror(0, 8).address()))
        .isInstanceOf(TransportException.class);

    Mirror others = other.remote().openMirror(0, 64);
    host.connect(others.address());
    host.close();
    rig.loop.turn(0);

    assertThat(link.heard().failures).hasSize(1);
    assertThat(other.remote().readLong(0)).isZero();
  }

  @Test
  void aClosedOutletGivesItsMemoryBack() {
    var stream = new Stream(1 << 16);
    stream.write(100);
    stream.outlet.flush();
    stream.consumeTo(stream.intake.poll());
    long pinned = rig.counted(Item.PINNED_BYTES);

    stream.outlet.close();

    assertThat(rig.counted(Item.PINNED_BYTES)).isEqualTo(pinned - stream.capacity);
  }
}
