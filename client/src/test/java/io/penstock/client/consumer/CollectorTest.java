package io.penstock.client.consumer;

import static io.penstock.client.script.ScriptedCluster.PARTITION;
import static io.penstock.client.script.ScriptedCluster.repeatUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.metrics.NetworkMetrics;
import io.penstock.client.read.ReadEngine;
import io.penstock.client.script.ScriptedCluster;
import io.penstock.client.script.ScriptedFeed;
import io.penstock.link.counts.SocketCounts;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CollectorTest {
  private final ScriptedCluster cluster = new ScriptedCluster();
  private final ReadEngine engine =
      new ReadEngine(cluster.settings, cluster.metadata, cluster, cluster.links);
  private final ConsumerMetrics metrics =
      new ConsumerMetrics(
          new ConsumerConfig(
              Map.of(
                  "bootstrap.servers", "127.0.0.1:1",
                  "key.deserializer", StringDeserializer.class,
                  "value.deserializer", StringDeserializer.class)),
          cluster.metadata,
          cluster.links,
          new NetworkMetrics(new SocketCounts(cluster.links.sampling()), engine.oneSided()));
  private final Assignment assignment =
      new Assignment(engine, new ResetPolicy("none"), metrics.fetches);
  private final PollAllowance allowance = new PollAllowance(1 << 20, 1 << 20);

  @AfterEach
  void close() {
    metrics.close();
    engine.close();
    cluster.close();
  }

  @Test
  void anErrorFromADeserializerSkipsNoRecord() {
    assignment.replace(List.of(PARTITION));
    assignment.get(PARTITION).seek(new OffsetAndMetadata(0));
    awaitFeed(1).add(0, 4);
    Deserializer<String> failing =
        (_, bytes) -> {
          if (bytes[0] == '2') {
            throw new NoClassDefFoundError("Schema");
          }
          return new String(bytes, UTF_8);
        };
    var decoder = new Decoder<>(new StringDeserializer(), failing);
    var collector = new Collector<>(engine, assignment, decoder, metrics.fetches, 10, allowance);

    assertThat(collector.collect(System.nanoTime()))
        .extracting(ConsumerRecord::value)
        .containsExactly("0", "1");
    awaitFeed(2).add(0, 4);
    assertThatThrownBy(() -> collector.collect(System.nanoTime()))
        .isInstanceOf(NoClassDefFoundError.class);
    assertThat(assignment.positions().get(PARTITION).offset()).isEqualTo(2);
  }

  @Test
  void aPollThatOnlyPassesAMarkerGivesTheNextOffset() {
    assignment.replace(List.of(PARTITION));
    assignment.get(PARTITION).seek(new OffsetAndMetadata(0));
    awaitFeed(1).add(ScriptedFeed.transactional(0, new byte[] {0, 0, 0, 1}, "commit"));
    var decoder = new Decoder<>(new StringDeserializer(), new StringDeserializer());
    var collector = new Collector<>(engine, assignment, decoder, metrics.fetches, 10, allowance);

    var records = collector.collect(System.nanoTime());

    assertThat(records.isEmpty()).isTrue();
    assertThat(records.nextOffsets().get(PARTITION).offset()).isOne();
    assertThat(collector.collect(System.nanoTime())).isNull();
  }

  private ScriptedFeed awaitFeed(int number) {
    Supplier<List<ScriptedFeed>> feeds =
        () -> cluster.shm.opened.stream().flatMap(link -> link.feeds.stream()).toList();
    repeatUntil(engine::service, () -> feeds.get().size() == number);
    return feeds.get().getLast();
  }
}
