package io.penstock.protocol.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.protocol.Words;
import io.penstock.protocol.desk.Notice;
import io.penstock.protocol.desk.Slip;
import io.penstock.protocol.ring.Ack;
import io.penstock.protocol.ring.RingLayout;
import io.penstock.protocol.slot.SlotLayout;
import io.penstock.protocol.slot.SlotResult;
import io.penstock.stress.FuzzTarget;
import io.penstock.stress.Inputs;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;

/**
 * What a client reads of the broker's memory: a status entry, an acknowledgement, a notice and the
 * result of offset slots, with a counter and a slot's word. The input's first half is sealed as
 * each, and must be read. Its second half then damages that, which must be noticed.
 */
final class SharedWordsFuzz implements FuzzTarget {
  private static final int BYTES = StatusEntry.BYTES;
  private static final int ENTRY_BYTES = BYTES - Long.BYTES;
  private static final int SLOT_RESULT = 128;
  private static final int SLOT_WORDS = 32;

  @Override
  public List<byte[]> seeds() {
    ByteBuffer memory = ByteBuffer.allocate(2 * BYTES);
    var entry = new StatusEntry();
    entry.set(true, 3, 1, 0);
    entry.set(StatusEntry.Mark.HIGH_WATERMARK, 90, 0, 7000);
    entry.publishTo(memory, 0);
    return List.of(memory.array());
  }

  @Override
  public boolean accepts(byte[] input) {
    ByteBuffer memory = ByteBuffer.wrap(Arrays.copyOf(input, 2 * BYTES));
    long number = Words.get(memory, 0) >>> 2;
    checkWords(Words.get(memory, 8), number);

    Words.put(memory, 0, Inputs.mix(Words.SEED, memory, 8, ENTRY_BYTES));
    var entry = new StatusEntry();
    assertThat(entry.readFrom(memory, 0)).isTrue();
    ByteBuffer copy = ByteBuffer.allocate(BYTES);
    entry.publishTo(copy, 0);
    assertThat(copy.slice(16, ENTRY_BYTES - 16)).isEqualTo(memory.slice(16, ENTRY_BYTES - 16));
    boolean whole = check(memory, ENTRY_BYTES, bytes -> new StatusEntry().readFrom(bytes, 0));

    Words.put(memory, 0, Inputs.mix(Words.mix(Words.SEED, number), memory, 8, Slip.BYTES));
    check(memory, Ack.BYTES, bytes -> new Ack().readFrom(bytes, 0, number));
    check(memory, Slip.BYTES, bytes -> new Notice().readFrom(bytes, 0, number));
    assertThat(new Notice().readFrom(memory, 0, number + 1)).isFalse();

    // Sequence 0 is never published, and the fourth word is reserved.
    Words.put(memory, 8, Words.get(memory, 8) | 1);
    Words.put(memory, BYTES + 24, 0);
    long head = Inputs.mix(Words.SEED, memory, 8, 24);
    Words.put(memory, 0, Inputs.mix(head, memory, SLOT_WORDS, BYTES));
    int partitions = (BYTES - SLOT_WORDS) / Long.BYTES;
    check(memory, BYTES, bytes -> new SlotResult(partitions).readFrom(bytes, -SLOT_RESULT));
    return whole;
  }

  private static void checkWords(long word, long atLeast) {
    long count = RingLayout.count(word, atLeast);
    assertThat(count == RingLayout.INVALID || RingLayout.counter(count) == word).isTrue();
    long step = word & 0xffff_ffffL;
    assertThat(RingLayout.count(RingLayout.counter(atLeast + step), atLeast))
        .isEqualTo(atLeast + step);
    long offset = SlotLayout.offset(word);
    if (offset >= 0) {
      assertThat(SlotLayout.fits(offset, SlotLayout.leaderEpoch(word))).isTrue();
      assertThat(SlotLayout.word(offset, SlotLayout.leaderEpoch(word))).isEqualTo(word);
    }
  }

  /**
   * Damages one word at a time, and returns whether the input has no damage. A fuzzer that watches
   * comparisons could forge the checksum for two, and the checksum is only against accidents.
   */
  private static boolean check(ByteBuffer memory, int lengthBytes, Predicate<ByteBuffer> reader) {
    assertThat(reader.test(memory)).isTrue();
    boolean whole = true;
    for (int position = 0; position < lengthBytes; position += Long.BYTES) {
      long word = Words.get(memory, position);
      long damage = Words.get(memory, BYTES + position);
      Words.put(memory, position, word ^ damage);
      assertThat(reader.test(memory)).isEqualTo(damage == 0);
      Words.put(memory, position, word);
      whole &= damage == 0;
    }
    return whole;
  }
}
