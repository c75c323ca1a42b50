package io.penstock.broker.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.Broker;
import io.penstock.broker.network.WireClient;
import io.penstock.client.PenstockProducer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IdleProducerTest {
  private static final String TOPIC = "idle";

  @Test
  void producersThatTheBrokerHasForgottenCarryOn(@TempDir Path folder) throws Exception {
    Map<String, String> settings =
        Map.of(
            "log.dirs", folder.toString(),
            "listeners", "PLAINTEXT://127.0.0.1:0",
            "producer.id.expiration.ms", "1",
            "log.retention.check.interval.ms", "10");
    var text = new StringSerializer();
    try (Broker broker = Broker.start(settings)) {
      Map<String, Object> servers = Map.of("bootstrap.servers", broker.bootstrapServers());
      try (var stock = new KafkaProducer<>(servers, text, text);
          var penstock = new PenstockProducer<>(servers, text, text);
          var probe = new WireClient(broker.bootstrapServers())) {
        assertThat(send(stock)).isZero();
        assertThat(send(penstock)).isOne();

        // Once the same batch is stored again its producer is forgotten, as are the earlier two.
        long first = sendTheSameBatch(probe);
        long again = await().until(() -> sendTheSameBatch(probe), offset -> offset > first);

        assertThat(send(stock)).isEqualTo(again + 1);
        assertThat(send(penstock)).isEqualTo(again + 2);
      }
    }
  }

  private static long send(Producer<String, String> producer) throws Exception {
    return producer.send(new ProducerRecord<>(TOPIC, "value")).get().offset();
  }

  private static long sendTheSameBatch(WireClient client) throws IOException {
    var record = new SimpleRecord(System.currentTimeMillis(), new byte[1]);
    var batch =
        MemoryRecords.withIdempotentRecords(Compression.NONE, 1L << 40, (short) 0, 0, record);
    var request = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(30_000);
    request
        .topicData()
        .add(
            new TopicProduceData()
                .setName(TOPIC)
                .setPartitionData(List.of(new PartitionProduceData().setRecords(batch))));
    var reply = client.call(request, 9, ProduceResponseData.class).responses().iterator().next();
    return reply.partitionResponses().getFirst().baseOffset();
  }
}
