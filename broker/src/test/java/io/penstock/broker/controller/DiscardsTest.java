package io.penstock.broker.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.Discard;
import java.util.List;
import org.junit.jupiter.api.Test;

class DiscardsTest {
  private final Scenario s = new Scenario().start(1, 2, 3).withReplicas(1, 2);

  @Test
  void aDeletionIsKeptForEachReplicaUntilItConfirmsHavingSeenIt() {
    Discard first = new Discard(1, s.topicId(), 0);
    Discard second = new Discard(2, s.topicId(), 0);
    long before = s.image.version();
    s.run(new Command.DeleteTopic(s.topicId()));

    s.run(new Command.ConfirmDiscards(2, before));
    assertThat(s.image.discards()).containsOnlyKeys(first, second);

    s.run(new Command.ConfirmDiscards(1, s.image.version()));
    assertThat(s.image.discards()).containsOnlyKeys(second);
    assertThat(ClusterImage.fromRecords(1, s.image.toRecords()).discards())
        .isEqualTo(s.image.discards());
  }

  @Test
  void aMoveBackWithdrawsTheDiscard() {
    s.run(new Command.Reassign(Scenario.T0, List.of(1)));
    assertThat(s.image.discards()).containsOnlyKeys(new Discard(2, s.topicId(), 0));
    long revision = s.image.revision();

    s.run(new Command.Reassign(Scenario.T0, List.of(1, 2)));

    assertThat(s.image.discards()).isEmpty();
    assertThat(ClusterImage.fromRecords(1, s.image.toRecords()).revision()).isGreaterThan(revision);
  }

  @Test
  void aLogFromALaterEpochBringsAnElectionAmongAllReplicas() {
    s.run(s.proposal(1));

    s.run(new Command.RaiseLeaderEpoch(s.topicId(), 0, 7));
    s.report(1, 0, 100);
    assertThat(s.partition().hasLeader()).isFalse();
    s.report(2, 7, 90);

    assertThat(s.partition().leader()).isEqualTo(2);
    assertThat(s.partition().leaderEpoch()).isGreaterThan(7);
  }
}
