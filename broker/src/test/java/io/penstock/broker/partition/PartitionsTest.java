package io.penstock.broker.partition;

import static io.penstock.broker.partition.Partition.ANY_EPOCH;
import static io.penstock.broker.partition.ReadLimit.HIGH_WATERMARK;
import static io.penstock.broker.partition.ReadLimit.LOG_END;
import static io.penstock.broker.partition.ScriptedMetadata.BROKER_EPOCH;
import static io.penstock.broker.partition.ScriptedMetadata.TOPIC_ID;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.LogEnd;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.RecordDeletion;
import io.penstock.protocol.record.Batch;
import io.penstock.storage.Donor;
import io.penstock.storage.Excerpt;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.folder.DataFolder;
import io.penstock.storage.segment.LogSlice;
import io.penstock.storage.segment.Segment;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.FencedLeaderEpochException;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.NotEnoughReplicasAfterAppendException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.OffsetNotAvailableException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownLeaderEpochException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real logs and a real agent, under metadata that the test dictates. */
class PartitionsTest {
  private static final long PATIENT_MS = 600_000;

  @TempDir Path path;

  private final ScriptedMetadata metadata = new ScriptedMetadata();
  private final List<FollowedLog> followed = new CopyOnWriteArrayList<>();
  private DataFolder folder;
  private Partitions partitions;

  @BeforeEach
  void start() {
    start(Map.of());
  }

  private void start(Map<String, String> settings) {
    folder = DataFolder.open(path, 1);
    partitions = Partitions.start(Settings.of(settings), folder, metadata.service(), followed::add);
  }

  @AfterEach
  void stop() {
    partitions.close();
    folder.close();
  }

  @Test
  void keepsRecordsAcrossACleanRestart() {
    metadata.create(Map.of(), 1);
    assertThat(produce("a", "b").join().baseOffset()).isZero();
    assertThat(produce("c").join().baseOffset()).isEqualTo(2);
    assertThat(partition().traffic().recordsIn()).isEqualTo(3);

    stop();
    start();

    assertThat(folder.wasCleanShutdown()).isTrue();
    assertThat(read(HIGH_WATERMARK)).containsExactly("a", "b", "c");
  }

  @Test
  void tellsTheListenerBeforeTheAgentsAppendReturns() {
    metadata.create(Map.of(), 1);
    List<String> events = listen();
    ByteBuffer batch = Batches.of("a", "b");

    boolean acknowledged =
        CompletableFuture.supplyAsync(
                () -> {
                  var answer = partition().produce(batch, 0, Acks.ALL, PATIENT_MS);
                  events.add("appended");
                  return answer.state() == Future.State.SUCCESS;
                },
                partition().agent())
            .join();
    metadata.delete();

    assertThat(acknowledged).isTrue();
    assertThat(events)
        .containsExactly(
            "serving 0/0", "elected 0", "serving 2/2", "appended", "stopped", "resigned");
    assertThat(folder.partitions()).isEmpty();
    assertThatThrownBy(this::partition).isInstanceOf(UnknownTopicIdException.class);
  }

  @Test
  void acknowledgesAndShowsOnlyWhatEveryReplicaInSyncHas() {
    metadata.create(Map.of(), 1, 2, 3);
    AtomicInteger consumerWakeups = new AtomicInteger();
    AtomicInteger followerWakeups = new AtomicInteger();
    partition().watch(HIGH_WATERMARK, consumerWakeups::incrementAndGet);
    partition().watch(LOG_END, followerWakeups::incrementAndGet);
    CompletableFuture<Produce> first =
        partition().produce(Batches.sequenced(9, 0, "a"), 0, Acks.ALL, PATIENT_MS);
    CompletableFuture<Produce> again =
        partition().produce(Batches.sequenced(9, 0, "a"), 0, Acks.ALL, PATIENT_MS);

    report(2, 0, 1);
    assertThat(List.of(first, again)).noneMatch(CompletableFuture::isDone);
    assertThat(read(HIGH_WATERMARK)).isEmpty();
    assertThat(read(LOG_END)).containsExactly("a");
    assertThat(consumerWakeups).hasValue(0);

    report(3, 0, 1);
    assertThat(first.join().baseOffset()).isZero();
    assertThat(again.join().baseOffset()).isZero();
    assertThat(read(HIGH_WATERMARK)).containsExactly("a");
    assertThat(consumerWakeups).hasValue(1);
    assertThat(followerWakeups).hasValue(1);
  }

  @Test
  void refusesAcksAllBelowTheMinimumOfReplicas() {
    metadata.create(Map.of("min.insync.replicas", "2"), 1, 2);
    CompletableFuture<Produce> waiting = produce("a");

    metadata.assign(1, 1);

    assertFails(waiting, NotEnoughReplicasAfterAppendException.class);
    assertFails(produce("b"), NotEnoughReplicasException.class);
    assertThat(partition().produce(Batches.of("c"), 0, Acks.LEADER, PATIENT_MS).join().baseOffset())
        .isEqualTo(1);
    assertThat(read(HIGH_WATERMARK)).isEmpty();
  }

  @Test
  void timesOutAndProposesToDropASilentFollower() {
    stop();
    start(Map.of("replica.lag.time.max.ms", "1"));
    metadata.create(Map.of(), 1, 2);

    assertFails(partition().produce(Batches.of("a"), 0, Acks.ALL, 1), TimeoutException.class);

    await().until(() -> !metadata.proposals.isEmpty());
    assertThat(metadata.proposals.getFirst().isr()).containsOnlyKeys(1);
  }

  @Test
  void aLeaderWithoutItsLeaseServesNobodyUntilItHasItAgain() {
    metadata.create(Map.of(), 1, 2);
    CompletableFuture<Produce> waiting = produce("a");
    drainAgent();
    List<String> events = listen();

    metadata.setLease(false);
    assertFails(waiting, NotLeaderOrFollowerException.class);
    assertFails(produce("b"), NotLeaderOrFollowerException.class);
    assertThatThrownBy(() -> read(HIGH_WATERMARK)).isInstanceOf(NotLeaderOrFollowerException.class);

    metadata.setLease(true);
    drainAgent();
    assertThat(events).containsExactly("serving 0/1", "elected 0", "stopped", "serving 0/1");
  }

  @Test
  void passesTheLogBetweenAgentAndFollowerByEpoch() {
    metadata.create(Map.of(), 1, 2);
    CompletableFuture<Produce> waiting = produce("a");
    metadata.assign(2, 1, 2);
    assertFails(waiting, NotLeaderOrFollowerException.class);
    FollowedLog log = followed.getFirst();
    ByteBuffer copied = Batches.of("b");
    Batch.assign(copied, 0, 1, 1);
    log.append(copied, copied.limit());

    metadata.assign(PartitionInfo.NO_LEADER, 1, 2);
    assertThatThrownBy(() -> log.truncateTo(0)).isInstanceOf(FencedLeaderEpochException.class);
    await().until(() -> !metadata.logEnds.isEmpty());
    assertThat(metadata.logEnds).containsExactly(new LogEnd(TOPIC_ID, 0, 2, 1, 2));
    assertThat(partition().log().flushedOffset()).isEqualTo(2);

    metadata.assign(1, 1, 2);
    assertThat(read(LOG_END)).containsExactly("a", "b");
    assertFails(
        partition().produce(Batches.of("c"), 2, Acks.LEADER, PATIENT_MS),
        FencedLeaderEpochException.class);
    assertFails(
        partition().produce(Batches.of("c"), 4, Acks.LEADER, PATIENT_MS),
        UnknownLeaderEpochException.class);
  }

  @Test
  void aFollowerServesWhatIsCommittedWhileItIsInSyncAndHasItsLease() {
    metadata.create(Map.of(), 2, 1);
    FollowedLog log = followed.getFirst();
    for (int offset = 0; offset < 2; offset++) {
      ByteBuffer copied = Batches.of("v" + offset);
      Batch.assign(copied, 0, offset, 0);
      log.append(copied, copied.limit());
    }
    log.advance(1, 0);
    assertThat(read(HIGH_WATERMARK)).containsExactly("v0");
    assertThatThrownBy(() -> read(LOG_END)).isInstanceOf(NotLeaderOrFollowerException.class);
    assertThatThrownBy(() -> partition().requireReadable(1))
        .isInstanceOf(UnknownLeaderEpochException.class);

    var woken = new CompletableFuture<Boolean>();
    partition().watch(HIGH_WATERMARK, () -> woken.complete(true));
    log.advance(2, 0);
    assertThat(woken).isCompleted();
    assertThat(read(HIGH_WATERMARK)).containsExactly("v0", "v1");
    partition().inBackground(own -> own.advanceStartOffset(1)); // As retention does.
    await().until(() -> partition().status().logStartOffset() == 1);

    metadata.setLease(false);
    await().until(() -> !partition().status().readable());
    metadata.setLease(true);
    await().until(() -> partition().status().readable());
    metadata.assign(2, 2);
    await().until(() -> !partition().status().readable());
    metadata.assign(2, 2, 1);
    await().until(() -> partition().status().readable());
    metadata.assign(PartitionInfo.NO_LEADER, 2, 1);
    assertThatThrownBy(() -> read(HIGH_WATERMARK)).isInstanceOf(NotLeaderOrFollowerException.class);
  }

  @Test
  void aNewLeaderGivesNoLatestOffsetUntilItsWatermarkHasCaughtUp() {
    metadata.create(Map.of(), 2, 1);
    ByteBuffer copied = Batches.of("a", "b");
    Batch.assign(copied, 0, 0, 0);
    followed.getFirst().append(copied, copied.limit());
    metadata.assign(1, 1, 2);

    assertThatThrownBy(() -> partition().reads().listOffset(1, -1, HIGH_WATERMARK))
        .isInstanceOf(OffsetNotAvailableException.class);
    assertThat(partition().reads().listOffset(1, -2, HIGH_WATERMARK).orElseThrow().offset())
        .isZero();

    report(2, 1, 2);
    assertThat(partition().reads().listOffset(1, -1, HIGH_WATERMARK).orElseThrow().offset())
        .isEqualTo(2);
  }

  @Test
  void appliesAChangeOfConfigAtOnce() {
    metadata.create(Map.of(), 1);
    assertThat(produce("a".repeat(200)).join().appendTimeMs()).isEqualTo(-1);

    metadata.configure(
        Map.of("max.message.bytes", "100", "message.timestamp.type", "LogAppendTime"));
    assertFails(produce("a".repeat(200)), RecordTooLargeException.class);
    assertThat(produce("a").join().appendTimeMs()).isPositive();

    metadata.configure(Map.of("cleanup.policy", "compact"));
    assertFails(produce("no key"), InvalidRecordException.class);
  }

  @ParameterizedTest
  @ValueSource(strings = {"gzip", "snappy", "lz4", "zstd"})
  void storesBatchesInTheTopicsCodec(String codec) {
    metadata.create(Map.of("compression.type", codec), 1);
    produce("a", "b").join();
    ByteBuffer stored = readBytes(HIGH_WATERMARK);
    assertThat(Batch.compression(stored, 0).configName()).isEqualTo(codec);

    metadata.configure(Map.of("compression.type", "uncompressed"));
    partition().produce(stored, 0, Acks.ALL, PATIENT_MS).join();

    assertThat(Batch.compression(readBytes(HIGH_WATERMARK), stored.limit()).configName())
        .isEqualTo("none");
    assertThat(read(HIGH_WATERMARK)).containsExactly("a", "b", "a", "b");
  }

  @Test
  void flushesByCountAndByTime() {
    metadata.create(Map.of("flush.messages", "2"), 1);
    produce("a", "b").join();
    await().until(() -> partition().log().flushedOffset() == 2);

    metadata.configure(Map.of("flush.ms", "1"));
    produce("c").join();
    await().until(() -> partition().log().flushedOffset() == 3);
  }

  @Test
  void retentionAndDeleteRecordsMoveThePublishedStart() {
    stop();
    start(Map.of("log.retention.check.interval.ms", "10"));
    metadata.create(Map.of(), 1);
    produce("a", "b", "c").join();

    assertFails(partition().deleteRecords(4), OffsetOutOfRangeException.class);
    assertThat(partition().deleteRecords(1).join()).isEqualTo(1);
    assertThat(partition().status().logStartOffset()).isEqualTo(1);

    metadata.configure(Map.of("retention.ms", "1"));
    await().until(() -> partition().status().logStartOffset() == 3);
  }

  @Test
  void readersHearOfReplacedSegmentsWhileTheUpkeepIsStillRunning() {
    metadata.create(Map.of(), 1);
    produce("a").join();
    partition().log().rollBeforeNextAppend();
    produce("b").join();

    // As in the middle of a long compaction, nobody tells the partition that the log has changed.
    boolean succeeded =
        partition()
            .inBackground(
                log -> {
                  assertThat(log.maintain(Long.MAX_VALUE)).isTrue();
                  await().until(() -> partition().status().generation() == log.generation());
                });

    assertThat(succeeded).isTrue();
  }

  @Test
  void deleteRecordsIsAnsweredOnceTheMetadataHasIt() {
    metadata.create(Map.of(), 1, 2);
    CompletableFuture<Produce> written = produce("a", "b");
    report(2, 0, 2);
    written.join();

    assertThat(partition().deleteRecords(1).join()).isEqualTo(1);

    assertThat(metadata.deletion).isEqualTo(new RecordDeletion(1, 0));
  }

  @Test
  void aNewLeaderRepeatsADeletionThatItMissedButSparesLaterEpochs() {
    metadata.create(Map.of(), 2, 1);
    ByteBuffer copied = Batches.of("a", "b");
    Batch.assign(copied, 0, 0, 0);
    followed.getFirst().append(copied, copied.limit());
    metadata.deletion = new RecordDeletion(3, 0);

    metadata.assign(1, 1);
    assertThat(partition().status().logStartOffset()).isEqualTo(2);

    produce("c").join();
    metadata.assign(PartitionInfo.NO_LEADER, 1);
    metadata.assign(1, 1);
    assertThat(partition().status().logStartOffset()).isEqualTo(2);
  }

  @Test
  void rollsOnceOnRequest() {
    metadata.create(Map.of(), 1);
    produce("a").join();

    partition().log().rollBeforeNextAppend();
    produce("b").join();
    produce("c").join();

    assertThat(partition().status().logEndSegment()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aMappingFromBeforeARestartShowsNoLaterRecord(int earlierBatches) throws IOException {
    metadata.create(Map.of(), 1);
    for (int i = 0; i < earlierBatches; i++) {
      produce("a").join();
    }
    int end = partition().status().logEndPosition();
    Segment segment = partition().log().retainSegment(0);
    ByteBuffer tail;
    try (FileChannel file = FileChannel.open(segment.path())) {
      tail = file.map(FileChannel.MapMode.READ_ONLY, end, 100);
    }
    segment.release();

    stop();
    start();
    produce("secret").join();

    assertThat(tail).isEqualTo(ByteBuffer.allocate(100));
    assertThat(partition().status().highWatermark()).isEqualTo(earlierBatches + 1);
  }

  @Test
  void deletesALogWhoseTopicWasDeletedWhileTheBrokerWasDown() {
    metadata.raiseLevel();
    metadata.create(Map.of(), 1);
    stop();
    metadata.delete();

    start();

    assertThat(folder.partitions()).isEmpty();
    assertThat(partitions.setAsideCount()).isZero();
    assertThat(metadata.confirmedVersions).isNotEmpty();
  }

  @Test
  void atTheFirstLevelOnlyADeletionThatTheBrokerSawDeletes() {
    metadata.create(Map.of(), 1);
    metadata.delete();
    assertThat(partitions.setAsideCount()).isZero();

    for (int count = 1; count <= 2; count++) {
      metadata.create(Map.of(), 1);
      stop();
      metadata.delete();
      start();
      assertThat(folder.partitions()).isEmpty();
      assertThat(partitions.setAsideCount()).isEqualTo(count);
    }
  }

  @Test
  void aReplicaWhoseFolderIsMissingLeavesTheSetInsteadOfLeading() {
    stop();
    metadata.create(Map.of(), 1, 2);

    start();
    assertThat(partition().status().serving()).isFalse();
    assertThat(metadata.requestsToLeave).hasPositiveValue();

    metadata.assign(2, 2);
    assertThat(followed).hasSize(1);
  }

  @Test
  void theLastReplicaInSyncStaysOfflineWithoutItsFolderUntilAnotherLeads() {
    metadata.create(Map.of(), 1, 2);
    metadata.assign(1, 1);
    produce("a").join();

    restartWithoutTheLog();
    stop();
    start();

    assertThatThrownBy(this::partition)
        .isInstanceOf(KafkaStorageException.class)
        .hasMessageContainingAll("orders-0", "is missing", "accept-loss");
    assertThat(partitions.offlineCount()).isOne();

    metadata.assign(2, 2);
    assertThat(followed).hasSize(1);
    assertThat(partitions.offlineCount()).isZero();
  }

  @Test
  void aReplicaWithoutItsFolderDoesNotLeadWhenTheOthersLeaveTheSetFirst() {
    metadata.create(Map.of(), 1, 2);

    restartWithoutTheLog();
    assertThat(metadata.requestsToLeave).hasPositiveValue();
    metadata.assign(1, 1);

    assertThatThrownBy(this::partition).isInstanceOf(KafkaStorageException.class);
  }

  @Test
  void theLastReplicaInSyncLeadsIfItStoppedBeforeItMadeItsFolder() {
    stop();
    metadata.create(Map.of(), 1, 2);
    metadata.assign(1, 1);

    start();

    assertThat(produce("a").join().baseOffset()).isZero();
  }

  @Test
  void anOnlyReplicaWithoutItsFolderStaysOffline() {
    metadata.create(Map.of(), 1);
    produce("a").join();

    restartWithoutTheLog();

    assertThatThrownBy(this::partition)
        .isInstanceOf(KafkaStorageException.class)
        .hasMessageContainingAll("is missing", "accept-loss orders --partition 0");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDeletedReplicaLeavesNoMark(boolean whileDown) {
    metadata.create(Map.of(), 1, 2);
    assertThat(path.resolve("replicas")).isNotEmptyDirectory();

    if (whileDown) {
      stop();
      metadata.delete();
      start();
    } else {
      metadata.delete();
    }

    assertThat(path.resolve("replicas")).isEmptyDirectory();
  }

  @Test
  void aDamagedReplicaLeavesTheSetAndIsCutOnlyOnceItsLeaderHasTheRest() throws IOException {
    metadata.create(Map.of(), 1, 2);
    partition().produce(Batches.of("a"), 0, Acks.LEADER, PATIENT_MS).join();
    int secondBatch = partition().status().logEndPosition();
    partition().produce(Batches.of("b"), 0, Acks.LEADER, PATIENT_MS).join();
    partition().produce(Batches.of("c"), 0, Acks.LEADER, PATIENT_MS).join();
    Segment segment = partition().log().retainSegment(0);
    segment.release();
    stop();
    try (RandomAccessFile file = new RandomAccessFile(segment.path().toFile(), "rw")) {
      file.seek(secondBatch + Batch.HEADER_BYTES + 6L);
      file.write('x');
    }

    start();
    await().until(() -> metadata.requestsToLeave.get() > 0);
    assertThatThrownBy(() -> read(LOG_END))
        .isInstanceOf(LogDamagedException.class)
        .hasMessageContainingAll(segment.path().toString(), "offset 1");
    assertThat(partitions.offlineCount()).isOne();

    metadata.assign(2, 2);
    AtomicInteger reads = new AtomicInteger();
    AtomicReference<Excerpt> leaders =
        new AtomicReference<>(new Excerpt(0, 3, Excerpt.NONE.batches()));
    Donor leader =
        _ -> {
          reads.incrementAndGet();
          return leaders.get();
        };
    try (var _ =
        Repairs.start(Settings.of(Map.of()), partitions, metadata.service(), (_, _, _) -> leader)) {
      await("a second attempt").until(() -> reads.get() > 5);
      assertThat(followed).isEmpty();
      assertThat(partitions.damagedCount()).isOne();

      leaders.set(new Excerpt(3, 3, Excerpt.NONE.batches())); // Retention has passed it all.
      await().until(() -> !followed.isEmpty());
    }
    assertThat(followed.getLast().endOffset()).isEqualTo(1);
    assertThat(partitions.offlineCount()).isZero();
  }

  private void restartWithoutTheLog() {
    partitions.close();
    folder.deleteLog(ScriptedMetadata.TOPIC, 0, TOPIC_ID);
    folder.close();
    start();
  }

  private Partition partition() {
    return partitions.get(TOPIC_ID, 0);
  }

  private CompletableFuture<Produce> produce(String... values) {
    return partition().produce(Batches.of(values), ANY_EPOCH, Acks.ALL, PATIENT_MS);
  }

  private void report(int replicaId, int leaderEpoch, long offset) {
    partition().onFollowerProgress(replicaId, BROKER_EPOCH, leaderEpoch, offset);
    drainAgent();
  }

  private void drainAgent() {
    partitions.agents().forEach(agent -> CompletableFuture.runAsync(() -> {}, agent).join());
  }

  private ByteBuffer readBytes(ReadLimit limit) {
    try (LogSlice slice = partition().reads().read(ANY_EPOCH, 0, limit, 1 << 20, true).records()) {
      return slice.toBuffer();
    }
  }

  /** Decodes with Kafka's own classes. */
  private List<String> read(ReadLimit limit) {
    List<String> values = new ArrayList<>();
    for (var batch : MemoryRecords.readableRecords(readBytes(limit)).batches()) {
      batch.ensureValid();
      batch.forEach(record -> values.add(UTF_8.decode(record.value()).toString()));
    }
    return values;
  }

  private List<String> listen() {
    List<String> events = new CopyOnWriteArrayList<>();
    partitions.addListener(
        new PartitionListener() {
          @Override
          public void onStatus(Partition partition, PartitionStatus status) {
            events.add(
                status.serving()
                    ? "serving " + status.highWatermark() + "/" + status.logEndOffset()
                    : "stopped");
          }

          @Override
          public void onElected(Partition partition, int leaderEpoch) {
            events.add("elected " + leaderEpoch);
          }

          @Override
          public void onResigned(Partition partition) {
            events.add("resigned");
          }
        });
    return events;
  }

  private static void assertFails(CompletableFuture<?> result, Class<? extends Throwable> cause) {
    assertThatThrownBy(result::join).hasCauseExactlyInstanceOf(cause);
  }
}
