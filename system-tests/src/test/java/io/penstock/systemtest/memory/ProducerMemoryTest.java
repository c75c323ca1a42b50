package io.penstock.systemtest.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PenstockProducer;
import io.penstock.client.Transport;
import io.penstock.rdma.RdmaTest;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Rig;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Producers that together send far more than the broker's heap at once all get through. */
class ProducerMemoryTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final int PRODUCERS = Integer.getInteger("memory.producers", 24);
  private static final int RECORD_BYTES = Integer.getInteger("memory.record.bytes", 8_000_000);
  private static final String BROKER_HEAP = System.getProperty("memory.heap", "96m");

  private final ByteArraySerializer bytes = new ByteArraySerializer();

  @Test
  void oneSidedProducersTakeTurns() throws Exception {
    BrokerProcess broker = start();
    flood(
        broker, broker.clientSettings(Transport.SHM), s -> new PenstockProducer<>(s, bytes, bytes));
  }

  /** Small enough for an emulated processor: the budget holds one record at a time. */
  @Test
  @RdmaTest
  void rdmaProducersTakeTurns() throws Exception {
    BrokerProcess broker = rig.broker().offer(Transport.RDMA);
    broker.set("queued.max.request.bytes", 3_000_000).start();
    broker.createTopic("large", 1, Map.of("max.message.bytes", "3000000"));
    Map<String, Object> settings = new HashMap<>(broker.clientSettings(Transport.RDMA));
    settings.put("max.request.size", 3_000_000);
    var record = new ProducerRecord<byte[], byte[]>("large", new byte[2_500_000]);
    List<Future<RecordMetadata>> sent = new ArrayList<>();
    List<Producer<byte[], byte[]>> producers = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      producers.add(rig.own(new PenstockProducer<>(settings, bytes, bytes)));
      producers.getLast().send(new ProducerRecord<>("large", new byte[1])).get();
    }

    producers.forEach(producer -> sent.add(producer.send(record)));

    List<Long> offsets = new ArrayList<>();
    for (var each : sent) {
      offsets.add(each.get().offset());
    }
    producers.forEach(Producer::close); // The kernel's objects are counted when the test ends.
    assertThat(offsets).containsExactlyInAnyOrder(3L, 4L, 5L);
    assertThat(broker.log()).doesNotContain("wait for memory");
  }

  @Test
  void stockProducersTakeTurns() throws Exception {
    BrokerProcess broker = start();
    flood(broker, broker.clientSettings(), s -> new KafkaProducer<>(s, bytes, bytes));
  }

  private static BrokerProcess start() {
    BrokerProcess broker = rig.broker().heap(BROKER_HEAP).start();
    broker.createTopic("large", 1, Map.of("max.message.bytes", "" + 2 * RECORD_BYTES));
    return broker;
  }

  private static void flood(
      BrokerProcess broker,
      Map<String, Object> connection,
      Function<Map<String, Object>, Producer<byte[], byte[]>> factory)
      throws Exception {
    Map<String, Object> settings = new HashMap<>(connection);
    settings.put("max.request.size", 2 * RECORD_BYTES);
    // A lost connection must show as a failure.
    settings.put("enable.idempotence", false);
    settings.put("retries", 0);
    List<Producer<byte[], byte[]>> producers = new ArrayList<>();
    for (int i = 0; i < PRODUCERS; i++) {
      producers.add(rig.own(factory.apply(settings)));
      producers.getLast().send(new ProducerRecord<>("large", new byte[1])).get();
    }

    // All are under way before the broker can finish any.
    broker.freeze();
    var record = new ProducerRecord<byte[], byte[]>("large", new byte[RECORD_BYTES]);
    List<Future<RecordMetadata>> sent = producers.stream().map(each -> each.send(record)).toList();
    broker.thaw();

    List<Long> offsets = new ArrayList<>();
    for (var each : sent) {
      offsets.add(each.get().offset());
    }
    assertThat(offsets)
        .containsExactlyInAnyOrderElementsOf(
            LongStream.range(PRODUCERS, 2L * PRODUCERS).boxed().toList());
    assertThat(broker.log()).doesNotContain("wait for memory");
  }
}
