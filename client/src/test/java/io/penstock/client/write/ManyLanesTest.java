package io.penstock.client.write;

import static io.penstock.client.script.ScriptedCluster.repeatUntil;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.script.ScriptedCluster;
import io.penstock.client.script.ScriptedConnector;
import io.penstock.client.script.ScriptedLink;
import io.penstock.link.Links;
import io.penstock.link.Transport;
import io.penstock.protocol.record.Batch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * How an engine's lanes share a link and its memory. The clock moves only where a test moves it.
 */
class ManyLanesTest {
  private static final int BATCH_BYTES = 16_384;

  private final ScriptedCluster cluster = new ScriptedCluster();
  private final List<String> failures = new ArrayList<>();
  private final List<Lane> lanes = new ArrayList<>();
  private final Outcome outcome =
      new Outcome() {
        @Override
        public void onStored(int recordCount, long baseOffset, long appendTimeMs) {}

        @Override
        public void onFailed(
            int recordCount, KafkaException cause, IntFunction<KafkaException> ofRecords) {
          failures.add(cause.getClass().getSimpleName());
        }
      };
  private long nowNs = 1;
  private WriteEngine engine;
  private ScriptedLink link;

  @AfterEach
  void close() {
    engine.close();
    cluster.close();
  }

  /** Starts an engine whose lane 0 has had a batch stored, on a link that stores at once. */
  private void start(int partitions, Transport transport, Map<String, Object> extra) {
    ScriptedConnector connector = transport == Transport.TCP ? cluster.tcp : cluster.shm;
    connector.storing = true;
    cluster.resizeTopic(partitions);
    Map<String, Object> settings = new HashMap<>(extra);
    settings.put("batch.size", BATCH_BYTES);
    settings.put("bootstrap.servers", "b:1");
    var links = new Links(cluster.settings, List.of(connector), cluster.scheduler);
    engine =
        new WriteEngine(
            WriteSettings.forPartitionWriter(settings), cluster.metadata, cluster, links, () -> {});
    IntStream.range(0, partitions).forEach(p -> lanes.add(engine.lane(new TopicPartition("t", p))));
    append(0, 1);
    engine.flush(nowNs);
    repeatUntil(() -> pass(0), engine::isIdle);
    link = connector.opened.getFirst();
    link.batches.clear();
    link.partitions.clear();
  }

  private void append(int partition, int valueBytes) {
    Lane lane = lanes.get(partition);
    while (!lane.open().builder().append(1, null, new byte[valueBytes])) {
      if (!lane.hasOpenBatch()) {
        assertThat(lane.begin(valueBytes + 100, outcome, nowNs)).as("memory").isTrue();
      } else if (!lane.open().grow()) {
        lane.sealAndSend(nowNs);
      }
    }
  }

  private void pass(long ms) {
    nowNs += MILLISECONDS.toNanos(ms);
    engine.service(nowNs);
    if (engine.hasCompression()) {
      CompressionQueue.Job job = engine.takeCompression();
      job.run();
      engine.onCompressed(job, nowNs);
    }
  }

  private List<Integer> recordCounts() {
    return link.batches.stream().map(batch -> Batch.recordCount(batch, 0)).toList();
  }

  @Test
  void batchesGrowWhileTheLinkIsFullAndItIsAskedOnlyOnceARound() {
    start(100, Transport.SHM, Map.of("linger.ms", 0));
    link.room.set(0);
    for (int round = 0; round < 10; round++) {
      IntStream.range(0, 100).forEach(partition -> append(partition, 10));
      pass(1);
    }
    assertThat(link.refusedOffers).hasValue(10);

    link.room.set(1000);
    pass(0);
    // The first was sealed to be offered, and its lane went on in another.
    assertThat(recordCounts()).hasSize(101).startsWith(1).endsWith(9).containsOnly(1, 9, 10);
    assertThat(recordCounts()).filteredOn(count -> count == 10).hasSize(99);
  }

  @Test
  void openBatchesShareTheMemoryAndOneThatFillsStillReachesBatchSize() {
    start(500, Transport.SHM, Map.of("buffer.memory", 1 << 20));
    IntStream.range(0, 500).forEach(partition -> append(partition, 100));
    while (link.batches.isEmpty()) {
      append(7, 100);
    }
    assertThat(link.partitions).containsExactly(7);
    assertThat(link.batches.getFirst().limit()).isBetween(BATCH_BYTES - 120, BATCH_BYTES);

    pass(5);
    pass(0);
    assertThat(engine.availableBytes()).isEqualTo(1 << 20);
  }

  @Test
  void aBusyPartitionTakesTurnsWithTheQuietOnes() {
    fillLaneZeroBehindQuietOnes(Transport.SHM);
    assertThat(link.partitions).startsWith(1, 0, 2, 0, 3, 0, 4);
  }

  @Test
  void onTcpEveryPartitionHasATurnBeforeAnyHasAnother() {
    fillLaneZeroBehindQuietOnes(Transport.TCP);
    assertThat(link.partitions.subList(0, 50)).doesNotHaveDuplicates();
  }

  private void fillLaneZeroBehindQuietOnes(Transport transport) {
    start(50, transport, Map.of());
    link.room.set(0);
    IntStream.range(1, 50).forEach(partition -> append(partition, 10));
    pass(5);
    IntStream.range(0, 4).forEach(_ -> append(0, BATCH_BYTES - 100));
    link.room.set(1000);
    pass(0);
  }

  @Test
  void batchesThatNeverGetATurnExpire() {
    start(10, Transport.SHM, Map.of("delivery.timeout.ms", 2000, "request.timeout.ms", 1000));
    link.room.set(0);
    IntStream.range(0, 10).forEach(partition -> append(partition, 10));
    IntStream.range(0, 39).forEach(_ -> pass(50));
    assertThat(failures).isEmpty();
    pass(50);
    assertThat(failures).hasSize(10).containsOnly("TimeoutException");
    assertThat(engine.isIdle()).isTrue();
  }

  @Test
  void batchesLeaveInOrderWhicheverIsCompressedFirst() {
    start(1, Transport.SHM, Map.of("compression.type", "gzip"));
    CompressionQueue.Job first = sealForCompression(1);
    CompressionQueue.Job second = sealForCompression(2);
    second.run();
    engine.onCompressed(second, nowNs);
    assertThat(link.batches).isEmpty();

    first.run();
    engine.onCompressed(first, nowNs);
    assertThat(recordCounts()).containsExactly(1, 2);
    assertThat(link.batches).map(batch -> Batch.baseSequence(batch, 0)).containsExactly(1, 2);
  }

  @Test
  void aBatchThatFailsWhileItIsCompressedKeepsItsBufferUntilThatIsOver() {
    start(1, Transport.SHM, Map.of("compression.type", "gzip"));
    CompressionQueue.Job job = sealForCompression(1);
    engine.close();
    assertThat(failures).hasSize(1);
    assertThat(engine.isIdle()).isFalse();

    job.run();
    engine.onCompressed(job, nowNs);
    assertThat(engine.isIdle()).isTrue();
    assertThat(link.batches).isEmpty();
  }

  private CompressionQueue.Job sealForCompression(int recordCount) {
    IntStream.range(0, recordCount).forEach(_ -> append(0, 100));
    lanes.getFirst().sealAndSend(nowNs);
    return engine.takeCompression();
  }
}
