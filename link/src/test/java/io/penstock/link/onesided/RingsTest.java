package io.penstock.link.onesided;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.link.Destination;
import io.penstock.link.FeedRequest;
import io.penstock.link.WriteLink;
import io.penstock.protocol.ring.Frame;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.rdma.LockedMemory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RingsTest {
  private static final TopicPartition PARTITION = new TopicPartition("t", 0);
  private static final Uuid TOPIC_ID = new Uuid(1, 2);

  /** Two don't fit a writer's own ring. */
  private static final int BATCH_BYTES = 40 << 10;

  private final RingBroker broker = new RingBroker();
  private final List<Long> stored = new ArrayList<>();

  @Test
  void aWriterGoesOnWithItsOwnRingWhileAnotherThreadLocksALoan() {
    WriteLink link = writerThatHasAskedForALoan();
    RingBroker.Ring own = broker.rings.get(0);
    RingBroker.Ring loan = broker.rings.get(1);

    assertThat(offer(link)).isTrue();
    assertThat(loan.locked).isFalse();
    own.consume();
    own.answer(1);
    poll(link);

    broker.registrar.remove().run();
    assertThat(offer(link)).isTrue();
    assertThat(loan.sent()).isEqualTo(Frame.HEADER_BYTES + BATCH_BYTES);
  }

  @Test
  void anIdleWriterGivesBackARecalledLoanAndKeepsTheAnswersThatItHadNotTaken() {
    WriteLink link = writerThatHasAskedForALoan();
    broker.registrar.remove().run();
    RingBroker.Ring loan = broker.rings.get(1);
    assertThat(offer(link)).isTrue();
    broker.credits = 0;
    assertThat(offer(link)).isTrue();

    loan.recall();
    broker.credits = 1;
    for (int offset = 1; offset <= 2; offset++) {
      loan.consume();
      loan.answer(offset);
      assertThat(loan.released).isFalse();
      broker.timers.remove().run();
    }

    assertThat(loan.released).isTrue();
    assertThat(loan.locked).isFalse();
    assertThat(link.armWakeup(() -> {})).as("may sleep on answers that are there").isFalse();
    poll(link);
    assertThat(stored).containsExactly(0L, 1L, 2L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFollowerWhoseReportsCannotLeaveSleepsUntilItsLeaderConsumes(boolean ringIsFull) {
    var link =
        new OneSidedReadLink(broker.session, false, () -> new LockedMemory(Long.MAX_VALUE, false));
    var feed = new FeedRequest(PARTITION, TOPIC_ID, 0, 0, new FeedRequest.Follower(2, 0));
    broker.credits = ringIsFull ? Integer.MAX_VALUE : 1;
    int reports = ringIsFull ? RingLayout.SMALL_BYTES / Frame.HEADER_BYTES + 1 : 2;
    for (int offset = 0; offset < reports; offset++) {
      link.reportProgress(feed, offset);
      link.poll();
      link.poll();
    }
    RingBroker.Ring ring = broker.rings.get(0);
    assertThat(ring.sent()).isEqualTo((reports - 1L) * Frame.HEADER_BYTES);

    var wakeups = new AtomicInteger();
    assertThat(link.armWakeup(wakeups::incrementAndGet)).isTrue();
    assertThat(wakeups).hasValue(0);
    broker.credits = 1;
    ring.consume();

    assertThat(wakeups).hasValue(1);
    link.poll();
    assertThat(ring.sent()).isEqualTo((long) reports * Frame.HEADER_BYTES);
  }

  private WriteLink writerThatHasAskedForALoan() {
    WriteLink link = OneSidedWriteLink.open(broker.session);
    assertThat(offer(link)).isTrue();
    assertThat(offer(link)).isFalse();
    broker.rings.get(0).consume();
    broker.rings.get(0).answer(0);
    poll(link);
    return link;
  }

  private static boolean offer(WriteLink link) {
    var destination = new Destination(PARTITION, TOPIC_ID, 0, (short) -1, 1000);
    boolean taken = link.offer(destination, ByteBuffer.allocate(BATCH_BYTES), BATCH_BYTES);
    link.flush();
    return taken;
  }

  private void poll(WriteLink link) {
    link.poll(
        FarBroker.stub(
            WriteLink.AckHandler.class,
            (proxy, onAck, arguments) -> stored.add((Long) arguments[1])));
  }
}
