package io.penstock.client.produce;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.client.script.ScriptedCluster;
import io.penstock.client.script.ScriptedLink;
import io.penstock.client.write.WriteEngine;
import io.penstock.client.write.WriteSettings;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchBuilder;
import io.penstock.protocol.record.RecordCursor;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;
import org.apache.kafka.clients.producer.BufferExhaustedException;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DispatcherTest {
  private final ScriptedCluster cluster = new ScriptedCluster();
  private Dispatcher dispatcher;

  @AfterEach
  void close() {
    if (dispatcher != null) {
      dispatcher.close(Duration.ZERO);
    }
    cluster.close();
  }

  private void start(boolean storing, Map<String, Object> extra) {
    cluster.shm.storing = storing;
    Map<String, Object> settings = new HashMap<>(extra);
    settings.put("bootstrap.servers", "b:1");
    settings.put("key.serializer", ByteArraySerializer.class);
    settings.put("value.serializer", ByteArraySerializer.class);
    ProducerConfig config = new ProducerConfig(settings);
    dispatcher =
        new Dispatcher(
            wakeup ->
                new WriteEngine(
                    WriteSettings.of(config), cluster.metadata, cluster, cluster.links, wakeup),
            cluster.metadata,
            config);
    dispatcher.start();
  }

  private Future<RecordMetadata> send(int partition, Callback callback) {
    return dispatcher.append(record(partition, callback), SECONDS.toNanos(30));
  }

  private static Outgoing record(int partition, Callback callback) {
    return new Outgoing(
        "t", partition, 2, 5, null, new byte[100], BatchBuilder.NO_HEADERS, callback);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 5})
  void callbacksOfManySendersRunOnceInOffsetOrderBeforeFlushReturns(int lingerMs) {
    start(true, Map.of("linger.ms", lingerMs, "batch.size", 1000, "buffer.memory", 3000));
    List<Long> offsets = new ArrayList<>();
    try (var senders = Executors.newFixedThreadPool(4)) {
      for (int i = 0; i < 2000; i++) {
        senders.execute(
            () -> {
              var _ = send(0, (metadata, _) -> offsets.add(metadata.offset()));
            });
      }
    }
    dispatcher.flush();
    assertThat(offsets).isEqualTo(LongStream.range(0, 2000).boxed().toList());
  }

  @ParameterizedTest
  @CsvSource({"0, none", "1, none", "0, gzip", "1, gzip"})
  void eachSendersRecordsArriveWholeAndInOrderOnEveryPartition(int lingerMs, String codec) {
    int threads = 4;
    int partitions = 20;
    int recordsEach = 2000;
    cluster.resizeTopic(partitions);
    start(true, Map.of("linger.ms", lingerMs, "compression.type", codec, "buffer.memory", 60_000));
    AtomicInteger stored = new AtomicInteger();
    Callback count = (_, failure) -> stored.addAndGet(failure == null ? 1 : 0);
    try (var senders = Executors.newFixedThreadPool(threads)) {
      for (int t = 0; t < threads; t++) {
        int sender = t;
        senders.execute(
            () -> {
              for (int i = 0; i < recordsEach; i++) {
                byte[] value = ByteBuffer.allocate(8 + i % 300).putInt(sender).putInt(i).array();
                var record =
                    new Outgoing(
                        "t",
                        i % partitions,
                        partitions,
                        5,
                        null,
                        value,
                        BatchBuilder.NO_HEADERS,
                        count);
                var _ = dispatcher.append(record, SECONDS.toNanos(30));
              }
            });
      }
    }
    dispatcher.flush();

    assertThat(stored).hasValue(threads * recordsEach);
    ScriptedLink link = cluster.shm.opened.getFirst();
    int[][] arrived = new int[threads][partitions];
    RecordCursor records = new RecordCursor();
    for (int b = 0; b < link.batches.size(); b++) {
      int partition = link.partitions.get(b);
      records.wrap(link.batches.get(b), 0);
      while (records.next()) {
        ByteBuffer value = ByteBuffer.wrap(records.copyValue());
        int expected = partition + partitions * arrived[value.getInt()][partition]++;
        assertThat(value.getInt()).isEqualTo(expected);
        assertThat(value.remaining()).isEqualTo(expected % 300);
      }
    }
    for (int[] ofSender : arrived) {
      assertThat(ofSender).containsOnly(recordsEach / partitions);
    }
  }

  @Test
  void aRecordJoinsAnOpenBatchWhileAnotherThreadHasTheEngine() {
    start(true, Map.of("linger.ms", 600_000));
    var _ = send(0, null);
    Runnable sendAnother =
        () -> {
          var _ = send(0, null);
        };
    dispatcher.read(_ -> CompletableFuture.runAsync(sendAnother).orTimeout(30, SECONDS).join());
    dispatcher.flush();
    assertThat(cluster.shm.opened.getFirst().batches)
        .map(batch -> Batch.recordCount(batch, 0))
        .containsExactly(2);
  }

  @Test
  void aSendWithNoLingerIsOnTheLinkWhenItReturns() throws Exception {
    start(true, Map.of("linger.ms", 0));
    assertThat(send(0, null).get().timestamp()).isEqualTo(5);
    Future<RecordMetadata> second = send(0, null);
    assertThat(cluster.shm.opened.getFirst().batches).hasSize(2);
    assertThat(second.get().offset()).isEqualTo(1);
  }

  @Test
  void recordsWithoutAKeyFillOneBatchAtATimeAndReachEveryPartition() throws Exception {
    start(true, Map.of("linger.ms", 60_000, "batch.size", 1200));
    List<Future<RecordMetadata>> futures = new ArrayList<>();
    for (int i = 0; i < 1000; i++) {
      futures.add(send(Outgoing.ANY_PARTITION, null));
    }
    dispatcher.flush();
    Set<Integer> partitions = new HashSet<>();
    for (Future<RecordMetadata> future : futures) {
      partitions.add(future.get().partition());
    }
    assertThat(partitions).containsExactlyInAnyOrder(0, 1);
    assertThat(cluster.shm.opened.getFirst().batches).hasSize(100);
  }

  @Test
  void recordsWithoutAKeyLeaveAPartitionThatTheTopicNoLongerHas() throws Exception {
    start(true, Map.of("linger.ms", 0, "batch.size", 1000));
    // The first record of a turn, so that the next would stick to the same partition.
    await()
        .pollInterval(Duration.ofMillis(1))
        .until(() -> send(Outgoing.ANY_PARTITION, null).get().partition() == 0);
    await()
        .pollInterval(Duration.ofMillis(1))
        .until(() -> send(Outgoing.ANY_PARTITION, null).get().partition() == 1);

    var toSmallerTopic =
        new Outgoing(
            "t", Outgoing.ANY_PARTITION, 1, 5, null, new byte[1], BatchBuilder.NO_HEADERS, null);
    assertThat(dispatcher.append(toSmallerTopic, 0).get().partition()).isZero();
  }

  @Test
  void aFutureIsDoneOnlyAfterThePartitionsEarlierCallbacks() throws Exception {
    start(true, Map.of("linger.ms", 0));
    CompletableFuture<Void> entered = new CompletableFuture<>();
    CompletableFuture<Void> released = new CompletableFuture<>();
    var _ =
        send(
            0,
            (_, _) -> {
              entered.complete(null);
              released.join();
            });
    entered.get();
    Future<RecordMetadata> later = send(0, null);
    try {
      dispatcher.read(engine -> engine.service(System.nanoTime()));
      assertThat(later).isNotDone();
    } finally {
      released.complete(null);
    }
    assertThat(later.get().offset()).isOne();
  }

  @Test
  void aCallbackMayThrowOrSendButNotFlush() throws Exception {
    start(true, Map.of());
    CompletableFuture<Future<RecordMetadata>> nested = new CompletableFuture<>();
    CompletableFuture<Void> flushed = new CompletableFuture<>();
    Callback callback =
        (_, _) -> {
          nested.complete(send(0, null));
          try {
            dispatcher.flush();
          } catch (KafkaException e) {
            flushed.completeExceptionally(e);
            throw e;
          }
        };
    assertThat(send(0, callback).get().offset()).isZero();
    assertThat(nested.get().get().offset()).isEqualTo(1);
    assertThat(flushed).isCompletedExceptionally();
  }

  @Test
  void fullMemoryTimesOutAndAForcedCloseFailsWhatIsLeft() {
    start(false, Map.of("batch.size", 200, "buffer.memory", 200));
    AtomicReference<Exception> heard = new AtomicReference<>();
    Future<RecordMetadata> stuck = send(0, (_, failure) -> heard.set(failure));
    assertThatThrownBy(() -> dispatcher.append(record(0, null), 1000))
        .isInstanceOf(BufferExhaustedException.class);

    dispatcher.close(Duration.ofMillis(1));
    assertThat(heard.get()).hasMessageContaining("closed");
    assertThatThrownBy(stuck::get).hasCause(heard.get());
  }

  @Test
  void theAnswerIsTakenToABatchThatASendSealedWithoutBeginningAnother() {
    // A producer id would wake the thread by arriving.
    start(
        false,
        Map.of(
            "linger.ms",
            600_000,
            "batch.size",
            200,
            "buffer.memory",
            200,
            "enable.idempotence",
            false));
    Future<RecordMetadata> sealed = send(0, null);
    ScriptedLink link =
        await().until(() -> cluster.shm.opened, links -> !links.isEmpty()).getFirst();
    await().until(link::isArmed);
    link.disarm();

    assertThatThrownBy(() -> dispatcher.append(record(0, null), 0))
        .isInstanceOf(BufferExhaustedException.class);
    await().until(() -> link.batches.size() == 1);
    link.acknowledge(0);

    await().until(sealed::isDone);
  }

  @Test
  void closeSendsWhatIsLingering() throws Exception {
    start(true, Map.of("linger.ms", 600_000));
    Future<RecordMetadata> future = send(1, null);
    dispatcher.close(Duration.ofMillis(Long.MAX_VALUE));
    assertThat(future.isDone()).isTrue();
    assertThat(future.get().partition()).isEqualTo(1);
  }
}
