package io.penstock.broker.controller;

import static io.penstock.broker.controller.Scenario.T0;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.metadata.Eligibility;
import io.penstock.broker.metadata.LogEnd;
import java.util.List;
import org.apache.kafka.common.ElectionType;
import org.junit.jupiter.api.Test;

class EligibleLeadersTest {
  private static final Command ACCEPT_LOSS = new Command.ElectLeader(T0, ElectionType.UNCLEAN);

  private final Scenario s = new Scenario().start(1, 2, 3);

  @Test
  void onlyAReplicaThatLeavesBelowTheMinimumIsEligibleAndOnlyUntilItIsMetAgain() {
    s.withReplicas(1, 2, 3).kill(3);
    assertThat(eligibility()).isEqualTo(Eligibility.NONE);

    s.kill(2);
    assertThat(eligibility().eligible()).containsExactly(2);

    s.startCleanly(3);
    s.run(s.proposal(1, 3));
    assertThat(eligibility()).isEqualTo(Eligibility.NONE);
  }

  @Test
  void theLastReplicaStandingYieldsToAnEligibleOneAfterAPowerCut() {
    stopOneByOne();
    s.startAfterPowerCut(1);
    s.report(1, 0, 300);
    s.startCleanly(3);
    s.report(3, 0, 1000);
    assertThat(s.partition().hasLeader()).isFalse();

    s.startCleanly(2);

    assertThat(s.partition().leader()).isEqualTo(2);
    assertThat(eligibility().lastKnown()).containsExactly(1);
  }

  @Test
  void withNobodyEligibleEveryLogIsAwaitedAndTheBestWins() {
    stopOneByOne();
    s.startAfterPowerCut(1, 2);
    s.report(1, 0, 300);
    s.report(2, 0, 400);
    assertThat(eligibility().eligible()).isEmpty();
    assertThat(eligibility().lastKnown()).containsExactly(2);
    assertThat(s.partition().hasLeader()).isFalse();

    s.startCleanly(3);
    s.report(3, 0, 900);

    assertThat(s.partition().leader()).isEqualTo(3);
  }

  @Test
  void aLogEmptiedByDeletionBeatsOneThatEndsSooner() {
    stopOneByOne();
    s.startAfterPowerCut(1, 2, 3);
    s.report(1, 0, 300);
    s.report(2, -1, 400);
    s.report(3, 0, 399);

    assertThat(s.partition().leader()).isEqualTo(2);
  }

  @Test
  void aReplicaThatCannotOpenItsLogIsNotAwaited() {
    stopOneByOne();
    s.startAfterPowerCut(1, 2, 3);
    s.report(1, 0, 300);
    s.report(2, 0, 400);

    reportNoLog(3);

    assertThat(s.partition().leader()).isEqualTo(2);
  }

  @Test
  void aWipedReplicaIsNotEligible() {
    stopOneByOne();
    s.startWiped(2);
    s.report(2, -1, 0);

    assertThat(s.partition().candidates()).containsExactly(1);
    assertThat(s.partition().hasLeader()).isFalse();
  }

  @Test
  void loweringTheMinimumEndsEligibility() {
    s.withReplicas(1, 2, 3).kill(2, 3);
    assertThat(eligibility().eligible()).containsExactly(2, 3);

    s.setMinimum(1);

    assertThat(eligibility()).isEqualTo(Eligibility.NONE);
  }

  @Test
  void aMinimumAboveTheReplicasMeansAllOfThem() {
    s.withReplicas(1, 2).setMinimum(3);
    s.kill(2);
    assertThat(eligibility().eligible()).containsExactly(2);

    s.startCleanly(2);
    s.run(s.proposal(1, 2));
    assertThat(eligibility()).isEqualTo(Eligibility.NONE);
  }

  @Test
  void aMoveKeepsAnEligibleCopyUntilItIsReplaced() {
    s.withReplicas(1, 2, 3).kill(3);
    s.setMinimum(2);
    s.kill(2);

    s.run(new Command.Reassign(T0, List.of(1, 3)));

    assertThat(s.partition().removing()).containsExactly(2);
  }

  @Test
  void aWipedSoleReplicaWaitsForAnOperator() {
    s.withReplicas(1).kill(1);
    s.startWiped(1);
    s.report(1, -1, 0);
    assertThat(s.partition().hasLeader()).isFalse();

    s.run(ACCEPT_LOSS);

    assertThat(s.partition().leader()).isEqualTo(1);
  }

  @Test
  void aSoleReplicaLeadsAgainOnceItsFolderIsPutBack() {
    s.withReplicas(1);
    reportNoLog(1);
    reportNoLog(1);
    assertThat(s.partition().hasLeader()).isFalse();

    s.startCleanly(1);
    s.report(1, 0, 10);

    assertThat(s.partition().leader()).isEqualTo(1);
  }

  private void stopOneByOne() {
    s.withReplicas(1, 2, 3).kill(3);
    s.kill(2);
    s.kill(1);
  }

  private void reportNoLog(int id) {
    s.logEnds.put(id, LogEnd.lost(s.topicId(), 0, s.partition().leaderEpoch()));
    s.settle();
  }

  private Eligibility eligibility() {
    return s.partition().eligibility();
  }
}
