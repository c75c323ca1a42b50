package io.penstock.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.protocol.desk.DeskLayout;
import io.penstock.protocol.desk.Notice;
import io.penstock.protocol.desk.Order;
import io.penstock.protocol.ring.Ack;
import io.penstock.protocol.ring.Frame;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.protocol.slot.SlotLayout;
import io.penstock.protocol.slot.SlotResult;
import io.penstock.protocol.status.StatusEntry;
import io.penstock.protocol.status.StatusEntry.Mark;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.function.Consumer;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;

/** A remote read may see any mixture of the old bytes and the new. No layout may believe one. */
class TornReadsTest {
  @Property(seed = "1")
  void statusIsOldOrNewOrUnread(@ForAll @LongRange(max = 1L << 50) long end, @ForAll long seed) {
    var writer = new StatusEntry();
    writer.set(true, 3, 1, 0);
    writer.set(Mark.HIGH_WATERMARK, end, 0, 10 * end);
    ByteBuffer before = written(memory -> writer.publishTo(memory, 0));
    writer.set(Mark.HIGH_WATERMARK, end + 300, 0, 10 * (end + 300));
    ByteBuffer after = written(memory -> writer.publishTo(memory, 0));

    var reader = new StatusEntry();
    assertThat(reader.readFrom(before, 0)).isTrue();
    reader.readFrom(tear(before, after, seed), 0);
    assertThat(reader.offset(Mark.HIGH_WATERMARK)).isEqualTo(end + 300 * (reader.sequence() - 1));
    assertThat(reader.position(Mark.HIGH_WATERMARK))
        .isEqualTo(10 * reader.offset(Mark.HIGH_WATERMARK));
    reader.readFrom(after, 0);
    assertThat(reader.sequence()).isEqualTo(2);
  }

  @Property(seed = "1")
  void counterIsOldOrNewOrInvalid(
      @ForAll @LongRange(max = 1L << 60) long count,
      @ForAll @IntRange(min = 1, max = 1 << 30) int step,
      @ForAll long seed) {
    ByteBuffer before = written(memory -> Words.put(memory, 0, RingLayout.counter(count)));
    ByteBuffer after = written(memory -> Words.put(memory, 0, RingLayout.counter(count + step)));

    assertThat(RingLayout.count(Words.get(after, 0), count)).isEqualTo(count + step);
    assertThat(RingLayout.count(Words.get(tear(before, after, seed), 0), count))
        .isIn(count, count + step, RingLayout.INVALID);
  }

  @Property(seed = "1")
  void ackOfThePreviousLapIsNoAnswer(@ForAll @LongRange(max = 1L << 50) long n, @ForAll long seed) {
    long next = n + RingLayout.MAX_IN_FLIGHT;
    ByteBuffer before = written(memory -> Ack.publish(memory, 0, n, (short) 6, n, -1));
    ByteBuffer after = written(memory -> Ack.publish(memory, 0, next, (short) 0, next, 5));
    ByteBuffer torn = tear(before, after, seed);

    var ack = new Ack();
    assertThat(ack.readFrom(before, 0, next)).isFalse();
    assertThat(ack.readFrom(torn, 0, next)).isEqualTo(torn.equals(after));
    assertThat(ack.readFrom(after, 0, next)).isTrue();
    assertThat(ack.baseOffset()).isEqualTo(next);
  }

  @Property(seed = "1")
  void noticeOfThePreviousLapIsNoDeal(
      @ForAll @LongRange(max = 1L << 50) long n, @ForAll long seed) {
    long next = n + DeskLayout.NOTICE_CAPACITY;
    ByteBuffer before = written(memory -> Notice.range(n, n, 1, 0, 70).writeTo(memory, 0, n));
    ByteBuffer after =
        written(memory -> Notice.range(next, next + 9, 2, 70, 900).writeTo(memory, 0, next));
    ByteBuffer torn = tear(before, after, seed);

    var notice = new Notice();
    assertThat(notice.readFrom(before, 0, next)).isFalse();
    assertThat(notice.readFrom(torn, 0, next)).isEqualTo(torn.equals(after));
    assertThat(notice.readFrom(after, 0, next)).isTrue();
    assertThat(notice.lastOffset()).isEqualTo(next + 9);
  }

  @Property(seed = "1")
  void slotResultIsWholeOrUnread(
      @ForAll @LongRange(max = (1L << 48) - 2) long offset,
      @ForAll @IntRange(min = -1, max = 0xfffe) int epoch,
      @ForAll long seed) {
    var writer = new SlotResult(2);
    writer.setStored(1, SlotLayout.word(offset, epoch));
    ByteBuffer after = written(memory -> writer.publishTo(memory, (short) 22));
    ByteBuffer torn = tear(written(_ -> {}), after, seed);

    var reader = new SlotResult(2);
    assertThat(reader.readFrom(torn, 0)).isEqualTo(torn.equals(after));
    reader.readFrom(after, 0);
    assertThat(SlotLayout.fits(offset, epoch)).isTrue();
    assertThat(SlotLayout.offset(reader.stored(0))).isEqualTo(-1);
    assertThat(SlotLayout.offset(reader.stored(1))).isEqualTo(offset);
    assertThat(SlotLayout.leaderEpoch(reader.stored(1))).isEqualTo(epoch);
  }

  @Property(seed = "1")
  void frameWithAFlippedBitIsInvalid(@ForAll @IntRange(max = Frame.HEADER_BYTES * 8 - 1) int bit) {
    var frame = new Frame();
    frame.setPartition(new Uuid(1, 2), 3, 4);
    frame.setBatch(100, (short) -1);
    assertThat(frame.isValid()).isTrue();

    frame.bytes().put(bit / 8, (byte) (frame.bytes().get(bit / 8) ^ (1 << (bit % 8))));
    assertThat(frame.isValid()).isFalse();
  }

  @Test
  void zeroedMemoryIsNothing() {
    ByteBuffer zeros = written(_ -> {});
    assertThat(new StatusEntry().readFrom(zeros, 0)).isFalse();
    assertThat(new Ack().readFrom(zeros, 0, 0)).isFalse();
    assertThat(new SlotResult(1).readFrom(zeros, 0)).isFalse();
    assertThat(new Order().readFrom(zeros, 0, 0)).isFalse();
    assertThat(new Frame().isValid()).isFalse();
    assertThat(RingLayout.count(0, 0)).isEqualTo(RingLayout.INVALID);
  }

  private static ByteBuffer written(Consumer<ByteBuffer> writer) {
    ByteBuffer memory = ByteBuffer.allocateDirect(256);
    writer.accept(memory);
    return memory;
  }

  private static ByteBuffer tear(ByteBuffer before, ByteBuffer after, long seed) {
    var random = new Random(seed);
    return written(
        memory -> {
          for (int i = 0; i < memory.capacity(); i++) {
            memory.put(i, (random.nextInt(8) == 0 ? before : after).get(i));
          }
        });
  }
}
