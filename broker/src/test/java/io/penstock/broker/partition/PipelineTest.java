package io.penstock.broker.partition;

import static io.penstock.broker.partition.Partition.ANY_EPOCH;
import static io.penstock.broker.partition.ScriptedMetadata.TOPIC;
import static io.penstock.broker.partition.ScriptedMetadata.TOPIC_ID;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.config.Settings;
import io.penstock.broker.network.Connection;
import io.penstock.protocol.record.BatchRecoder;
import io.penstock.protocol.record.Compression;
import io.penstock.storage.folder.DataFolder;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PipelineTest {
  @TempDir Path path;

  private final ScriptedMetadata metadata = new ScriptedMetadata();
  private final AtomicBoolean allowed = new AtomicBoolean(true);
  private final CompletableFuture<Void> workersFree = new CompletableFuture<>();
  private DataFolder folder;
  private Partitions partitions;
  private Partition partition;

  @BeforeEach
  void start() {
    folder = DataFolder.open(path, 1);
    partitions = Partitions.start(Settings.of(Map.of()), folder, metadata.service(), _ -> {});
    metadata.create(Map.of(), 1);
    partition = partitions.get(TOPIC_ID, 0);
    await().until(() -> partition.status().serving());
  }

  @AfterEach
  void stop() {
    workersFree.complete(null);
    partitions.close();
    folder.close();
  }

  @Test
  void aCompressedBatchHoldsUpItsOwnWriterAndNoOther() {
    occupyWorkers();
    Pipeline slow = pipeline();
    CompletableFuture<Produce> compressed = submit(slow, compressed("a", "b"));
    CompletableFuture<Produce> behindIt = submit(slow, Batches.of("c"));

    assertThat(submit(pipeline(), Batches.of("other")).join().baseOffset()).isZero();
    assertThat(behindIt).isNotDone();
    workersFree.complete(null);

    assertThat(compressed.join().baseOffset()).isEqualTo(1);
    assertThat(behindIt.join().baseOffset()).isEqualTo(3);
  }

  @Test
  void plainBatchesNeedNoWorkerOnceTheCompressedOnesAreAnswered() {
    Pipeline pipeline = pipeline();
    ByteBuffer damaged = compressed("a");
    damaged.put(damaged.limit() - 1, (byte) ~damaged.get(damaged.limit() - 1));
    assertThatThrownBy(submit(pipeline, damaged)::join)
        .hasCauseInstanceOf(CorruptRecordException.class);
    submit(pipeline, compressed("b")).join();
    occupyWorkers();

    assertThat(submit(pipeline, Batches.of("c")).join().baseOffset()).isEqualTo(1);
  }

  @Test
  void aBatchThatTheTopicRecodesIsNeverFinishedOnTheAgent() {
    assertThat(canFinishInPlace(Batches.of("a"))).isTrue();
    assertThat(canFinishInPlace(compressed("a"))).isFalse();

    metadata.configure(Map.of("compression.type", "gzip"));

    await().until(() -> !canFinishInPlace(Batches.of("a")));
  }

  @Test
  void admissionEndsWithTheRightAndDoesNotSayWhatExists() {
    Pipeline pipeline = pipeline();
    assertThat(pipeline.admit(TOPIC, 0)).isSameAs(partition);
    assertThatThrownBy(() -> pipeline.admit("none", 0))
        .isInstanceOf(UnknownTopicOrPartitionException.class);

    allowed.set(false);
    metadata.configure(Map.of("retention.ms", "1000")); // As a change of ACLs would, a new image.

    for (String topic : new String[] {TOPIC, "none"}) {
      assertThatThrownBy(() -> pipeline.admit(topic, 0))
          .isInstanceOf(TopicAuthorizationException.class);
    }
  }

  private Pipeline pipeline() {
    var unused =
        (Connection)
            Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Connection.class}, (_, _, _) -> null);
    return new Pipeline(unused, metadata.service(), partitions, (_, _, _, _) -> allowed.get());
  }

  private boolean canFinishInPlace(ByteBuffer batch) {
    return CompletableFuture.supplyAsync(
            () -> pipeline().canFinishInPlace(partition, batch, batch.limit()), partition.agent())
        .join();
  }

  private void occupyWorkers() {
    for (int i = 0; i < DataAgents.WORKERS; i++) {
      partition.workers().execute(workersFree::join);
    }
  }

  private static CompletableFuture<Produce> submit(Pipeline pipeline, ByteBuffer batch) {
    var produce = new Produce.Awaited(batch, ANY_EPOCH, Acks.ALL, 600_000);
    pipeline.submit(pipeline.admit(TOPIC, 0), produce);
    return produce.answer();
  }

  private static ByteBuffer compressed(String... values) {
    return new BatchRecoder(Compression.GZIP, Compression.DEFAULT_LEVEL)
        .recode(Batches.of(values), 0, Integer.MAX_VALUE);
  }
}
