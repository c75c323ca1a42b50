package io.penstock.broker.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.RecordDeletion;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CatchUpTest {
  private static final List<Integer> NOBODY = List.of();
  private static final List<Integer> ME = List.of(3);
  private static final List<Integer> OTHERS = List.of(1, 2);
  private static final List<Integer> ALL = List.of(1, 2, 3);
  private static final PartitionInfo IN_SYNC = PartitionInfo.create(0, ALL, ALL);
  private static final PartitionInfo BEHIND = PartitionInfo.create(0, ALL, OTHERS);

  private final CatchUp catchUp = new CatchUp(3);

  @Test
  void waitsForReplicasThatAreBehindOrMayHaveLostTheirTail() {
    PartitionInfo suspect = partition(1, ALL, ME, NOBODY);

    assertThat(catchUp.obstacle(Stream.of(IN_SYNC, BEHIND, suspect)))
        .contains("replicas that are not yet in sync: 2");
    assertThat(catchUp.obstacle(Stream.of(suspect))).isPresent();
    assertThat(catchUp.obstacle(Stream.of(IN_SYNC))).isEmpty();
  }

  @Test
  void waitsForNoPartitionThatIsElsewhereOfflineOrMovingHere() {
    PartitionInfo elsewhere = PartitionInfo.create(0, OTHERS, OTHERS);
    PartitionInfo offline = partition(PartitionInfo.NO_LEADER, OTHERS, NOBODY, NOBODY);
    PartitionInfo moving = partition(1, OTHERS, NOBODY, ME);

    assertThat(catchUp.obstacle(Stream.of(elsewhere, offline, moving))).isEmpty();
  }

  @Test
  void aReplicaThatLagsLaterChangesNothing() {
    assertThat(catchUp.obstacle(Stream.of(IN_SYNC))).isEmpty();
    assertThat(catchUp.obstacle(Stream.of(BEHIND))).isEmpty();
  }

  private static PartitionInfo partition(
      int leader, List<Integer> isr, List<Integer> suspects, List<Integer> adding) {
    return new PartitionInfo(
        0, ALL, isr, suspects, leader, 0, 0, adding, NOBODY, RecordDeletion.NONE);
  }
}
