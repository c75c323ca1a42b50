package io.penstock.systemtest.quota;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import io.penstock.client.PenstockShareConsumer;
import io.penstock.systemtest.harness.Rig;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Makes clients of one kind, which is {@code stock} or a transport, and sets their quotas. */
final class Tenants {
  static final String PRODUCE = "producer_byte_rate";
  static final String CONSUME = "consumer_byte_rate";

  /** A broker's settings under which share groups start at once. */
  static final Map<String, String> QUICK =
      Map.of(
          "offsets.topic.num.partitions", "1",
          "share.coordinator.state.topic.num.partitions", "1",
          "group.share.assignment.interval.ms", "0",
          "group.share.min.heartbeat.interval.ms", "50",
          "group.share.heartbeat.interval.ms", "50");

  private final Rig rig;
  private final String servers;
  private final String kind;
  final Admin admin;

  Tenants(Rig rig, String servers, String kind) {
    this.rig = rig;
    this.servers = servers;
    this.kind = kind;
    admin = rig.admin(servers);
  }

  /** A null id is the default. A null rate removes the quota. */
  void setQuota(@Nullable String clientId, String key, @Nullable Double rate) throws Exception {
    var entity =
        new ClientQuotaEntity(Collections.singletonMap(ClientQuotaEntity.CLIENT_ID, clientId));
    var change =
        new ClientQuotaAlteration(entity, List.of(new ClientQuotaAlteration.Op(key, rate)));
    admin.alterClientQuotas(List.of(change)).all().get();
  }

  Producer<byte[], byte[]> producer(String clientId) {
    var bytes = new ByteArraySerializer();
    Map<String, Object> settings = settings(clientId);
    settings.put("batch.size", 16_384);
    Producer<byte[], byte[]> producer =
        isStock()
            ? new KafkaProducer<>(settings, bytes, bytes)
            : new PenstockProducer<>(settings, bytes, bytes);
    rig.own(() -> producer.close(Duration.ZERO));
    return producer;
  }

  /** Reads the topic's first partition from its start. */
  Consumer<byte[], byte[]> consumer(String clientId, String topic) {
    var bytes = new ByteArrayDeserializer();
    Map<String, Object> settings = settings(clientId);
    settings.put("fetch.max.wait.ms", 100);
    Consumer<byte[], byte[]> consumer =
        rig.own(
            isStock()
                ? new KafkaConsumer<>(settings, bytes, bytes)
                : new PenstockConsumer<>(settings, bytes, bytes));
    consumer.assign(List.of(new TopicPartition(topic, 0)));
    consumer.seek(new TopicPartition(topic, 0), 0);
    return consumer;
  }

  /** The only worker of a group that begins at the topic's start. */
  ShareConsumer<byte[], byte[]> worker(String clientId, String topic) throws Exception {
    var earliest = new ConfigEntry("share.auto.offset.reset", "earliest");
    var group = new ConfigResource(ConfigResource.Type.GROUP, clientId);
    var set = List.of(new AlterConfigOp(earliest, AlterConfigOp.OpType.SET));
    admin.incrementalAlterConfigs(Map.of(group, set)).all().get();
    var bytes = new ByteArrayDeserializer();
    Map<String, Object> settings = settings(clientId);
    settings.put("group.id", clientId);
    settings.put("fetch.max.wait.ms", 100);
    ShareConsumer<byte[], byte[]> worker =
        rig.own(
            isStock()
                ? new KafkaShareConsumer<>(settings, bytes, bytes)
                : new PenstockShareConsumer<>(settings, bytes, bytes));
    worker.subscribe(List.of(topic));
    return worker;
  }

  private boolean isStock() {
    return kind.equals("stock");
  }

  private Map<String, Object> settings(String clientId) {
    Map<String, Object> settings = new HashMap<>();
    settings.put("bootstrap.servers", servers);
    settings.put("client.id", clientId);
    if (!isStock()) {
      settings.put("penstock.transport", kind);
    }
    return settings;
  }
}
