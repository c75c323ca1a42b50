package io.penstock.rdma.verbs;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.rdma.Device;
import io.penstock.rdma.Domain;
import io.penstock.rdma.Ordering;
import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.ReadBuffer;
import io.penstock.rdma.RemoteRegion;
import io.penstock.rdma.WorkCounts;
import io.penstock.rdma.WorkCounts.Work;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What soft-RoCE forgives and a NIC does not. */
@EnabledOnOs(OS.LINUX)
class NicRulesTest {
  private final FakeVerbs verbs = new FakeVerbs();
  private final FakeRig rig = new FakeRig(verbs);
  private final Domain domain = rig.host.newDomain();

  @AfterEach
  void nothingIsLeft() {
    rig.close();
  }

  @Test
  void aDeviceWithoutAtomicsStillReadsAndWrites() {
    verbs.addDevice("nic0", 1024, false, false);
    FakeRig.Link link = rig.connect(domain);

    link.remote().writeLong(8, 5);

    assertThat(link.client().supportsAtomics()).isFalse();
    assertThatThrownBy(() -> link.remote().fetchAndAdd(8, 1)).hasMessageContaining("no atomics");
    assertThat(link.remote().readLong(8)).isEqualTo(5);
  }

  @Test
  void bigEndianAtomicRepliesAreFoundOutAndUndone() {
    verbs.swapsAtomicReplies = true;
    RemoteRegion remote = rig.connect(domain).remote();

    remote.writeLong(0, 0x0102);

    assertThat(remote.compareAndSwap(0, 0x0102, 3)).isEqualTo(0x0102);
    assertThat(remote.fetchAndAdd(0, 1)).isEqualTo(3);
  }

  @Test
  void bothEndsUseTheLowerMtu() {
    verbs.addDevice("nic0", 512, false, true);

    rig.connect(domain);

    assertThat(verbs.all(FakeQueuePair.class)).extracting(end -> end.mtuBytes).containsOnly(512);
  }

  @Test
  void aNicIsPreferredToSoftRoce() {
    verbs.devices.clear();
    verbs.addDevice("rxe0", 1024, true, true);
    verbs.addDevice("nic0", 1024, false, true);

    assertThat(rig.open().device().map(Device::name)).contains("nic0");
    assertThatThrownBy(
            () ->
                new PortSurvey(verbs, RdmaSettings.DEFAULTS)
                    .carrying(InetAddress.getLoopbackAddress()))
        .hasMessageContainingAll("no RDMA device carries 127.0.0.1", "rxe0", "nic0");
  }

  @Test
  void dataSurvivesCompletionsThatComeLateAndOutOfOrder() {
    verbs.reorders = new Random(1);
    verbs.maxCompletionsPerPoll = 1;
    rig.timeout = Duration.ofMinutes(1);
    FakeRig.Link link = rig.connect(domain);
    byte[] data = new byte[1 << 20];
    new Random(2).nextBytes(data);
    ReadBuffer buffer = link.client().allocateReadBuffer(data.length);

    for (int at = 0; at < data.length; at += 1001) {
      link.remote().write(at, ByteBuffer.wrap(data), at, Math.min(1001, data.length - at));
    }
    link.remote().read(0, data.length, buffer, 0);

    assertThat(buffer.view().mismatch(ByteBuffer.wrap(data))).isEqualTo(-1);
  }

  @Test
  void aPostedReadIsThereOnceFlushedWhateverCompletesBeforeIt() {
    rig.timeout = Duration.ofMinutes(1); // A wait takes several polls here.
    FakeRig.Link link = rig.connect(domain);
    byte[] data = new byte[300];
    new Random(3).nextBytes(data);
    link.remote().write(0, ByteBuffer.wrap(data), 0, data.length);
    link.client().flush();
    verbs.reorders = new Random(4);
    verbs.maxCompletionsPerPoll = 1;
    ReadBuffer buffer = link.client().allocateReadBuffer(data.length);

    // Five are always under way, and there are more in all than the queue has slots.
    long before = link.client().workRequests();
    for (int next = 0, taken = -5; next < data.length; next++, taken++) {
      link.remote().postRead(next, 1, buffer, next);
      if (taken >= 0) {
        link.client().flush(before + taken + 1);
        assertThat(buffer.view().get(taken)).as("byte %d", taken).isEqualTo(data[taken]);
      }
    }
  }

  @Test
  void aCompletionOfAnotherQueuePairIsIgnored() {
    FakeRig.Link link = rig.connect(domain);
    verbs
        .all(FakeVerbs.CompletionQueue.class)
        .forEach(queue -> queue.add(new FakeVerbs.Completion(-1, Ibv.WC_WR_FLUSH_ERR, () -> {})));

    rig.loop.turn(0);

    assertThat(link.remote().readLong(0)).isZero();
    assertThat(link.heard().failures).isEmpty();
  }

  @Test
  void doorbellsNeverOutrunTheirReceivesAndResumeOnceHeard() {
    FakeRig.Link link = rig.connect(domain);

    for (int round = 1; round <= 3; round++) {
      IntStream.range(0, 100).forEach(i -> link.client().ringDoorbell());
      rig.loop.turn(0);
      assertThat(link.heard().doorbells).hasValue(round);
    }
  }

  @Test
  void writesArePostedInOneCallWithTheWordThatPublishesThem() {
    FakeRig.Link link = rig.connect(domain);
    long requests = link.client().workRequests();
    verbs.postCalls = 0;
    verbs.withholdsCompletions = true;

    link.remote().write(8, ByteBuffer.allocate(100), 0, 100);
    link.remote().write(200, ByteBuffer.allocate(100), 0, 100);
    link.remote().writeLong(0, 1);

    assertThat(verbs.postCalls).isOne();
    assertThat(link.client().workRequests()).isEqualTo(requests + 3);
  }

  @ParameterizedTest
  @EnumSource
  void aWordPublishesEarlierWritesOnlyInStrictMemory(Ordering ofTheWord) {
    FakeRig.Link link = rig.connect(domain);
    RemoteRegion data =
        link.client().attach(link.host().grant(domain.expose(rig.memory, Ordering.RELAXED)));
    RemoteRegion word =
        link.client().attach(link.host().grant(domain.expose(rig.memory, ofTheWord)));
    ByteBuffer memory = rig.memory.buffer();
    byte[] bytes = new byte[1 << 16];
    new Random(5).nextBytes(bytes);
    ByteBuffer sent = ByteBuffer.wrap(bytes);
    var publishedEarly = new AtomicBoolean();
    verbs.onLanding =
        () -> {
          if (memory.getLong(0) != 0 && !memory.slice(8, bytes.length).equals(sent)) {
            publishedEarly.set(true);
          }
        };

    data.write(8, sent, 0, bytes.length);
    word.writeLong(0, 1);
    link.client().flush();

    assertThat(publishedEarly.get()).isEqualTo(ofTheWord == Ordering.RELAXED);
  }

  @Test
  void workIsCounted() {
    FakeRig.Link link = rig.connect(domain);
    ReadBuffer buffer = link.client().allocateReadBuffer(8);
    WorkCounts counts = WorkCounts.process();
    Map<Work, Long> before = Stream.of(Work.values()).collect(toMap(work -> work, counts::count));
    counts.resetMostReadsInFlight();

    link.remote().write(0, ByteBuffer.allocate(8), 0, 8);
    IntStream.range(0, 3).forEach(at -> link.remote().postRead(at, 1, buffer, at));
    link.client().flush();

    assertThat(Stream.of(Work.READS, Work.WRITES, Work.ATOMICS, Work.POST_CALLS, Work.WAITS))
        .map(work -> counts.count(work) - before.get(work))
        .containsExactly(3L, 1L, 0L, 3L, 1L);
    assertThat(counts.mostReadsInFlight()).isEqualTo(3);
  }
}
