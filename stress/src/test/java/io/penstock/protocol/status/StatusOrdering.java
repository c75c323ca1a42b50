package io.penstock.protocol.status;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.penstock.protocol.Words;
import io.penstock.protocol.status.StatusEntry.Mark;
import io.penstock.stress.Pool;
import java.nio.ByteBuffer;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.II_Result;

/** The writer of a partition's status against a reader. Versions count from the race's start. */
public final class StatusOrdering {
  private static final Pool<Board> BOARDS = new Pool<>(Board::new);
  private static final int ENTRY = StatusLayout.entryPosition(0);
  private static final int TORN = -1;

  private StatusOrdering() {}

  /** An entry whose every field is its sequence, the stamps above it, and a word for its log. */
  private static final class Board {
    final ByteBuffer summary = ByteBuffer.allocateDirect(StatusLayout.SUMMARY_BYTES);
    final ByteBuffer table = ByteBuffer.allocateDirect(StatusLayout.TABLE_BYTES);
    final ByteBuffer log = ByteBuffer.allocateDirect(Long.BYTES);
    final StatusEntry written = new StatusEntry();
    final StatusEntry seen = new StatusEntry();

    void publish() {
      long next = written.sequence() + 1;
      Words.put(log, 0, next);
      written.set(true, 0, next, next);
      written.set(Mark.HIGH_WATERMARK, next, next, next);
      written.set(Mark.LOG_END, next, next, next);
      written.setTransactions(next, next, next, next);
      written.publishTo(table, ENTRY);
      StatusLayout.stamp(summary, 0, table, 0);
    }

    int versionSince(long base) {
      seen.readFrom(table, ENTRY);
      long sequence = seen.sequence();
      boolean whole =
          seen.generation() == sequence
              && seen.position(Mark.HIGH_WATERMARK) == sequence
              && seen.offset(Mark.LOG_END) == sequence
              && seen.abortedOffset() == sequence;
      return whole ? (int) (sequence - base) : TORN;
    }

    void giveBack() {
      seen.readFrom(table, ENTRY);
      BOARDS.giveBack(this);
    }
  }

  /** Two changes in a row, so that the second overwrites what the reader is copying. */
  @JCStressTest
  @Outcome(
      id = {"0, [012]", "1, [12]", "2, 2"},
      expect = ACCEPTABLE,
      desc = "Whole, and no newer than the log")
  @Outcome(expect = FORBIDDEN, desc = "Torn, or ahead of the log's bytes")
  @State
  public static class Entry {
    private final Board board = BOARDS.take();
    private final long base = board.written.sequence();

    @Actor
    public void broker() {
      board.publish();
      board.publish();
    }

    @Actor
    public void reader(II_Result result) {
      result.r1 = board.versionSince(base);
      result.r2 = (int) (Words.get(board.log, 0) - base);
    }

    @Arbiter
    public void afterwards(II_Result unused) {
      board.giveBack();
    }
  }

  /** A reader goes down from the summary to the table's stamp and to the entry. */
  @JCStressTest
  @Outcome(
      id = {"0, 0, [01]", "[01], 1, 1"},
      expect = ACCEPTABLE,
      desc = "All below a new stamp is new")
  @Outcome(expect = FORBIDDEN, desc = "A change that the reader would not look for again")
  @State
  public static class Stamps {
    private final Board board = BOARDS.take();
    private final long base = board.written.sequence();
    private final long oldStamp = Words.get(board.summary, 0);

    @Actor
    public void broker() {
      board.publish();
    }

    @Actor
    public void reader(III_Result result) {
      result.r1 = Words.getAcquire(board.summary, 0) == oldStamp ? 0 : 1;
      result.r2 = Words.getAcquire(board.table, 0) == oldStamp ? 0 : 1;
      result.r3 = board.versionSince(base);
    }

    @Arbiter
    public void afterwards(III_Result unused) {
      board.giveBack();
    }
  }
}
