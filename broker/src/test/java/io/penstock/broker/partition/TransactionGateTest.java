package io.penstock.broker.partition;

import static io.penstock.broker.partition.Partition.ANY_EPOCH;
import static io.penstock.broker.partition.ScriptedMetadata.TOPIC;
import static io.penstock.broker.partition.ScriptedMetadata.TOPIC_ID;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.config.Settings;
import io.penstock.broker.network.Connection;
import io.penstock.protocol.record.Marker;
import io.penstock.storage.folder.DataFolder;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.errors.CoordinatorLoadInProgressException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.TransactionalIdAuthorizationException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.io.TempDir;

/** The test plays the coordinator, and so decides what overtakes what. */
class TransactionGateTest {
  private static final long PRODUCER = 7;
  private static final String ID = "billing";

  @TempDir Path path;

  private final ScriptedMetadata metadata = new ScriptedMetadata();
  private final BlockingQueue<CompletableFuture<Void>> asked = new LinkedBlockingQueue<>();
  private DataFolder folder;
  private Partitions partitions;
  private Partition partition;
  private Pipeline pipeline;
  private boolean adds;

  @BeforeEach
  void start(TestInfo test) {
    folder = DataFolder.open(path, 1);
    partitions = Partitions.start(Settings.of(Map.of()), folder, metadata.service(), _ -> {});
    partitions.verifyTransactionsWith(
        (_, _, _, _, _) -> {
          var answer = new CompletableFuture<Void>();
          asked.add(answer);
          return answer;
        });
    metadata.create(Map.of("min.insync.replicas", "1"), 1, 2);
    metadata.assign(1, 1);
    if (!test.getDisplayName().startsWith("beforeTheUpgrade")) {
      metadata.raiseLevel();
    }
    partition = partitions.get(TOPIC_ID, 0);
    await().until(() -> partition.status().serving());
    var unused =
        (Connection)
            Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Connection.class}, (_, _, _) -> null);
    pipeline =
        new Pipeline(
            unused,
            metadata.service(),
            partitions,
            (_, _, type, name) -> type != ResourceType.TRANSACTIONAL_ID || name.equals(ID));
  }

  @AfterEach
  void stop() {
    partitions.close();
    folder.close();
  }

  @Test
  void oneQuestionCoversATransactionAndHoldsUpNobodyElse() throws Exception {
    var first = send(0, 0);
    var second = send(0, 1);
    assertThat(submit(Batches.of("other"), null).join().baseOffset()).isZero();

    asked.take().complete(null);

    assertThat(List.of(first, second, send(0, 2)))
        .map(answer -> answer.join().baseOffset())
        .containsExactly(1L, 2L, 3L);
    assertThat(asked).isEmpty();
    assertThat(partition.status().lastStableOffset()).isEqualTo(1);
  }

  @Test
  void aBatchThatAMarkerOvertakesOpensNoTransaction() throws Exception {
    var late = send(0, 0);
    CompletableFuture<Void> outdated = asked.take();
    abort(0, false);
    outdated.complete(null);
    asked.take().completeExceptionally(new InvalidTxnStateException("ended"));

    assertThatThrownBy(late::join).hasCauseInstanceOf(InvalidTxnStateException.class);
    assertThat(partition.status().lastStableOffset()).isEqualTo(partition.log().endOffset());
  }

  @Test
  void underKip890TheEpochTellsTheTwoTransactionsApart() throws Exception {
    adds = true;
    var late = send(0, 0);
    var next = send(1, 0);
    CompletableFuture<Void> outdated = asked.take();
    abort(1, true);
    outdated.complete(null);
    CompletableFuture<Void> current = asked.take();
    abort(1, true);
    current.complete(null);

    assertThatThrownBy(late::join).hasCauseInstanceOf(InvalidProducerEpochException.class);
    assertThat(next.join().baseOffset()).isEqualTo(2);
  }

  @Test
  void aLeaderThatIsCutOffSendsTheProducerElsewhere() throws Exception {
    var first = send(0, 0);
    CompletableFuture<Void> question = asked.take();
    metadata.setLease(false);
    question.completeExceptionally(new CoordinatorLoadInProgressException("out of reach"));

    assertThatThrownBy(first::join).hasCauseInstanceOf(NotLeaderOrFollowerException.class);
  }

  @Test
  void aRefusedFirstBatchIsNotOvertaken() throws Exception {
    var first = send(0, 0);
    asked.take().completeExceptionally(new CoordinatorLoadInProgressException("loading"));
    assertThatThrownBy(first::join).hasCauseInstanceOf(NotEnoughReplicasException.class);

    var second = send(0, 1);
    asked.take().complete(null);
    assertThatThrownBy(second::join).hasCauseInstanceOf(OutOfOrderSequenceException.class);

    var retry = send(0, 0);
    asked.take().complete(null);
    assertThat(List.of(retry.join().baseOffset(), send(0, 1).join().baseOffset()))
        .containsExactly(0L, 1L);
  }

  @Test
  void aRetryIsNotRefusedWithTheBatchThatWouldOvertakeIt() throws Exception {
    var first = send(0, 0);
    asked.take().completeExceptionally(new CoordinatorLoadInProgressException("loading"));
    assertThatThrownBy(first::join).hasCauseInstanceOf(NotEnoughReplicasException.class);

    var second = send(0, 1);
    var retry = send(0, 0);
    submit(Batches.of("behind both"), null).join();
    asked.take().complete(null);
    assertThatThrownBy(second::join).hasCauseInstanceOf(OutOfOrderSequenceException.class);
    submit(Batches.of("behind the answer"), null).join();

    assertThat(retry).isNotDone();
    asked.take().complete(null);
    assertThat(retry.join().baseOffset()).isEqualTo(2);
  }

  @Test
  void aZombiesRefusalIsNotItsSuccessors() throws Exception {
    var zombie = send(0, 0);
    var successor = send(2, 0);
    var zombiesNext = send(0, 1);
    submit(Batches.of("behind all three"), null).join();
    asked.take().completeExceptionally(new ProducerFencedException("fenced"));

    assertThatThrownBy(zombie::join).hasCauseInstanceOf(InvalidProducerEpochException.class);
    assertThatThrownBy(zombiesNext::join).hasCauseInstanceOf(InvalidProducerEpochException.class);
    submit(Batches.of("behind the answer"), null).join();
    assertThat(successor).isNotDone();
    asked.take().complete(null);
    assertThat(successor.join().baseOffset()).isEqualTo(2);
  }

  @Test
  void aZombieDoesNotLetItsSuccessorsFirstBatchBeOvertaken() throws Exception {
    var first = send(2, 0);
    asked.take().completeExceptionally(new CoordinatorLoadInProgressException("loading"));
    assertThatThrownBy(first::join).hasCauseInstanceOf(NotEnoughReplicasException.class);
    var zombie = send(0, 0);
    asked.take().completeExceptionally(new ProducerFencedException("fenced"));
    assertThatThrownBy(zombie::join).hasCauseInstanceOf(InvalidProducerEpochException.class);

    var second = send(2, 1);
    asked.take().complete(null);
    assertThatThrownBy(second::join).hasCauseInstanceOf(OutOfOrderSequenceException.class);
  }

  @Test
  void heldBatchesAreRefusedWhenTheTermEnds() throws Exception {
    var held = send(0, 0);
    CompletableFuture<Void> answer = asked.take();
    metadata.assign(2, 2);

    assertThatThrownBy(held::join).hasCauseInstanceOf(NotLeaderOrFollowerException.class);
    answer.complete(null);
    assertThat(partition.log().endOffset()).isZero();
  }

  @Test
  void aCoordinatorsBatchNeedsAVerificationThatNoMarkerHasOutdated() throws Exception {
    var outdated = partition.verifyTransaction(ID, PRODUCER, (short) 0, false);
    asked.take().complete(null);
    abort(0, false);
    var current = partition.verifyTransaction(ID, PRODUCER, (short) 0, false);
    asked.take().complete(null);

    assertThatThrownBy(() -> storeOffsets(outdated.join()))
        .hasCauseInstanceOf(InvalidTxnStateException.class);
    assertThat(List.of(storeOffsets(current.join()), storeOffsets(current.join())))
        .containsExactly(1L, 2L);
  }

  @Test
  void aTransactionalBatchNeedsTheRightToItsId() {
    for (String id : new String[] {null, "another"}) {
      assertThatThrownBy(submit(batch(0, 0), id)::join)
          .hasCauseInstanceOf(TransactionalIdAuthorizationException.class);
    }
    assertThat(asked).isEmpty();
  }

  @Test
  void beforeTheUpgradeNothingTransactionalIsStored() {
    assertThatThrownBy(send(0, 0)::join).hasCauseInstanceOf(UnsupportedVersionException.class);
    assertThatThrownBy(() -> abort(0, false)).hasCauseInstanceOf(UnsupportedVersionException.class);
  }

  private long storeOffsets(Verification verification) {
    var produce = new Produce.Awaited(batch(0, 0), ANY_EPOCH, Acks.ALL, 600_000);
    partition.produce(produce, verification);
    return produce.answer().join().baseOffset();
  }

  private void abort(int epoch, boolean bumped) {
    partition
        .appendMarker(
            new Marker(PRODUCER, (short) epoch, 0, false), bumped, ANY_EPOCH, Acks.ALL, 600_000)
        .join();
  }

  private CompletableFuture<Produce> send(int epoch, int sequence) {
    return submit(batch(epoch, sequence), ID);
  }

  private CompletableFuture<Produce> submit(ByteBuffer batch, String transactionalId) {
    var produce = new Produce.Awaited(batch, ANY_EPOCH, Acks.ALL, 600_000);
    produce.setTransaction(transactionalId, adds);
    pipeline.submit(pipeline.admit(TOPIC, 0), produce);
    return produce.answer();
  }

  private static ByteBuffer batch(int epoch, int sequence) {
    return MemoryRecords.withTransactionalRecords(
            Compression.NONE, PRODUCER, (short) epoch, sequence, new SimpleRecord(new byte[1]))
        .buffer();
  }
}
