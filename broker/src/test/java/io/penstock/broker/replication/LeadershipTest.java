package io.penstock.broker.replication;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.RecordDeletion;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;

/** Broker 1 leads, in leader epoch 4, a log that ended at 10 when it was elected. */
class LeadershipTest {
  private static final int EPOCH = 4;
  private static final long BROKER_EPOCH = 7;
  private static final long SECOND_NS = 1_000_000_000;
  private static final long MAX_LAG_NS = 10 * SECOND_NS;
  private static final ClusterImage IMAGE =
      ClusterImage.EMPTY.apply(
          Stream.of(1, 2, 3)
              .map(
                  id ->
                      new MetadataRecord.PutBroker(
                          new BrokerInfo(
                              id,
                              BROKER_EPOCH,
                              Uuid.ONE_UUID,
                              Uuid.ONE_UUID,
                              Map.of(),
                              null,
                              null,
                              BrokerInfo.State.ACTIVE)))
              .toList());

  private Leadership leader;
  private long nowNs;

  @Test
  void waitsForAProposedMemberUntilThePartitionEpochMovesOn() {
    elect(1);
    report(2, 10);
    assertThat(leader.propose(IMAGE, nowNs).isr()).containsOnlyKeys(1, 2);

    append(11);
    assertThat(leader.watermark()).isEqualTo(10);

    // The follower has died, and the request has timed out, but it could still be granted.
    nowNs += 2 * MAX_LAG_NS;
    assertThat(leader.propose(IMAGE, nowNs).isr()).containsOnlyKeys(1);
    assertThat(leader.watermark()).isEqualTo(10);

    leader.onAssignment(assignment(1, 1), 1, nowNs);
    assertThat(leader.watermark()).isEqualTo(11);
  }

  @Test
  void waitsForALaggingMemberUntilTheControllerHasRemovedIt() {
    elect(1, 2);
    report(2, 10);
    append(11);
    nowNs += MAX_LAG_NS + 1;

    assertThat(leader.propose(IMAGE, nowNs).isr()).containsOnlyKeys(1);
    assertThat(leader.propose(IMAGE, nowNs)).as("one proposal at a time").isNull();
    assertThat(leader.watermark()).isEqualTo(10);
  }

  @Test
  void keepsAFollowerThatWasIdleOrIsAlwaysOneStepBehind() {
    elect(1, 2);
    report(2, 10);
    nowNs += 100 * MAX_LAG_NS;

    for (long end = 11; end < 100; end++) {
      append(end);
      assertThat(leader.propose(IMAGE, nowNs)).isNull();
      nowNs += SECOND_NS;
      report(2, end - 1);
    }
  }

  @Test
  void admitsNobodyShortOfWhatEarlierLeadersMayHaveCommitted() {
    elect(1, 2);
    assertThat(leader.hasCaughtUp()).isFalse();

    report(3, 9);
    assertThat(leader.propose(IMAGE, nowNs)).isNull();

    report(3, 10);
    assertThat(leader.propose(IMAGE, nowNs).isr()).containsOnlyKeys(1, 2, 3);
  }

  @Test
  void ignoresReportsFromAnotherTermIncarnationOrLog() {
    elect(1, 2);
    report(2, 6);

    assertThat(leader.onReport(2, BROKER_EPOCH, EPOCH - 1, 10, nowNs)).isFalse();
    assertThat(leader.onReport(2, BROKER_EPOCH - 1, EPOCH, 10, nowNs)).isFalse();
    assertThat(leader.onReport(2, BROKER_EPOCH, EPOCH, 11, nowNs)).isFalse();
    assertThat(leader.onReport(9, BROKER_EPOCH, EPOCH, 10, nowNs)).isFalse();
    assertThat(leader.watermark()).isEqualTo(6);
  }

  @Test
  void doesNotReadmitAReplicaOnWhatItSaidBeforeItLeftOrRestarted() {
    elect(1, 2);
    report(2, 10);
    leader.onAssignment(assignment(1, 1), 1, nowNs);
    leader.onReport(3, BROKER_EPOCH - 1, EPOCH, 10, nowNs);
    assertThat(leader.propose(IMAGE, nowNs)).isNull();

    report(3, 2);
    assertThat(leader.propose(IMAGE, nowNs)).isNull();
  }

  private void elect(Integer... isr) {
    leader =
        new Leadership(
            Uuid.ONE_UUID, assignment(0, isr), 1, BROKER_EPOCH, 10, 5, MAX_LAG_NS, nowNs);
    leader.onStored(10);
  }

  private void append(long endOffset) {
    leader.onAppend(endOffset, nowNs);
    leader.onStored(endOffset);
  }

  private void report(int replicaId, long offset) {
    assertThat(leader.onReport(replicaId, BROKER_EPOCH, EPOCH, offset, nowNs)).isTrue();
  }

  private static PartitionInfo assignment(int partitionEpoch, Integer... isr) {
    return new PartitionInfo(
        0,
        List.of(1, 2, 3),
        List.of(isr),
        List.of(),
        1,
        EPOCH,
        partitionEpoch,
        List.of(),
        List.of(),
        RecordDeletion.NONE);
  }
}
