package io.penstock.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TransactionsCommandTest {
  @TempDir static Path folder;
  private static TestBroker broker;

  @BeforeAll
  static void start() throws Exception {
    broker = TestBroker.start(folder);
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @Test
  void aTransactionIsListedDescribedAndAborted() throws Exception {
    assertThat(broker.cli("transactions list --json").succeeds().lines()).containsExactly("[]");
    Map<String, Object> settings =
        Map.of("bootstrap.servers", broker.broker().bootstrapServers(), "transactional.id", "pay");
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      producer.initTransactions();
      assertThat(broker.cli("transactions list").succeeds().stdout())
          .containsPattern("\npay +Empty +- +0 +1\n");
      assertThat(broker.cli("transactions list --open").succeeds().stdout()).doesNotContain("pay");
      assertThat(broker.cli("transactions abort pay").fails()).contains("no undecided transaction");

      producer.beginTransaction();
      producer.send(new ProducerRecord<>("payments", "doomed")).get();
      assertThat(broker.cli("transactions list --open").succeeds().stdout())
          .containsPattern("\npay +Ongoing +\\d+ +1 +1\n");
      assertThat(broker.cli("transactions describe pay").succeeds().stdout())
          .contains("pay: Ongoing, open for", "Partitions: payments-0");

      broker.cli("transactions abort pay").succeeds();
      assertThatThrownBy(producer::commitTransaction).isInstanceOf(ProducerFencedException.class);
      assertThat(broker.cli("transactions describe pay --json").succeeds().stdout())
          .contains("\"state\":\"Empty\"", "\"partitions\":[]");
    }
    assertThat(broker.cli("transactions abort nobody").fails()).contains("transactions list");
  }
}
