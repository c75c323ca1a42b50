package io.penstock.broker.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterSettings;
import io.penstock.broker.metadata.TopicSpec;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.DuplicateBrokerRegistrationException;
import org.apache.kafka.common.errors.StaleBrokerEpochException;
import org.junit.jupiter.api.Test;

class FencingTest {
  private final Scenario s = new Scenario().start(1, 2, 3).withReplicas(1, 2, 3);

  @Test
  void heartbeatsWriteNothing() {
    long version = s.image.version();
    s.pass(10 * Scenario.SESSION_NS);
    assertThat(s.image.version()).isEqualTo(version);
  }

  @Test
  void aSilentLeaderKeepsItsPlaceUntilItsLeaseIsOver() {
    s.running.remove(1);
    s.pass(Scenario.SESSION_NS - Scenario.CONFIG.tickIntervalNs());
    assertThat(s.partition().leader()).isEqualTo(1);
    assertThat(s.controller.overdue(s.image, s.nowNs))
        .extracting(BrokerInfo::id)
        .containsExactly(1);

    s.pass(Scenario.CONFIG.tickIntervalNs());
    assertThat(s.partition().leader()).isEqualTo(2);
    assertThat(s.partition().leaderEpoch()).isEqualTo(1);
    assertThat(s.partition().isr()).containsExactly(2, 3);
  }

  @Test
  void aThawedBrokerGetsNoLeaseUntilItKnowsItWasFenced() {
    long frozenAt = s.image.version();
    s.running.remove(1);
    s.pass(Scenario.SESSION_NS);

    assertThat(s.heartbeat(1, frozenAt)).isFalse();
    s.settle();
    assertThat(s.image.isActive(1)).isFalse();

    assertThat(s.heartbeat(1, s.image.version())).isTrue();
    s.settle();
    assertThat(s.image.isActive(1)).isTrue();
    assertThat(s.partition().isr()).containsExactly(2, 3);
  }

  @Test
  void theControllersOwnPauseFencesNobody() {
    s.nowNs += 20 * Scenario.SESSION_NS;
    assertThat(s.controller.tick(s.image, s.nowNs).records()).isEmpty();
  }

  @Test
  void aRefusedProbeFencesAtOnceUnlessAHeartbeatCameSince() {
    long probedNs = s.nowNs;
    s.pass(Scenario.HEARTBEAT_NS);
    s.controller.onGone(s.image.broker(1), probedNs);
    assertThat(s.controller.tick(s.image, s.nowNs).records()).isEmpty();

    s.kill(1);
    assertThat(s.partition().leader()).isEqualTo(2);
  }

  @Test
  void aNewControllerWaitsLessForTheOldOne() {
    s.running.clear();
    s.newController();
    s.controller.backdate(1, 1000);
    s.pass(Scenario.SESSION_NS - 1000);
    assertThat(s.image.brokers())
        .extracting(BrokerInfo::fenced)
        .containsExactly(true, false, false);
  }

  @Test
  void theOldControllerGetsAHeartbeatsTimeToCallAndThenAWholeSession() {
    s.running.clear();
    s.newController();
    s.heartbeat(2, s.image.version());
    s.controller.backdate(1, 10 * Scenario.SESSION_NS);
    s.controller.backdate(2, 10 * Scenario.SESSION_NS);

    s.pass(Scenario.HEARTBEAT_NS - Scenario.CONFIG.tickIntervalNs());
    assertThat(s.image.isActive(1)).isTrue();
    s.pass(Scenario.SESSION_NS - Scenario.HEARTBEAT_NS);
    assertThat(s.image.brokers())
        .extracting(BrokerInfo::fenced)
        .containsExactly(true, false, false);
  }

  @Test
  void aLongerLeaseFromAnEarlierControllerIsWaitedOutUnlessItsHolderIsGone() {
    s.newController();
    s.controller.honourLeasesUntil(s.nowNs + 2 * Scenario.SESSION_NS);
    s.settle();
    s.running.remove(1);
    s.kill(3);

    s.pass(2 * Scenario.SESSION_NS - Scenario.CONFIG.tickIntervalNs());
    assertThat(s.image.brokers())
        .extracting(BrokerInfo::fenced)
        .containsExactly(false, false, true);
    s.pass(Scenario.CONFIG.tickIntervalNs());
    assertThat(s.image.isActive(1)).isFalse();
  }

  @Test
  void anUnsetSessionGrowsWithTheOtherTimeouts() {
    Settings cluster = Settings.of(Map.of("controller.quorum.voters", "1@localhost:9093"));
    assertThat(
            Stream.of(
                cluster,
                cluster.with(ClusterSettings.HEARTBEAT_INTERVAL_MS, "1000"),
                cluster.with(ClusterSettings.ELECTION_TIMEOUT_MS, "4000")))
        .map(settings -> ControllerConfig.from(settings).sessionTimeoutNs() / 1_000_000)
        .containsExactly(1500L, 3000L, 6000L);
  }

  @Test
  void aStoppingBrokerKeepsOnlyWhatNoOtherCanLead() {
    s.create(new TopicSpec("single", -1, -1, Map.of(0, List.of(1)), Map.of()));
    s.running.put(1, BrokerInfo.State.STOPPING);
    s.settle();

    assertThat(s.partition().leader()).isEqualTo(2);
    assertThat(s.partition().isr()).containsExactly(2, 3);
    assertThat(s.image.topic("single").partition(0).leader()).isEqualTo(1);
  }

  @Test
  void anIdBelongsToOneProcessAtATime() {
    assertThatThrownBy(() -> s.startWiped(2))
        .isInstanceOf(DuplicateBrokerRegistrationException.class);

    Heartbeat old =
        new Heartbeat(1, s.image.broker(1).epoch(), 0, BrokerInfo.State.ACTIVE, List.of());
    s.start(1);
    assertThatThrownBy(() -> s.controller.heartbeat(old, s.nowNs))
        .isInstanceOf(StaleBrokerEpochException.class);
    assertThat(s.run(new Command.Register(s.image.broker(1))).records()).isEmpty();
  }

  @Test
  void onlyAStoppedAndDrainedBrokerIsUnregistered() {
    Command unregister = new Command.Unregister(3);
    assertThatThrownBy(() -> s.run(unregister)).hasMessageContaining("stop it first");
    s.kill(3);
    assertThatThrownBy(() -> s.run(unregister)).hasMessageContaining("drain it first");

    s.run(new Command.Reassign(Scenario.T0, List.of(1, 2)));
    s.run(unregister);
    assertThat(s.image.broker(3)).isNull();
  }
}
