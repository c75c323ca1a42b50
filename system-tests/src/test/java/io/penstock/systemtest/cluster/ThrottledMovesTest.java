package io.penstock.systemtest.cluster;

import io.penstock.systemtest.harness.Rig;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ThrottledMovesTest {
  @RegisterExtension static final Rig rig = new Rig();

  @Test
  void aBrokerIsDrainedUnderLoadOnShm() throws Exception {
    new ThrottledMoves(rig, "shm").drainUnderLoad();
  }

  @Test
  @Tag("long") // Another cluster of four.
  void aBrokerIsDrainedUnderLoadOnTcp() throws Exception {
    new ThrottledMoves(rig, "tcp").drainUnderLoad();
  }

  @Test
  @Tag("long") // Each run of the tool starts a JVM.
  void kafkasToolSetsTheThrottleAndClearsIt() throws Exception {
    new ThrottledMoves(rig, "shm").useKafkasTool();
  }

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "shm"})
  @Tag("long") // Two more clusters of four.
  void aMoveStaysThrottledAcrossAFailover(String transport) throws Exception {
    new ThrottledMoves(rig, transport).loseTheLeaderMidway();
  }

  @ParameterizedTest
  @ValueSource(strings = {"tcp", "shm"})
  @Tag("long") // It measures rates, which takes time and a machine that keeps up.
  void copiesKeepToTheRates(String transport) throws Exception {
    new ThrottledMoves(rig, transport).measure(2_000_000);
  }
}
