package io.penstock.systemtest.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PenstockProducer;
import io.penstock.systemtest.harness.Rig;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The drop-in consumer's memory follows its fetch settings, and not the size of its backlog. */
class ConsumerMemoryTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final int RECORDS = 256;
  private static final int RECORD_BYTES = 400_000;
  private static String servers;

  @BeforeAll
  static void fill() throws Exception {
    servers = rig.embeddedBroker(Map.of()).bootstrapServers();
    fill("deep", 1, "none");
    fill("wide", 128, "none");
    fill("compressed", 128, "lz4");
  }

  @ParameterizedTest
  @CsvSource({
    "shm, deep, 500",
    "shm, wide, 500",
    "shm, compressed, 1",
    "tcp, wide, 1",
    "tcp, compressed, 500"
  })
  void backlogOfTwoHeapsIsReadInBoundedPolls(String transport, String topic, String maxRecords) {
    String[] largest =
        rig.java(SmallHeapConsumer.class, servers, transport, topic, "" + RECORDS, maxRecords)
            .jvmOptions("-Xmx48m")
            .run()
            .stdout()
            .strip()
            .split(" ", -1);

    assertThat(Long.parseLong(largest[0])).isLessThanOrEqualTo(SmallHeapConsumer.FETCH_MAX_BYTES);
    assertThat(Long.parseLong(largest[1])).isLessThanOrEqualTo(1 << 20);
  }

  private static void fill(String topic, int partitions, String compression) {
    rig.createTopic(servers, new NewTopic(topic, partitions, (short) 1));
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            servers,
            "compression.type",
            compression,
            "batch.size",
            1_000_000,
            "linger.ms",
            1000);
    var bytes = new ByteArraySerializer();
    try (var producer = new PenstockProducer<>(settings, bytes, bytes)) {
      byte[] value = new byte[RECORD_BYTES];
      for (int i = 0; i < RECORDS; i++) {
        var _ = producer.send(new ProducerRecord<>(topic, i * partitions / RECORDS, null, value));
      }
    }
  }
}
