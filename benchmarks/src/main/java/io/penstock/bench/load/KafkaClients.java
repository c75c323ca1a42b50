package io.penstock.bench.load;

import io.penstock.bench.load.Driver.Tuning;
import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import io.penstock.client.PenstockShareConsumer;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Kafka's clients or Penstock's, with the same settings: the defaults for the everyday load and for
 * work queues, and otherwise those a Kafka user would tune.
 */
final class KafkaClients {
  private KafkaClients() {}

  static Map<String, Object> settings(Job job, Tuning tuning) {
    Map<String, Object> settings = new HashMap<>();
    boolean workQueue =
        job.workload() == Job.Workload.JOBS || job.workload() == Job.Workload.JOB_PING;
    if (!job.shape().isEveryday() && !workQueue) {
      settings.put("batch.size", tuning == Tuning.LATENCY ? 16_384 : 262_144);
      settings.put("max.partition.fetch.bytes", 4 << 20);
      settings.put("send.buffer.bytes", -1);
      settings.put("receive.buffer.bytes", -1);
    }
    settings.put("acks", "all");
    settings.put("linger.ms", tuning == Tuning.LATENCY ? 0 : 5);
    settings.put("compression.type", job.shape().compression());
    settings.put("auto.offset.reset", "earliest");
    if (tuning == Tuning.TRANSACTIONS) {
      settings.put("transactional.id", "penstock-bench-" + UUID.randomUUID());
      settings.put("isolation.level", "read_committed");
    }
    settings.putAll(job.settings());
    return settings;
  }

  static Producer<byte[], byte[]> producer(Job job, Tuning tuning) {
    var bytes = new ByteArraySerializer();
    return job.api() == Job.Api.STOCK
        ? new KafkaProducer<>(settings(job, tuning), bytes, bytes)
        : new PenstockProducer<>(settings(job, tuning), bytes, bytes);
  }

  static ShareConsumer<byte[], byte[]> worker(Job job, String group) {
    Map<String, Object> settings = new HashMap<>(job.settings());
    settings.put("group.id", group);
    var bytes = new ByteArrayDeserializer();
    return job.api() == Job.Api.STOCK
        ? new KafkaShareConsumer<>(settings, bytes, bytes)
        : new PenstockShareConsumer<>(settings, bytes, bytes);
  }

  static Consumer<byte[], byte[]> consumer(Job job, Tuning tuning) {
    var bytes = new ByteArrayDeserializer();
    return job.api() == Job.Api.STOCK
        ? new KafkaConsumer<>(settings(job, tuning), bytes, bytes)
        : new PenstockConsumer<>(settings(job, tuning), bytes, bytes);
  }
}
