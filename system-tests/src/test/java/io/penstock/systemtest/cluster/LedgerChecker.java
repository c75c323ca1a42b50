package io.penstock.systemtest.cluster;

import io.penstock.systemtest.cluster.History.Value;
import io.penstock.systemtest.cluster.HistoryChecker.Rule;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.LongSupplier;

/**
 * Judges one partition as its records are written and read, in constant memory, and throws at the
 * first violation. Each writer numbers its records and no send fails, so a reader must get every
 * number in turn, but for those that retention or compaction may have taken. For any thread.
 */
final class LedgerChecker {
  /** A writer's keys take turns, so a record is superseded this many records later. */
  static final int KEYS = 32;

  /** One record in this many has a key of its own instead, which compaction must always keep. */
  static final int KEEPSAKE_INTERVAL = 256;

  /** How many of a writer's latest records are remembered: far more than retention keeps. */
  static final int REMEMBERED = 1 << 14;

  private static final long UNKNOWN = -1;

  private static final class Writer {
    final long[] sentMs = new long[REMEMBERED];
    final long[] offsets = new long[REMEMBERED];
    long sent;
    long acknowledged;

    boolean remembers(long sequence) {
      return sequence >= sent - REMEMBERED;
    }
  }

  /** One reader's way from the start of the log. */
  final class Cursor {
    private final String reader;
    private final long[] due = new long[writers.length];
    private long position;

    private Cursor(String reader) {
      this.reader = reader;
    }

    void read(long offset, Value value) {
      synchronized (LedgerChecker.this) {
        require(offset >= position, Rule.READS_FOLLOW_THE_LOG, reader, offset, value);
        witness(reader, offset, value);
        long expected = due[value.producer()];
        require(value.sequence() >= expected, Rule.NOTHING_REPEATED, reader, offset, value);
        skipTo(value);
        due[value.producer()]++;
        position = offset + 1;
      }
    }

    /** The log ends here, and no more is being written. */
    void end() {
      synchronized (LedgerChecker.this) {
        for (int writer = 0; writer < writers.length; writer++) {
          skipTo(new Value(writer, writers[writer].acknowledged));
        }
      }
    }

    /** Whether it has read each writer's records up to these counts. */
    boolean hasReached(long[] counts) {
      synchronized (LedgerChecker.this) {
        for (int writer = 0; writer < counts.length; writer++) {
          if (due[writer] < counts[writer] || writers[writer].acknowledged < counts[writer]) {
            return false;
          }
        }
        return true;
      }
    }

    long position() {
      synchronized (LedgerChecker.this) {
        return position;
      }
    }

    @Override
    public String toString() {
      synchronized (LedgerChecker.this) {
        return "%s in %s at %d, due %s".formatted(reader, name, position, Arrays.toString(due));
      }
    }

    /** A record that is overtaken shows here first, and so counts as lost. */
    private void skipTo(Value next) {
      long from = due[next.producer()];
      if (from < next.sequence()) {
        if (!mayBeGone(writers[next.producer()], from, next.sequence())) {
          throw new AssertionError(
              "%s: %s got none of writer %d's records %d to %d"
                  .formatted(Rule.NOTHING_LOST, this, next.producer(), from, next.sequence() - 1));
        }
        skipped += next.sequence() - from;
        due[next.producer()] = next.sequence();
      }
    }
  }

  private final String name;
  private final Writer[] writers;
  private final boolean compacted;
  private final long retentionMs;
  private final LongSupplier clockMs;
  private long skipped;

  /** A partition that is compacted has no retention. */
  LedgerChecker(
      String name, int writers, boolean compacted, Duration retention, LongSupplier clockMs) {
    this.name = name;
    this.writers = new Writer[writers];
    Arrays.setAll(this.writers, _ -> new Writer());
    this.compacted = compacted;
    this.retentionMs = retention.toMillis();
    this.clockMs = clockMs;
  }

  static String key(Value value) {
    long sequence = value.sequence();
    boolean keepsake = (sequence + 1) % KEEPSAKE_INTERVAL == 0;
    return value.producer() + "/" + (keepsake ? sequence : sequence % KEYS);
  }

  /** The record that a writer is about to send. */
  synchronized Value next(int index) {
    Writer writer = writers[index];
    writer.sentMs[slot(writer.sent)] = clockMs.getAsLong();
    writer.offsets[slot(writer.sent)] = UNKNOWN;
    return new Value(index, writer.sent++);
  }

  synchronized void acknowledge(long offset, Value value) {
    Writer writer = writers[value.producer()];
    // A batch whose answer timed out is acknowledged after its successors, though stored before.
    writer.acknowledged = Math.max(writer.acknowledged, value.sequence() + 1);
    // A broker need not remember where it put a batch that is sent again.
    if (offset != UNKNOWN) {
      witness("its writer", offset, value);
    }
  }

  Cursor cursor(String reader) {
    return new Cursor(reader);
  }

  /** For each writer, how many records it has sent, and this many more. */
  synchronized long[] sentPlus(int more) {
    return Arrays.stream(writers).mapToLong(writer -> writer.sent + more).toArray();
  }

  synchronized long acknowledged() {
    return Arrays.stream(writers).mapToLong(writer -> writer.acknowledged).sum();
  }

  /** How many records readers have found to be gone, and rightly. */
  synchronized long skipped() {
    return skipped;
  }

  private boolean mayBeGone(Writer writer, long from, long to) {
    if (compacted) {
      return from / KEEPSAKE_INTERVAL == to / KEEPSAKE_INTERVAL && to + KEYS <= writer.sent;
    }
    return !writer.remembers(to - 1)
        || clockMs.getAsLong() - writer.sentMs[slot(to - 1)] >= retentionMs;
  }

  /** Everybody must see a record at the same offset. */
  private void witness(String who, long offset, Value value) {
    long sequence = value.sequence();
    boolean wasSent =
        value.producer() >= 0
            && value.producer() < writers.length
            && sequence >= 0
            && sequence < writers[value.producer()].sent;
    require(wasSent, Rule.ONE_VALUE_PER_OFFSET, who, offset, value);
    Writer writer = writers[value.producer()];
    if (writer.remembers(sequence)) {
      long first = writer.offsets[slot(sequence)];
      if (first != UNKNOWN && first != offset) {
        throw new AssertionError(
            "%s: %s has %s at %d in %s, and it was seen at %d"
                .formatted(Rule.NOTHING_REPEATED, who, value, offset, name, first));
      }
      writer.offsets[slot(sequence)] = offset;
    }
  }

  private void require(boolean holds, Rule rule, String who, long offset, Value value) {
    if (!holds) {
      throw new AssertionError(
          "%s: %s has %s at %d in %s".formatted(rule, who, value, offset, name));
    }
  }

  private static int slot(long sequence) {
    return (int) (sequence % REMEMBERED);
  }
}
