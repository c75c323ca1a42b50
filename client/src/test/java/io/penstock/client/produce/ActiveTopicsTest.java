package io.penstock.client.produce;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.script.ScriptedCluster;
import io.penstock.client.write.WriteEngine;
import io.penstock.client.write.WriteSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ActiveTopicsTest {
  private final ScriptedCluster cluster = new ScriptedCluster();
  private final ProducerConfig config =
      new ProducerConfig(
          Map.of(
              "bootstrap.servers", "b:1",
              "key.serializer", ByteArraySerializer.class,
              "value.serializer", ByteArraySerializer.class));
  private final WriteEngine engine =
      new WriteEngine(WriteSettings.of(config), cluster.metadata, cluster, cluster.links, () -> {});
  private final ActiveTopics topics = new ActiveTopics(engine, cluster.metadata, config);

  @AfterEach
  void close() {
    engine.close();
    cluster.close();
  }

  @Test
  void eachTopicKeepsItsOwnLanes() {
    TopicLanes first = topics.get("t");

    assertThat(topics.get("u")).isNotSameAs(first);
    assertThat(topics.get("t")).isSameAs(first);
  }

  @Test
  void theTopicUsedLastStartsAfreshOnceItHasBeenRetired() {
    TopicLanes retired = topics.get("t");
    long nowNs = System.nanoTime();

    // One sweep marks it, and the next finds that it has not been used since.
    topics.retireIdle(nowNs + HOURS.toNanos(1));
    topics.retireIdle(nowNs + HOURS.toNanos(2));

    assertThat(topics.get("t")).isNotSameAs(retired);
  }

  @Test
  void aTopicThatASendWaitsForIsNotRetired() {
    TopicLanes awaited = topics.get("t");
    long nowNs = System.nanoTime();
    topics.retireIdle(nowNs + HOURS.toNanos(1));
    assertThat(topics.isWatched("t")).isFalse();

    topics.watch("t");
    topics.retireIdle(nowNs + HOURS.toNanos(2));

    assertThat(topics.find("t")).isSameAs(awaited);
  }

  @Test
  void aTopicHasMetricsFromItsFirstLaneUntilItIsRetired() {
    List<String> counted = new ArrayList<>();
    engine
        .counts()
        .onNewTopic(
            (name, counts) -> {
              counted.add(name);
              return () -> counted.remove(name);
            });
    for (int partition = 0; partition < 2; partition++) {
      topics.get("t").slotFor(new Outgoing("t", partition, 2, 0, null, null, new Header[0], null));
    }
    long nowNs = System.nanoTime();

    topics.retireIdle(nowNs + HOURS.toNanos(1));
    assertThat(counted).containsExactly("t");
    topics.retireIdle(nowNs + HOURS.toNanos(2));
    assertThat(counted).isEmpty();
  }
}
