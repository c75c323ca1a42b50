package io.penstock.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.Broker;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShmDoctorTest {
  @TempDir Path folder;

  @Test
  void aClientOnShmNeedsNoRdmaToPass() {
    try (Broker broker = start("shm.socket.dir", folder.toString())) {
      assertThat(doctor(broker, " -X penstock.transport=shm").succeeds().stdout())
          .containsPattern("ok +shm +the broker's socket is in reach")
          .doesNotContain("rdma");
      assertThat(doctor(broker, " -X penstock.shm.socket.dir=run").fails()).contains("full path");
    }
  }

  @Test
  void aBrokerThatOffersNoShmIsAFaultOnlyToAClientThatNamesIt() {
    try (Broker broker = start("transports", "tcp")) {
      Cli auto = doctor(broker, "");
      auto.fails();
      assertThat(auto.stdout()).containsPattern("ok +shm +not used: .*transports=tcp");

      Cli named = doctor(broker, " -X penstock.transport=shm");
      named.fails();
      assertThat(named.stdout()).containsPattern("fail +shm .*transports=tcp");
    }
  }

  @Test
  void aMissingFolderStopsTheStart() {
    assertThatThrownBy(() -> start("shm.socket.dir", folder.resolve("missing").toString()))
        .hasMessageContainingAll("shm.socket.dir must be a folder", "missing: No such file");
  }

  private Broker start(String key, String value) {
    String data = folder.resolve("data").toString();
    return Broker.start(
        Map.of("log.dirs", data, "listeners", "PLAINTEXT://127.0.0.1:0", key, value));
  }

  private static Cli doctor(Broker broker, String options) {
    return new Cli("doctor -b " + broker.bootstrapServers() + options);
  }
}
