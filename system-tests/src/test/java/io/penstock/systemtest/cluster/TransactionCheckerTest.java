package io.penstock.systemtest.cluster;

import static io.penstock.systemtest.cluster.TransactionHistory.Outcome.ABORTED;
import static io.penstock.systemtest.cluster.TransactionHistory.Outcome.COMMITTED;
import static io.penstock.systemtest.cluster.TransactionHistory.Outcome.IN_DOUBT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.cluster.TransactionChecker.Rule;
import io.penstock.systemtest.cluster.TransactionChecker.Violation;
import io.penstock.systemtest.cluster.TransactionHistory.Delivery;
import io.penstock.systemtest.cluster.TransactionHistory.Outcome;
import io.penstock.systemtest.cluster.TransactionHistory.Reading;
import io.penstock.systemtest.cluster.TransactionHistory.Transaction;
import io.penstock.systemtest.cluster.TransactionHistory.TransactionId;
import io.penstock.systemtest.cluster.TransactionHistory.Write;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Source {@code s} has committed inputs A and B, and processor {@code p} their outputs. */
class TransactionCheckerTest {
  private static final TopicPartition PARTITION = new TopicPartition("all", 0);
  private static final String A = "s/0/0";
  private static final String B = "s/0/1";
  private static final String FROM_A = "p/0/0 " + A;
  private static final String FROM_B = "p/0/1 " + B;

  /** An offset that delivers nothing. */
  private static final String GAP = "";

  private final TransactionHistory history = new TransactionHistory();

  @BeforeEach
  void commitBoth() {
    ended("s", 0, 2, COMMITTED);
    ended("p", 0, 2, COMMITTED);
  }

  @Test
  void passesASoundHistory() {
    ended("s", 1, 1, ABORTED);
    read(0, A, B, GAP);
    read(1, B, GAP, FROM_A);
    assertThat(broken(A, B, GAP, FROM_A, FROM_B)).isEmpty();
  }

  @Test
  void aTransactionInDoubtMayGoEitherWay() {
    ended("p", 0, 2, IN_DOUBT);
    ended("p", 1, 2, IN_DOUBT);
    assertThat(broken(A, B, FROM_A, FROM_B)).isEmpty();
  }

  @Test
  void findsAnAbortedTransactionThatShows() {
    ended("p", 0, 2, ABORTED);
    assertThat(broken(A, B, FROM_A, FROM_B)).containsExactly(Rule.NO_ABORTED_READ);
  }

  @Test
  void findsAnAbortedReadThatOnlyOneReaderMade() {
    ended("s", 1, 1, ABORTED);
    read(2, "s/1/0");
    assertThat(broken(A, B, GAP, FROM_A, FROM_B))
        .containsExactly(Rule.NO_ABORTED_READ, Rule.READERS_AGREE);
  }

  @Test
  void findsAnEarlyReadOfATransactionInDoubt() {
    ended("s", 1, 1, IN_DOUBT);
    read(2, "s/1/0");
    assertThat(broken(A, B, GAP, FROM_A, FROM_B)).containsExactly(Rule.READERS_AGREE);
  }

  @Test
  void findsALostTransaction() {
    ended("s", 1, 1, COMMITTED);
    assertThat(broken(A, B, FROM_A, FROM_B)).containsExactly(Rule.NO_LOST_WRITE);
  }

  @Test
  void findsOffsetsThatOutlivedAnAbort() {
    ended("p", 0, 2, ABORTED);
    assertThat(broken(A, B)).containsExactly(Rule.NO_LOST_WRITE);
  }

  @Test
  void findsADoubledRecord() {
    assertThat(broken(A, B, B, FROM_A, FROM_B)).containsExactly(Rule.NO_DOUBLED_WRITE);
  }

  @Test
  void findsOffsetsThatMissedTheirCommit() {
    ended("p", 1, 1, COMMITTED);
    assertThat(broken(A, B, FROM_A, FROM_B, "p/1/0 " + B)).containsExactly(Rule.NO_DOUBLED_WRITE);
  }

  @Test
  void findsATornTransaction() {
    assertThat(broken(A, FROM_A)).containsExactly(Rule.NO_TORN_TRANSACTION);
  }

  @Test
  void findsATornTransactionInDoubt() {
    ended("p", 0, 3, IN_DOUBT);
    assertThat(broken(A, B, FROM_A, FROM_B)).containsExactly(Rule.NO_TORN_TRANSACTION);
  }

  @Test
  void findsReorderedRecords() {
    assertThat(broken(B, A, FROM_A, FROM_B)).containsExactly(Rule.NO_REORDERED_WRITE);
  }

  @Test
  void findsAReaderThatSkips() {
    read(0, A, GAP);
    assertThat(broken(A, B, FROM_A, FROM_B)).containsExactly(Rule.READERS_AGREE);
  }

  private void ended(String writer, long number, int writes, Outcome outcome) {
    history.transactions.put(new TransactionId(writer, number), new Transaction(writes, outcome));
  }

  private void read(long from, String... values) {
    history.readings.add(reading(from, values));
  }

  private List<Rule> broken(String... finalValues) {
    return TransactionChecker.check(history, List.of(reading(0, finalValues))).stream()
        .map(Violation::rule)
        .distinct()
        .toList();
  }

  private static Reading reading(long from, String... values) {
    List<Delivery> deliveries =
        IntStream.range(0, values.length)
            .filter(index -> !values[index].equals(GAP))
            .mapToObj(i -> new Delivery(from + i, Write.parse(values[i].getBytes(UTF_8))))
            .toList();
    return new Reading("reader", PARTITION, from, from + values.length, deliveries);
  }
}
