package io.penstock.broker.partition;

import static io.penstock.broker.partition.ScriptedMetadata.TOPIC;
import static io.penstock.broker.partition.ScriptedMetadata.TOPIC_ID;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicConfig;
import io.penstock.storage.LogFailedException;
import io.penstock.storage.WriteRefusedException;
import io.penstock.storage.folder.DataFolder;
import io.penstock.storage.log.Log;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a partition does when its log is slow, full or broken. */
class FailingDiskTest {
  @TempDir Path path;

  /** Runs before the log's method of that name. */
  private final Map<String, Runnable> before = new ConcurrentHashMap<>();

  private final AtomicInteger failures = new AtomicInteger();
  private DataFolder folder;
  private Shared shared;

  @BeforeEach
  void start() {
    folder = DataFolder.open(path, 1);
    shared =
        new Shared(
            DataAgent.start(0, Duration.ZERO),
            new ScriptedMetadata().service(),
            new PartitionListeners(),
            new TermTimer(),
            Runnable::run,
            Upkeep.newThreads("flush-", 1),
            (_, _, _, _, _) -> CompletableFuture.completedFuture(null),
            Long.MAX_VALUE);
  }

  @AfterEach
  void stop() {
    shared.flushers().close();
    shared.agent().close();
    folder.close();
  }

  @Test
  void acknowledgesAfterTheFsyncThatWaitingBatchesShare() {
    Partition partition = lead(0, Map.of("flush.messages", "1"));
    Semaphore disk = new Semaphore(0);
    before.put("flush", disk::acquireUninterruptibly);

    List<CompletableFuture<Produce>> results =
        Stream.generate(() -> produce(partition)).limit(20).toList();
    await().until(() -> partition.status().logEndOffset() == 20);
    assertThat(results).noneMatch(CompletableFuture::isDone);
    assertThat(partition.status().highWatermark()).isZero();

    disk.release();
    results.forEach(CompletableFuture::join);
    assertThat(partition.log().flushedOffset()).isEqualTo(20);
  }

  @Test
  void aFullDiskRefusesWritesServesReadsAndRecovers() throws Exception {
    Partition partition = lead(0, Map.of());
    produce(partition).join();

    failOn("appendAsLeader", diskError(WriteRefusedException.class));
    assertThatThrownBy(produce(partition)::join).hasCauseInstanceOf(WriteRefusedException.class);
    try (var records =
        partition.reads().read(0, 0, ReadLimit.HIGH_WATERMARK, 1000, true).records()) {
      assertThat(records.nextOffset()).isOne();
    }

    before.clear();
    assertThat(produce(partition).join().baseOffset()).isOne();
    assertThat(failures).hasValue(0);
  }

  @Test
  void aFailedFsyncTakesThePartitionOfflineForGood() throws Exception {
    Partition partition = lead(0, Map.of("flush.messages", "1"));

    failOn("flush", diskError(LogFailedException.class));
    assertThatThrownBy(produce(partition)::join).hasCauseInstanceOf(LogFailedException.class);

    before.clear();
    assertThatThrownBy(produce(partition)::join).hasCauseInstanceOf(LogFailedException.class);
    assertThat(partition.status().serving()).isFalse();
    await().until(() -> failures.get() == 1);
  }

  @Test
  void aBrokenInvariantStopsOnePartitionAndNotTheAgent() {
    Partition broken = lead(0, Map.of());
    Partition healthy = lead(1, Map.of());

    failOn("appendAsLeader", new IllegalStateException("an invariant"));
    assertThatThrownBy(produce(broken)::join).hasCauseInstanceOf(KafkaStorageException.class);

    before.clear();
    assertThat(broken.isOnline()).isFalse();
    assertThat(produce(healthy).join().baseOffset()).isZero();
  }

  private Partition lead(int index, Map<String, String> configs) {
    TopicRules rules = TopicRules.of(TopicConfig.of(configs), 1, 1000);
    Log real = folder.openLog(TOPIC, index, TOPIC_ID, rules.log());
    Log log =
        (Log)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Log.class},
                (_, method, arguments) -> {
                  before.getOrDefault(method.getName(), () -> {}).run();
                  try {
                    return method.invoke(real, arguments);
                  } catch (InvocationTargetException e) {
                    throw e.getCause();
                  }
                });
    Partition partition =
        new Partition(
            new TopicPartition(TOPIC, index),
            TOPIC_ID,
            log,
            rules,
            shared,
            failures::incrementAndGet);
    CompletableFuture.runAsync(
            () -> partition.lead(PartitionInfo.create(index, List.of(1), List.of(1))),
            shared.agent())
        .join();
    return partition;
  }

  private void failOn(String method, RuntimeException error) {
    before.put(
        method,
        () -> {
          throw error;
        });
  }

  /** Only storage makes these, so their constructors are hidden. */
  private <T> T diskError(Class<T> type) throws ReflectiveOperationException {
    Constructor<T> constructor = type.getDeclaredConstructor(Path.class, IOException.class);
    constructor.setAccessible(true);
    return constructor.newInstance(path, new IOException("as the test asked"));
  }

  private static CompletableFuture<Produce> produce(Partition partition) {
    return partition.produce(Batches.of("a"), 0, Acks.LEADER, 600_000);
  }
}
