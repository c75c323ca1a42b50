package io.penstock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostCommandsTest {
  @TempDir Path folder;

  @Test
  void connectionsListsEveryTransportAndKeepsClientIdsText() throws Exception {
    try (TestBroker broker = TestBroker.start(folder)) {
      broker.cli("topics create t").succeeds();
      Map<String, String> settings =
          Map.of("bootstrap.servers", broker.broker().bootstrapServers(), "client.id", "a\033[2Jb");
      try (var client = new PenstockClient(settings);
          PartitionWriter writer = client.openWriter(new TopicPartition("t", 0))) {
        writer.append(new byte[1]);
        writer.sync();

        assertThat(broker.cli("connections").succeeds().stdout())
            .containsPattern("1 +shm +User:ANONYMOUS +a\\S+2Jb +127.0.0.1:\\d+ +- +0 ")
            .containsPattern("1 +tcp +User:ANONYMOUS +penstock-cli ")
            .doesNotContain("\033");
        assertThat(broker.cli("connections --why").succeeds().lines())
            .hasSize(2)
            .anyMatch(line -> line.matches("1 +shm +a\\S+2Jb +127.0.0.1:\\d+.*"));
        assertThat(broker.cli("connections --audit --json").succeeds().stdout())
            .contains("\"kind\":\"queue_pairs\",\"ledger\":0,\"kernel\":0");
        assertThat(broker.cli("connections --broker 7").fails())
            .contains("no live broker has id 7");
      }
    }
  }

  @Test
  void doctorProvesSharedMemoryAndLeavesNothingBehind() {
    Cli doctor = new Cli("doctor --data-folder", folder.resolve("new").toString()).succeeds();

    assertThat(doctor.stdout()).containsPattern("ok +shm +a read and an atomic worked");
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void doctorGivesAFixForEachFailure() throws IOException {
    Path file = Files.createFile(folder.resolve("file"));
    Cli doctor = new Cli("doctor --address 127.0.0.2 --data-folder", file.toString());

    assertThat(doctor.fails()).contains("2 checks failed");
    assertThat(doctor.stdout())
        .containsPattern("fail +data folder .*\n +fix: ")
        .containsPattern("fail +(libraries|devices|GID) .*\n +fix: ");
  }

  @Test
  void doctorChecksALiveBrokerAndFailsWhereRdmaDoesNotReachIt() throws Exception {
    try (TestBroker broker = TestBroker.start(folder)) {
      Cli doctor = broker.cli("doctor");

      assertThat(doctor.fails()).contains("failed; apply the fixes shown");
      assertThat(doctor.stdout())
          .startsWith("This host\n")
          .doesNotContain("data folder")
          .containsPattern("\nBroker 1, at 127.0.0.1:\\d+\n\\w+ +kernel +Linux ")
          .containsPattern("ok +pinned budget +clients hold 0 of [\\d,]+ KiB")
          .containsPattern("fail +rdma .*\n +fix: ");

      Cli json = broker.cli("doctor --json --broker 1");
      json.fails();
      assertThat(json.stdout())
          .startsWith("[{\"broker\":null,")
          .contains("{\"broker\":1,\"check\":\"rdma\",\"status\":\"fail\"")
          .hasLineCount(1);
      assertThat(broker.cli("doctor --broker 7").fails()).contains("no live broker has id 7");
    }
  }

  @Test
  void softRoceRefusesALinkThatDoesNotExist() {
    assertThat(new Cli("soft-roce enable --netdev no-such-link").fails()).contains("'ip address'");
    assertThat(new Cli("soft-roce status --json --netdev no-such-link").succeeds().lines())
        .containsExactly("[]");
  }
}
