package io.penstock.broker.controller;

import static io.penstock.broker.metadata.MetadataLevel.FIRST;
import static io.penstock.broker.metadata.MetadataLevel.NEWEST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.Eligibility;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.junit.jupiter.api.Test;

class LevelTest {
  private final Scenario s = new Scenario();

  @Test
  void aNewClusterStartsAtTheNewestLevelAndRefusesOlderBrokers() {
    s.controller.setVoters(List.of(1, 2, 3));
    register(1, NEWEST);

    assertThat(s.image.level()).isEqualTo(NEWEST);
    assertThat(ClusterImage.fromRecords(1, s.image.toRecords()).level()).isEqualTo(NEWEST);
    assertThatThrownBy(() -> register(2, FIRST))
        .isInstanceOf(UnsupportedVersionException.class)
        .hasMessageContaining("upgrade");
  }

  @Test
  void theLevelRisesWithTheLastBrokerOrVoterToBeUpgraded() {
    s.controller.setVoters(List.of(1, 2, 3));
    register(1, FIRST);
    register(2, FIRST);
    register(1, NEWEST);
    assertThat(s.image.level()).isEqualTo(FIRST);
    register(2, NEWEST);
    assertThat(s.image.level()).isEqualTo(FIRST);

    register(3, NEWEST);

    assertThat(s.image.level()).isEqualTo(NEWEST);
  }

  @Test
  void aNewControllerLearnsTheLevelsFromHeartbeats() {
    register(1, FIRST);
    register(2, FIRST);
    s.newController();

    s.heartbeat(1, s.image.version());
    s.settle();
    assertThat(s.image.level()).isEqualTo(FIRST);
    s.heartbeat(2, s.image.version());
    s.settle();
    assertThat(s.image.level()).isEqualTo(NEWEST);
  }

  @Test
  void noEligibilityIsStoredAtTheFirstLevel() {
    register(4, FIRST);
    s.start(1, 2, 3).withReplicas(1, 2, 3).kill(2, 3);
    s.kill(1);
    s.start(1);

    assertThat(s.partition().suspects()).containsExactly(1);
    assertThat(s.partition().eligibility()).isEqualTo(Eligibility.NONE);
  }

  private void register(int id, int level) {
    BrokerInfo broker =
        new BrokerInfo(
            id, -1, new Uuid(9, id), s.newId(), Map.of(), null, null, BrokerInfo.State.FENCED);
    s.run(new Command.Register(broker, level));
  }
}
