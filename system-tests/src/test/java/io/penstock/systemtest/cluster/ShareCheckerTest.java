package io.penstock.systemtest.cluster;

import static org.apache.kafka.clients.consumer.AcknowledgeType.ACCEPT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.RELEASE;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.cluster.ShareChecker.Rule;
import io.penstock.systemtest.cluster.ShareChecker.Violation;
import io.penstock.systemtest.cluster.ShareHistory.Delivery;
import io.penstock.systemtest.cluster.ShareHistory.Job;
import io.penstock.systemtest.cluster.ShareHistory.Mishap;
import java.time.Duration;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Histories of one job, in milliseconds. A lock lasts for 3,000 and a transit for 1,000. */
class ShareCheckerTest {
  private static final Job JOB = new Job(0, 0);

  private final ShareHistory history = new ShareHistory();

  @BeforeEach
  void storeTheJob() {
    history.stored.put(JOB, 0L);
  }

  @Test
  void jobThatNobodyGotIsLost() {
    assertBroken(Rule.NO_LOST_JOB);
  }

  @Test
  void jobThatOnlyADeadWorkerGotIsLost() {
    deliver("a", 1, 10);
    history.disconnections.add(new Mishap("a", period(20, 20)));
    assertBroken(Rule.NO_LOST_JOB);
  }

  @Test
  void jobInPlaceOfWhichAnotherCameIsLost() {
    finish("a", 1, 10).sentNs = 1;
    assertBroken(Rule.NO_LOST_JOB);
  }

  @Test
  void releasedJobMayComeAgain() {
    answer(deliver("a", 1, 10), RELEASE, 20);
    finish("b", 2, 21);
    assertBroken();
  }

  @Test
  void releasedJobMustBeCounted() {
    answer(deliver("a", 1, 10), RELEASE, 20);
    finish("b", 1, 21);
    assertBroken(Rule.NO_DOUBLE_LOCK);
  }

  @Test
  void jobMayNotComeBeforeItIsReleased() {
    answer(deliver("a", 1, 10), RELEASE, 20);
    finish("b", 2, 19);
    assertBroken(Rule.NO_DOUBLE_LOCK);
  }

  @Test
  void frozenWorkerKeepsItsLockUntilItExpires() {
    deliver("a", 1, 10);
    history.freezes.add(new Mishap("a", period(20, 5000)));
    Delivery early = finish("b", 2, 2900);
    assertBroken(Rule.NO_DOUBLE_LOCK);

    history.deliveries.remove(early);
    finish("b", 2, 3010);
    assertBroken();
  }

  @Test
  void onlyTheWorkerThatIsKilledLosesItsLock() {
    deliver("a", 1, 10);
    finish("b", 2, 30);
    history.disconnections.add(new Mishap("c", period(20, 20)));
    assertBroken(Rule.NO_DOUBLE_LOCK);

    history.disconnections.add(new Mishap("a", period(20, 20)));
    assertBroken();
  }

  @Test
  void failoverDropsALockAndItsCount() {
    deliver("a", 1, 10);
    history.brokerFaults.add(period(20, 4000));
    finish("b", 1, 300);
    assertBroken();
  }

  @Test
  void changeOfLeaderEpochIsAFailover() {
    deliver("a", 1, 10);
    finish("b", 1, 300);
    assertBroken(Rule.NO_DOUBLE_LOCK);

    var ofNextLeader = new Delivery("b", new Job(0, 1), 1, ns(300), ns(310));
    ofNextLeader.leaderEpoch = 1;
    history.deliveries.add(ofNextLeader);
    assertBroken();
  }

  @Test
  void failoverMayNotForgetAConfirmedAcceptance() {
    finish("a", 1, 10);
    history.brokerFaults.add(period(20, 4000));
    finish("b", 1, 300);
    assertBroken(Rule.NO_FINISHED_JOB_AGAIN);
  }

  @Test
  void failoverMayForgetAnAcceptanceThatWasNotConfirmed() {
    answer(deliver("a", 1, 10), ACCEPT, 15);
    history.brokerFaults.add(period(20, 4000));
    finish("b", 1, 300);
    assertBroken();
  }

  @Test
  void finishedJobMayNotComeWhenItsLockWouldHaveExpired() {
    finish("a", 1, 10);
    finish("a", 2, 3010);
    assertBroken(Rule.NO_FINISHED_JOB_AGAIN);
  }

  @Test
  void finishedJobMayStillReachAWorkerThatWasFrozen() {
    finish("b", 2, 3010);
    finish("a", 1, 8010);
    assertBroken(Rule.NO_FINISHED_JOB_AGAIN);

    history.freezes.add(new Mishap("a", period(5, 8000)));
    assertBroken();
  }

  @Test
  void finishedJobMayStillLeaveABrokerThatHasJustThawed() {
    history.brokerFaults.add(period(5, 8000));
    finish("b", 1, 3010);
    Delivery whileFrozen = finish("a", 1, 7000);
    assertBroken(Rule.NO_FINISHED_JOB_AGAIN);

    history.deliveries.remove(whileFrozen);
    finish("a", 1, 8010);
    assertBroken();
  }

  private Delivery deliver(String worker, int count, long atMs) {
    var delivery = new Delivery(worker, JOB, count, ns(atMs - 5), ns(atMs));
    history.deliveries.add(delivery);
    return delivery;
  }

  /** Delivered, accepted and confirmed. */
  private Delivery finish(String worker, int count, long atMs) {
    Delivery delivery = deliver(worker, count, atMs);
    answer(delivery, ACCEPT, atMs + 1);
    delivery.confirmedNs = ns(atMs + 2);
    return delivery;
  }

  private static void answer(Delivery delivery, AcknowledgeType answer, long atMs) {
    delivery.answer = answer;
    delivery.answeredNs = ns(atMs);
  }

  private static Period period(long fromMs, long toMs) {
    return new Period(ns(fromMs), ns(toMs));
  }

  private static long ns(long ms) {
    return ms * 1_000_000;
  }

  private void assertBroken(Rule... rules) {
    assertThat(ShareChecker.check(history, Duration.ofSeconds(3), Duration.ofSeconds(1)))
        .extracting(Violation::rule)
        .containsExactly(rules);
  }
}
