package io.penstock.client.write;

import static io.penstock.client.script.ScriptedCluster.PARTITION;
import static io.penstock.client.script.ScriptedCluster.repeatUntil;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.script.ScriptedCluster;
import io.penstock.client.script.ScriptedConnector;
import io.penstock.client.script.ScriptedLink;
import io.penstock.link.TransportUnavailableException;
import io.penstock.link.TransportUnavailableException.Reason;
import io.penstock.link.wire.ErrorCodes;
import io.penstock.protocol.record.Batch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.NetworkException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The engine's clock is the test's own: it moves only where a test moves it. */
class WriteEngineTest {
  private static final int NOT_LEADER = 6;
  private static final int INVALID_RECORD = 87;
  private static final int OUT_OF_ORDER = ErrorCodes.OUT_OF_ORDER_SEQUENCE_NUMBER;

  private final ScriptedCluster cluster = new ScriptedCluster();
  private final List<String> outcomes = new ArrayList<>();
  private final Outcome outcome =
      new Outcome() {
        @Override
        public void onStored(int recordCount, long baseOffset, long appendTimeMs) {
          outcomes.add(recordCount + "@" + baseOffset);
        }

        @Override
        public void onFailed(
            int recordCount, KafkaException cause, IntFunction<KafkaException> ofRecords) {
          outcomes.add(cause.getClass().getSimpleName());
        }
      };
  private long nowNs = 1;
  private WriteEngine engine;
  private Lane lane;
  private ScriptedLink link;

  @AfterEach
  void close() {
    engine.close();
    cluster.close();
  }

  /** Starts an engine whose first batch, of sequence 0, has been stored. */
  private void start(Map<String, Object> extra) {
    Map<String, Object> settings = new HashMap<>(extra);
    settings.put("batch.size", 1024);
    settings.put("bootstrap.servers", "b:1");
    engine =
        new WriteEngine(
            WriteSettings.forPartitionWriter(settings),
            cluster.metadata,
            cluster,
            cluster.links,
            () -> {});
    lane = engine.lane(PARTITION);
    write(1);
    link = awaitBatches(cluster.shm, 1, 1);
    link.acknowledge(0);
    engine.service(nowNs);
    link.batches.clear();
    outcomes.clear();
  }

  private void write(int recordCount) {
    assertThat(lane.begin(100, outcome, nowNs)).isTrue();
    for (int i = 0; i < recordCount; i++) {
      lane.open().builder().append(i, null, new byte[] {(byte) i});
    }
    lane.sealAndSend(nowNs);
    if (engine.hasCompression()) {
      CompressionQueue.Job job = engine.takeCompression();
      job.run();
      engine.onCompressed(job, nowNs);
    }
  }

  private ScriptedLink awaitBatches(ScriptedConnector connector, int links, int batches) {
    repeatUntil(
        () -> engine.service(nowNs),
        () ->
            connector.opened.size() >= links
                && connector.opened.getLast().batches.size() >= batches);
    return connector.opened.getLast();
  }

  private void pass(long ms) {
    engine.service(nowNs);
    nowNs += MILLISECONDS.toNanos(ms);
    engine.service(nowNs);
  }

  /** Each batch as epoch:sequence. */
  private static List<String> numbers(ScriptedLink link) {
    return link.batches.stream()
        .map(batch -> Batch.producerEpoch(batch, 0) + ":" + Batch.baseSequence(batch, 0))
        .toList();
  }

  @Test
  void keepsAtMostFiveBatchesInFlight() {
    start(Map.of());
    IntStream.range(0, 7).forEach(_ -> write(2));
    assertThat(numbers(link)).containsExactly("0:1", "0:3", "0:5", "0:7", "0:9");

    link.acknowledge(1);
    pass(0);
    assertThat(link.batches).hasSize(6);
    assertThat(outcomes).containsExactly("2@1");
  }

  @Test
  void anOpenBatchLeavesAfterItsLinger() {
    start(Map.of("linger.ms", 50));
    lane.begin(100, outcome, nowNs);
    lane.open().builder().append(1, null, null);
    pass(49);
    assertThat(link.batches).isEmpty();
    assertThat(engine.sleepNs(nowNs)).isEqualTo(MILLISECONDS.toNanos(1));
    pass(1);
    assertThat(link.batches).hasSize(1);
  }

  @Test
  void aRefusedBatchIsRetriedAloneAndThenThoseBehindIt() {
    start(Map.of());
    IntStream.range(0, 3).forEach(_ -> write(1));
    link.refuse(NOT_LEADER);
    link.refuse(OUT_OF_ORDER);
    link.refuse(OUT_OF_ORDER);
    link.batches.clear();
    pass(99);
    assertThat(link.batches).isEmpty();
    pass(1);
    assertThat(numbers(link)).containsExactly("0:1");

    link.acknowledge(1);
    pass(0);
    assertThat(numbers(link)).containsExactly("0:1", "0:2", "0:3");
  }

  @Test
  void outcomesKeepTheirOrderWhenAnswersDoNot() {
    start(Map.of());
    write(1);
    write(2);
    link.refuse(20); // stored, but on too few replicas
    link.acknowledge(2);
    pass(100);
    assertThat(outcomes).isEmpty();

    link.acknowledge(1);
    pass(0);
    assertThat(outcomes).containsExactly("1@1", "2@2");
    assertThat(numbers(link)).containsExactly("0:1", "0:2", "0:1");
  }

  @Test
  void aBatchIsResentByteForByteOnAnotherTransportAndReturnsBetweenBatches() {
    start(Map.of());
    write(3);
    link.fail(new TransportUnavailableException(Reason.LOST, "gone"));
    ScriptedLink slow = awaitBatches(cluster.tcp, 1, 1);
    assertThat(slow.batches).isEqualTo(link.batches);

    repeatUntil(() -> engine.service(nowNs), () -> !lane.sink().isAccepting());
    write(1);
    assertThat(slow.closed).isFalse();
    slow.acknowledge(1);
    assertThat(numbers(awaitBatches(cluster.shm, 2, 1))).containsExactly("0:4");
    assertThat(slow.closed).isTrue();
    assertThat(slow.batches).hasSize(1);
  }

  @Test
  void leavesAFrozenLeaderLongBeforeTheRequestTimesOut() {
    start(Map.of());
    write(1);
    cluster.frozen.add(1);
    cluster.elect(2, 1);
    pass(400);

    // Not the last link opened: the route to broker 1 may dial once more before it is closed.
    Supplier<Stream<ScriptedLink>> used =
        () -> cluster.shm.opened.stream().filter(each -> each != link && !each.batches.isEmpty());
    repeatUntil(
        () -> {
          engine.reviewSoon(); // The clock stands still, so none would fall due.
          engine.service(nowNs);
        },
        () -> used.get().findAny().isPresent());
    ScriptedLink next = used.get().findAny().orElseThrow();
    assertThat(next.brokerId).isEqualTo(2);
    assertThat(next.batches).isEqualTo(link.batches);
    assertThat(link.closed).isTrue();
  }

  @Test
  void theBatchAfterOneThatFailedStartsANewEpoch() {
    start(Map.of());
    write(1);
    write(2);
    write(1);
    link.refuse(INVALID_RECORD);
    link.refuse(OUT_OF_ORDER);
    link.refuse(OUT_OF_ORDER);
    link.batches.clear();
    pass(0);
    link.acknowledge(1);
    pass(0);

    assertThat(numbers(link)).containsExactly("1:0", "1:2");
    assertThat(outcomes).containsExactly("InvalidRecordException", "2@1");
  }

  @Test
  void stoppingAtAFailureSendsNothingPastTheHole() {
    start(Map.of());
    lane.stopAtFailure();
    write(1);
    write(1);
    link.refuse(INVALID_RECORD);
    link.refuse(OUT_OF_ORDER);
    pass(1000);

    assertThat(link.batches).hasSize(2);
    assertThat(outcomes).containsExactly("InvalidRecordException", "InvalidRecordException");
    assertThat(engine.isIdle()).isTrue();
  }

  @Test
  void aBatchThatIsTooLargeIsHalvedWithItsSequencesKept() {
    start(Map.of("compression.type", "gzip"));
    write(5);
    link.refuse(ErrorCodes.MESSAGE_TOO_LARGE);
    pass(0);
    link.acknowledge(1);
    pass(0);
    link.acknowledge(3);
    pass(0);

    assertThat(numbers(link)).containsExactly("0:1", "0:1", "0:3");
    assertThat(outcomes).containsExactly("2@1", "3@3");
    assertThat(engine.availableBytes()).isEqualTo(engine.settings().bufferBytes());
  }

  @Test
  void anExpiredBatchKeepsItsBufferUntilTheLinkLetsGo() {
    start(Map.of("delivery.timeout.ms", 1005, "request.timeout.ms", 1000));
    write(1);
    link.refuse(NOT_LEADER);
    pass(500);
    pass(505);
    assertThat(outcomes).containsExactly("TimeoutException");
    assertThat(engine.availableBytes()).isEqualTo(engine.settings().bufferBytes() - 1024);

    link.acknowledge(1);
    pass(0);
    assertThat(outcomes).hasSize(1);
    assertThat(engine.availableBytes()).isEqualTo(engine.settings().bufferBytes());
  }

  @Test
  void recordsThatWaitOutAStallShareABatchAndStillExpire() {
    start(Map.of("delivery.timeout.ms", 3000, "request.timeout.ms", 2500));
    for (int i = 0; i < 5; i++) {
      write(1);
    }
    assertThat(lane.begin(100, outcome, nowNs)).isTrue();
    for (int i = 0; i < 20; i++) {
      assertThat(lane.hasOpenBatch()).isTrue();
      lane.open().builder().append(i, null, new byte[1]);
      pass(100);
    }
    for (int i = 0; i < 12; i++) {
      pass(100);
    }
    assertThat(outcomes).hasSize(6).containsOnly("TimeoutException");
  }

  @Test
  void withoutRetriesALostBatchFails() {
    start(Map.of("retries", 0));
    write(1);
    link.fail(new NetworkException("reset"));
    pass(0);
    assertThat(outcomes).containsExactly("NetworkException");
    assertThat(Batch.producerId(link.batches.getFirst(), 0)).isEqualTo(Batch.NO_PRODUCER_ID);
  }

  @Test
  void fullMemoryIsBackPressure() {
    start(Map.of("buffer.memory", 2048));
    write(1);
    write(1);
    assertThat(lane.begin(100, outcome, nowNs)).isFalse();
    link.acknowledge(1);
    pass(0);
    assertThat(lane.begin(100, outcome, nowNs)).isTrue();
    lane.open().builder().append(1, null, null);
  }

  @Test
  void aPartitionThatWasForgottenComesBackUnderAnotherProducerId() {
    start(Map.of());
    engine.forget(PARTITION);
    lane = engine.lane(PARTITION);
    write(1);
    ByteBuffer batch = awaitBatches(cluster.shm, 1, 1).batches.getFirst();
    assertThat(Batch.producerId(batch, 0)).isEqualTo(8);
  }
}
