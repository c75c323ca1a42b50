package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.cluster.History.Acknowledged;
import io.penstock.systemtest.cluster.History.Event;
import io.penstock.systemtest.cluster.History.Latest;
import io.penstock.systemtest.cluster.History.Read;
import io.penstock.systemtest.cluster.History.Value;
import io.penstock.systemtest.cluster.HistoryChecker.Rule;
import io.penstock.systemtest.cluster.HistoryChecker.Violation;
import io.penstock.systemtest.cluster.Replica.Entry;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HistoryCheckerTest {
  private static final Value A = new Value(0, 0);
  private static final Value B = new Value(0, 1);
  private static final Value OTHER = new Value(1, 0);

  @Test
  void passesASoundHistory() {
    List<Event> events =
        List.of(
            new Acknowledged(0, 0, A),
            new Latest(0, 1),
            read(0, A),
            new Acknowledged(1, 0, OTHER),
            read(1, B),
            new Latest(0, 2));
    assertThat(broken(2, events, replica(A, B), replica(A, B))).isEmpty();
  }

  @Test
  void replicasMayDifferAboveTheWatermark() {
    assertThat(broken(1, List.of(), replica(A, B), replica(A, OTHER), replica(A))).isEmpty();
  }

  @Test
  void findsALostRecord() {
    assertThat(broken(1, List.of(new Acknowledged(0, 1, B)), replica(A, B)))
        .containsExactly(Rule.NOTHING_LOST);
  }

  @Test
  void findsAnOverwrittenRecord() {
    assertThat(broken(1, List.of(new Acknowledged(0, 0, A)), replica(OTHER)))
        .containsExactly(Rule.NOTHING_LOST, Rule.ONE_VALUE_PER_OFFSET);
  }

  @Test
  void findsARepeatedRecord() {
    assertThat(broken(3, List.of(), replica(A, B, A))).containsExactly(Rule.NOTHING_REPEATED);
  }

  @Test
  void findsReorderedRecords() {
    assertThat(broken(3, List.of(), replica(B, OTHER, A))).containsExactly(Rule.NOTHING_REORDERED);
  }

  @Test
  void findsAReadOfARecordThatWasReplaced() {
    assertThat(broken(1, List.of(read(0, OTHER)), replica(A)))
        .containsExactly(Rule.ONE_VALUE_PER_OFFSET);
  }

  @Test
  void findsAConsumerThatSkipsRepeatsStopsShortOrOverruns() {
    List<List<Event>> histories =
        List.of(
            List.of(read(1, B)),
            List.of(read(0, A), read(0, A), read(1, B)),
            List.of(read(0, A)),
            List.of(read(0, A), read(1, B), read(2, OTHER)));
    assertThat(histories)
        .allSatisfy(
            events ->
                assertThat(broken(2, events, replica(A, B)))
                    .containsExactly(Rule.READS_FOLLOW_THE_LOG));
  }

  @Test
  void findsALatestOffsetThatFalls() {
    assertThat(broken(2, List.of(new Latest(0, 2), new Latest(0, 1)), replica(A, B)))
        .containsExactly(Rule.LATEST_OFFSET_NEVER_FALLS);
    assertThat(broken(1, List.of(new Latest(0, 2)), replica(A)))
        .containsExactly(Rule.LATEST_OFFSET_NEVER_FALLS);
  }

  @Test
  void findsAReplicaThatDiffersOrIsShort() {
    Replica otherEpoch = new Replica("other epoch", 0, List.of(new Entry(A, 1, 0)));
    assertThat(List.of(replica(OTHER), replica(), otherEpoch))
        .allSatisfy(
            bad ->
                assertThat(broken(1, List.of(), replica(A), bad))
                    .containsExactly(Rule.REPLICAS_IDENTICAL));
  }

  private static List<Rule> broken(long watermark, List<Event> events, Replica... replicas) {
    return HistoryChecker.check(0, watermark, events, List.of(replicas)).stream()
        .map(Violation::rule)
        .toList();
  }

  private static Read read(long offset, Value value) {
    return new Read("consumer", 0, offset, value);
  }

  private static Replica replica(Value... values) {
    return new Replica("replica", 0, Stream.of(values).map(v -> new Entry(v, 0, 0)).toList());
  }
}
