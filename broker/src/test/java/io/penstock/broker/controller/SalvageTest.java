package io.penstock.broker.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.controller.Salvage.Fate;
import java.time.Instant;
import java.util.Set;
import org.apache.kafka.common.ElectionType;
import org.junit.jupiter.api.Test;

class SalvageTest {
  private static final long NOW_SECONDS = Instant.parse("2027-01-01T00:00:00Z").getEpochSecond();

  private final Scenario cluster = new Scenario().start(1, 2, 3, 4).withReplicas(1, 2, 3);

  @Test
  void aPartitionWaitsForEverySurvivorAndForNoLostBroker() {
    assertThat(recover(false, 1)).isEqualTo(Fate.IN_SYNC);

    cluster.startAfterPowerCut(2);
    cluster.report(2, 0, 10);
    assertThat(cluster.partition().hasLeader()).isFalse();
    cluster.startCleanly(3);
    cluster.report(3, 0, 11);

    assertThat(cluster.partition().leader()).isEqualTo(3);
    assertThat(cluster.partition().replicas()).containsExactly(1, 2, 3);
  }

  @Test
  void aSurvivorWinsIfItWasInSyncOnlyAccordingToTheLostMetadata() {
    cluster.kill(3);
    recover(false, 1);

    cluster.start(2, 3);
    cluster.report(2, 0, 10);
    cluster.report(3, 0, 20);

    assertThat(cluster.partition().leader()).isEqualTo(3);
  }

  @Test
  void aSurvivorThatWasBehindLeadsOnlyOnAnOperatorsWord() {
    cluster.kill(3);
    assertThat(recover(false, 1, 2)).isEqualTo(Fate.BEHIND);

    cluster.start(3);
    cluster.report(3, 0, 10);
    assertThat(cluster.partition().hasLeader()).isFalse();
    cluster.run(new Command.ElectLeader(Scenario.T0, ElectionType.UNCLEAN));

    assertThat(cluster.partition().leader()).isEqualTo(3);
  }

  @Test
  void aBackupLeadsThoughItsBrokerLeftTheSetToBeCopied() {
    cluster.kill(3);
    assertThat(recover(true, 1, 2)).isEqualTo(Fate.RESTORED);

    cluster.startCleanly(3);
    cluster.report(3, 0, 10);

    assertThat(cluster.partition().leader()).isEqualTo(3);
  }

  @Test
  void anEmptyReplacementDoesNotPassForTheLostLog() {
    assertThat(recover(true, 1, 2, 3)).isEqualTo(Fate.GONE);

    cluster.startWiped(1);
    cluster.report(1, -1, 0);

    assertThat(cluster.partition().hasLeader()).isFalse();
  }

  @Test
  void noLogIsDeletedOnTheWordOfOneVoter() {
    cluster.run(new Command.DeleteTopic(cluster.topicId()));
    assertThat(cluster.image.discards()).isNotEmpty();

    assertThat(new Salvage(cluster.image, Set.of(1, 2), false).image(NOW_SECONDS).discards())
        .isEmpty();
  }

  @Test
  void epochsPassThoseOfAnEarlierRecoveryAndLeapEvenIfTheClockIsWrong() {
    Salvage salvage = new Salvage(cluster.image, Set.of(1, 2), false);
    int first = salvage.image(NOW_SECONDS).partition(Scenario.T0).leaderEpoch();

    assertThat(salvage.image(NOW_SECONDS + 3600).partition(Scenario.T0).leaderEpoch())
        .isEqualTo(first + 3600);
    assertThat(salvage.image(0).partition(Scenario.T0).leaderEpoch()).isEqualTo(100_000);
  }

  private Fate recover(boolean fromBackup, Integer... lost) {
    Salvage salvage = new Salvage(cluster.image, Set.of(lost), fromBackup);
    cluster.running.clear();
    cluster.image = salvage.image(NOW_SECONDS);
    cluster.newController();
    return salvage.outlooks().getFirst().fate();
  }
}
