package io.penstock.systemtest.cluster;

import static io.penstock.systemtest.cluster.LedgerChecker.KEEPSAKE_INTERVAL;
import static io.penstock.systemtest.cluster.LedgerChecker.KEYS;
import static io.penstock.systemtest.cluster.LedgerChecker.REMEMBERED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.systemtest.cluster.History.Value;
import io.penstock.systemtest.cluster.HistoryChecker.Rule;
import io.penstock.systemtest.cluster.LedgerChecker.Cursor;
import java.time.Duration;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Each planted violation must be noticed, and what cleanup may do must not. */
class LedgerCheckerTest {
  private static final Duration RETENTION = Duration.ofSeconds(60);

  private long nowMs;
  private LedgerChecker checker;
  private Cursor cursor;

  @Test
  void aWholeLogPassesHoweverLong() {
    write(false, 3 * REMEMBERED);
    read(LongStream.range(0, 3 * REMEMBERED).toArray());
    cursor.end();
    assertThat(cursor.hasReached(checker.sentPlus(0))).isTrue();
    assertThat(cursor.hasReached(checker.sentPlus(1))).isFalse();
    assertThat(checker.skipped()).isZero();
  }

  @Test
  void aRecordIsLostInTheMiddle() {
    write(false, 3);
    assertBreaks(Rule.NOTHING_LOST, () -> read(0, 2));
  }

  @Test
  void aRecordIsLostAtTheEnd() {
    write(false, 3);
    read(0, 1);
    assertBreaks(Rule.NOTHING_LOST, cursor::end);
  }

  @Test
  void aRecordIsStoredTwice() {
    write(false, 2);
    read(0, 1);
    assertBreaks(Rule.NOTHING_REPEATED, () -> cursor.read(2, new Value(0, 1)));
  }

  @Test
  void aRecordMoves() {
    write(false, 2);
    assertBreaks(Rule.NOTHING_REPEATED, () -> cursor.read(1, new Value(0, 0)));
  }

  @Test
  void aReaderGoesBack() {
    write(false, 2);
    assertBreaks(Rule.READS_FOLLOW_THE_LOG, () -> read(0, 1, 1));
  }

  @Test
  void aRecordOvertakesAnother() {
    write(false, 0);
    checker.next(0);
    Value second = checker.next(0);
    checker.acknowledge(0, second);
    assertBreaks(Rule.NOTHING_LOST, () -> cursor.read(0, second));
  }

  @Test
  void aRecordWasNeverSent() {
    write(false, 1);
    assertBreaks(Rule.ONE_VALUE_PER_OFFSET, () -> read(0, 1));
  }

  @Test
  void retentionTakesOnlyWhatIsOld() {
    write(false, 3);
    nowMs = RETENTION.toMillis() - 1;
    assertBreaks(Rule.NOTHING_LOST, () -> read(2));
    nowMs++;
    read(2);
    assertThat(checker.skipped()).isEqualTo(2);
  }

  @Test
  void compactionTakesOnlyWhatIsSuperseded() {
    write(true, KEYS + 5);
    assertBreaks(Rule.NOTHING_LOST, () -> read(6));
    read(5);
    assertThat(checker.skipped()).isEqualTo(5);
  }

  @Test
  void compactionKeepsAKeyThatIsWrittenOnce() {
    write(true, 2 * KEEPSAKE_INTERVAL);
    assertBreaks(Rule.NOTHING_LOST, () -> read(KEEPSAKE_INTERVAL));
    read(KEEPSAKE_INTERVAL - 1, KEEPSAKE_INTERVAL + 9);
  }

  private void write(boolean compacted, int records) {
    checker = new LedgerChecker("log", 1, compacted, RETENTION, () -> nowMs);
    cursor = checker.cursor("reader");
    for (int offset = 0; offset < records; offset++) {
      checker.acknowledge(offset, checker.next(0));
    }
  }

  private void read(long... offsets) {
    for (long offset : offsets) {
      cursor.read(offset, new Value(0, offset));
    }
  }

  private static void assertBreaks(Rule rule, Runnable step) {
    assertThatThrownBy(step::run).hasMessageStartingWith(rule.name());
  }
}
