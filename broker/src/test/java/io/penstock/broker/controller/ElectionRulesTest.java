package io.penstock.broker.controller;

import static io.penstock.broker.controller.Scenario.T0;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.metadata.RecordDeletion;
import java.util.List;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.errors.ElectionNotNeededException;
import org.apache.kafka.common.errors.EligibleLeadersNotAvailableException;
import org.apache.kafka.common.errors.FencedLeaderEpochException;
import org.apache.kafka.common.errors.IneligibleReplicaException;
import org.apache.kafka.common.errors.InvalidUpdateVersionException;
import org.apache.kafka.common.errors.NoReassignmentInProgressException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.PreferredLeaderNotAvailableException;
import org.apache.kafka.common.errors.StaleBrokerEpochException;
import org.junit.jupiter.api.Test;

class ElectionRulesTest {
  private final Scenario s = new Scenario().start(1, 2, 3).withReplicas(1, 2, 3);

  @Test
  void anUncleanRestartLeavesTheSetEvenIfNobodyNoticedTheCrash() {
    s.start(1);
    assertThat(s.partition().leader()).isEqualTo(2);
    assertThat(s.partition().isr()).containsExactly(2, 3);
  }

  @Test
  void fullReplicasStepAsideAndStayEligibleButTheLastKeepsServing() {
    s.setMinimum(2);
    s.run(new Command.StepAside(1, s.image.broker(1).epoch(), s.topicId(), 0));
    assertThat(s.partition().leader()).isEqualTo(2);
    s.run(new Command.StepAside(3, s.image.broker(3).epoch(), s.topicId(), 0));
    assertThat(s.partition().isr()).containsExactly(2);

    assertThatThrownBy(
            () -> s.run(new Command.StepAside(2, s.image.broker(2).epoch(), s.topicId(), 0)))
        .isInstanceOf(EligibleLeadersNotAvailableException.class);
    s.kill(2);
    assertThat(s.partition().leader()).isEqualTo(3);
  }

  @Test
  void aDeletionOutlivesItsLeader() {
    s.run(new Command.NoteDeletion(s.topicId(), 0, new RecordDeletion(7, 0)));
    s.run(new Command.NoteDeletion(s.topicId(), 0, new RecordDeletion(5, 0)));
    s.kill(1);

    assertThatThrownBy(
            () -> s.run(new Command.NoteDeletion(s.topicId(), 0, new RecordDeletion(9, 0))))
        .isInstanceOf(NotLeaderOrFollowerException.class);
    assertThat(s.partition().deletion()).isEqualTo(new RecordDeletion(7, 0));
  }

  @Test
  void aReplicaThatIsOutOfSyncIsNeverElected() {
    s.setMinimum(1);
    s.run(s.proposal(1));
    s.kill(1);
    s.report(2, 0, 50);
    s.report(3, 0, 60);
    assertThat(s.partition().hasLeader()).isFalse();

    s.start(1);
    assertThat(s.partition().leader()).isEqualTo(1);
  }

  @Test
  void afterAPowerCutTheWholeSetIsAwaitedAndTheBestLogWins() {
    s.running.clear();
    s.newController();
    s.startAfterPowerCut(1, 2);
    s.pass(2 * Scenario.SESSION_NS);
    s.report(1, 4, 900);
    s.report(2, 5, 100);
    assertThat(s.partition().hasLeader()).isFalse();

    s.newController();
    s.startAfterPowerCut(3);
    assertThat(s.partition().hasLeader()).isFalse();
    s.report(3, 5, 101);
    assertThat(s.partition().leader()).isEqualTo(3);
    assertThat(s.partition().isr()).containsExactly(3);
  }

  @Test
  void equalLogsAllStayInSync() {
    s.kill(1, 2, 3);
    s.start(1, 2, 3);
    s.report(1, 0, 9);
    s.report(2, 0, 10);
    s.report(3, 0, 10);
    assertThat(s.partition().isr()).containsExactly(2, 3);
    assertThat(s.partition().suspects()).isEmpty();
  }

  @Test
  void aMemberThatKeptItsDataEndsTheWait() {
    s.kill(1, 2, 3);
    s.start(1);
    s.startCleanly(3);
    assertThat(s.partition().leader()).isEqualTo(3);
    assertThat(s.partition().isr()).containsExactly(3);
  }

  @Test
  void aBrokerThatDiedLongAgoIsNotAwaited() {
    s.kill(3);
    s.kill(1, 2);
    s.start(1, 2);
    s.report(1, 0, 10);
    s.report(2, 0, 11);
    assertThat(s.partition().leader()).isEqualTo(2);
  }

  @Test
  void aWipedLastMemberLeadsNothingAndAnOperatorMayChoose() {
    s.setMinimum(1);
    s.run(s.proposal(1));
    s.kill(1);
    s.startWiped(1);
    s.report(1, -1, 0);
    s.report(2, 0, 40);
    Command unclean = new Command.ElectLeader(T0, ElectionType.UNCLEAN);
    assertThatThrownBy(() -> s.run(unclean))
        .isInstanceOf(EligibleLeadersNotAvailableException.class);
    s.report(3, 0, 50);
    assertThat(s.partition().hasLeader()).isFalse();

    s.run(unclean);
    assertThat(s.partition().leader()).isEqualTo(3);
  }

  @Test
  void aDamagedReplicaLeavesUnlessItIsTheLast() {
    s.run(s.proposal(1, 3));
    s.run(new Command.LeaveIsr(1, s.image.broker(1).epoch(), s.topicId(), 0));
    assertThat(s.partition().leader()).isEqualTo(3);

    assertThatThrownBy(
            () -> s.run(new Command.LeaveIsr(3, s.image.broker(3).epoch(), s.topicId(), 0)))
        .isInstanceOf(EligibleLeadersNotAvailableException.class);
  }

  @Test
  void aProposalHoldsOnlyAtItsEpochs() {
    Command first = s.proposal(1, 2);
    s.run(first);
    assertThatThrownBy(() -> s.run(first)).isInstanceOf(InvalidUpdateVersionException.class);

    Command beforeRestart = s.proposal(1, 2, 3);
    s.start(3);
    assertThatThrownBy(() -> s.run(beforeRestart)).isInstanceOf(IneligibleReplicaException.class);
    assertThatThrownBy(() -> s.run(beforeRestart))
        .isInstanceOf(InvalidUpdateVersionException.class);

    Command beforeFailover = s.proposal(1);
    s.kill(1);
    assertThatThrownBy(() -> s.run(beforeFailover)).isInstanceOf(FencedLeaderEpochException.class);
    s.start(1);
    assertThatThrownBy(() -> s.run(beforeFailover)).isInstanceOf(StaleBrokerEpochException.class);
  }

  @Test
  void leadershipReturnsToThePreferredReplicaOnceItIsInSync() {
    Command preferred = new Command.ElectLeader(T0, ElectionType.PREFERRED);
    s.start(1);
    assertThatThrownBy(() -> s.run(preferred))
        .isInstanceOf(PreferredLeaderNotAvailableException.class);
    s.run(s.proposal(1, 2, 3));
    s.run(preferred);
    assertThat(s.partition().leader()).isEqualTo(1);

    s.start(1);
    s.run(s.proposal(1, 2, 3));
    s.pass(Scenario.REBALANCE_NS);
    assertThatThrownBy(() -> s.run(preferred)).isInstanceOf(ElectionNotNeededException.class);
  }

  @Test
  void aMoveEndsWhenTheNewReplicaIsInSync() {
    s.start(4);
    s.run(new Command.Reassign(T0, List.of(4, 2, 3)));
    assertThat(s.partition().replicas()).containsExactly(4, 2, 3, 1);
    assertThat(s.partition().leader()).isEqualTo(1);

    s.run(s.proposal(1, 2, 3, 4));
    assertThat(s.partition().replicas()).containsExactly(4, 2, 3);
    assertThat(s.partition().leader()).isEqualTo(4);
    assertThat(s.partition().isReassigning()).isFalse();
  }

  @Test
  void aMoveNeverDropsTheOnlyCopyThatIsInSync() {
    s.run(s.proposal(1));
    s.run(new Command.Reassign(T0, List.of(2, 3)));
    assertThat(s.partition().removing()).containsExactly(1);

    s.run(new Command.CancelReassignment(T0));
    assertThat(s.partition().replicas()).containsExactlyInAnyOrder(1, 2, 3);
    assertThatThrownBy(() -> s.run(new Command.CancelReassignment(T0)))
        .isInstanceOf(NoReassignmentInProgressException.class);

    s.start(4, 5);
    s.run(new Command.Reassign(T0, List.of(4, 5)));
    s.run(s.proposal(1, 4));
    s.kill(1);
    assertThatThrownBy(() -> s.run(new Command.CancelReassignment(T0)))
        .hasMessageContaining("could lose records");
  }
}
