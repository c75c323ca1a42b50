package io.penstock.client.transaction;

import static io.penstock.client.script.ScriptedCluster.PARTITION;
import static io.penstock.client.script.ScriptedCluster.repeatUntil;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.script.ScriptedCluster;
import io.penstock.client.script.ScriptedLink;
import io.penstock.client.write.Lane;
import io.penstock.client.write.Outcome;
import io.penstock.client.write.WriteEngine;
import io.penstock.client.write.WriteSettings;
import io.penstock.link.network.Brokers;
import io.penstock.link.wire.Call;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.BatchBuilder;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.apache.kafka.common.errors.TransactionalIdAuthorizationException;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.FinalizedFeatureKey;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.MessageUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The faults that a real cluster gives only by luck. The test plays the coordinator. */
class TransactorTest implements Brokers, Outcome {
  private record Asked(int broker, ApiMessage request, Consumer<ApiMessage> answer) {}

  private final ScriptedCluster cluster = new ScriptedCluster();
  private final Deque<Asked> asked = new ArrayDeque<>();
  private long nowNs = 1;
  private WriteEngine engine;
  private Transactor transactor;

  @BeforeEach
  void open() {
    moveCoordinator(1);
    var settings = Map.of("bootstrap.servers", "b:1", "transactional.id", "x", "batch.size", 1024);
    engine =
        new WriteEngine(
            WriteSettings.forPartitionWriter(settings),
            cluster.metadata,
            this,
            cluster.links,
            () -> {});
    transactor = engine.transactor();
  }

  @AfterEach
  void close() {
    engine.close();
    cluster.close();
  }

  @Test
  void aSilentCoordinatorIsLeftOnceAnotherIsNamed() {
    begin(2);
    write().acknowledge(0);
    Operation commit = transactor.commit();
    Asked first = next();
    pass(1000);
    assertThat(asked).isEmpty();

    moveCoordinator(2);
    pass(1000);
    Asked second = next();
    assertThat(second.broker()).isEqualTo(2);
    assertThat(second.request()).isEqualTo(first.request());
    second.answer().accept(ended(5, 1));
    finish(commit);
  }

  @Test
  void aCommitIsRepeatedUntilItIsAnsweredAndNoAbortComesBetween() {
    begin(2);
    write().acknowledge(0);
    Operation commit = transactor.commit();
    for (Errors error : new Errors[] {Errors.NOT_COORDINATOR, Errors.CONCURRENT_TRANSACTIONS}) {
      next().answer().accept(new EndTxnResponseData().setErrorCode(error.code()));
      pass(100);
      assertThatThrownBy(transactor::abort).hasMessageContaining("must be retried");
      assertThat(transactor.commit()).isSameAs(commit);
    }
    next().answer().accept(ended(5, 1));
    finish(commit);
    assertThat(asked).isEmpty();
  }

  @Test
  void theCommitWaitsForABatchThatIsSentAgainWithItsNumbers() {
    begin(2);
    ScriptedLink lost = write();
    var _ = transactor.commit();
    lost.fail(new NetworkException("cut"));
    repeatUntil(() -> pass(1), () -> !lost.equals(link()) && !link().batches.isEmpty());

    assertThat(link().batches).isEqualTo(lost.batches);
    assertThat(asked).isEmpty();
    link().acknowledge(0);
    assertThat(((EndTxnRequestData) next().request()).committed()).isTrue();
  }

  @Test
  void numberingRestartsWithTheIdentityThatAnEndGives() {
    begin(2);
    write().acknowledge(0);
    pass(1);
    engine.forget(PARTITION); // As after metadata.max.idle.ms.
    pass(1);
    assertThat(numbers(write())).isEqualTo("5/0/1");
    link().acknowledge(1);
    Operation commit = transactor.commit();
    next().answer().accept(ended(6, 0));
    finish(commit);

    transactor.begin();
    assertThat(numbers(write())).isEqualTo("6/0/0");
  }

  @Test
  void anAbortSendsNothingThatHadNotLeft() {
    begin(2);
    ScriptedLink link = write();
    append();
    Operation abort = transactor.abort();
    link.acknowledge(0);
    Asked end = next();
    assertThat(((EndTxnRequestData) end.request()).committed()).isFalse();
    end.answer().accept(ended(5, 1));
    finish(abort);
    assertThat(link.batches).hasSize(1);
  }

  @Test
  void aBatchOutOfSequenceIsNotRenumbered() {
    begin(2);
    write().refuse(Errors.OUT_OF_ORDER_SEQUENCE_NUMBER.code());
    pass(1000);
    assertThat(link().batches).hasSize(1);
    assertThatThrownBy(transactor::commit).hasCauseInstanceOf(OutOfOrderSequenceException.class);
  }

  @Test
  void anExpiredBatchDoesNotLookLikeACommitThatMayBeRepeated() {
    begin(2);
    write();
    Operation commit = transactor.commit();
    pass(121_000);
    assertThatThrownBy(() -> finish(commit))
        .isInstanceOf(TransactionAbortableException.class)
        .hasCauseInstanceOf(TimeoutException.class);
  }

  @Test
  void theOlderFlowAddsThePartitionAndTakesANewEpochAfterAFailure() {
    begin(1);
    append();
    repeatUntil(() -> pass(1), () -> !asked.isEmpty());
    assertThat(link().batches).isEmpty();
    next().answer().accept(new AddPartitionsToTxnResponseData());
    pass(1);
    link().refuse(Errors.INVALID_RECORD.code());
    pass(1);

    Operation abort = transactor.abort();
    next().answer().accept(new EndTxnResponseData());
    Asked bump = next();
    assertThat(((InitProducerIdRequestData) bump.request()).producerId()).isEqualTo(5);
    bump.answer()
        .accept(new InitProducerIdResponseData().setProducerId(5).setProducerEpoch((short) 1));
    finish(abort);

    transactor.begin();
    append();
    next().answer().accept(new AddPartitionsToTxnResponseData());
    pass(1);
    assertThat(numbers(link())).isEqualTo("5/1/0");
  }

  @Test
  void initMayBeTriedAgainOnceAccessIsGranted() {
    Operation denied = transactor.init();
    short code = Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED.code();
    next().answer().accept(new InitProducerIdResponseData().setErrorCode(code));
    assertThatThrownBy(() -> finish(denied))
        .isInstanceOf(TransactionalIdAuthorizationException.class);
    begin(2);
    assertThat(transactor.isOpen()).isTrue();
  }

  @Test
  void closingFailsACommitThatIsUnanswered() {
    begin(2);
    write().acknowledge(0);
    Operation commit = transactor.commit();
    next();
    assertThat(engine.windDown(nowNs)).isFalse();
    engine.close();
    assertThat(commit.isDone()).isTrue();
    assertThatThrownBy(commit::collect).hasMessageContaining("closed");
  }

  /** Opens a transaction of producer 5 at epoch 0. */
  private void begin(int transactionVersion) {
    Operation init = transactor.init();
    next().answer().accept(new InitProducerIdResponseData().setProducerId(5));
    var versions = new ApiVersionsResponseData().setFinalizedFeaturesEpoch(1);
    versions
        .finalizedFeatures()
        .add(
            new FinalizedFeatureKey()
                .setName("transaction.version")
                .setMaxVersionLevel((short) transactionVersion));
    next().answer().accept(versions);
    finish(init);
    transactor.begin();
  }

  private void append() {
    Lane lane = engine.lane(PARTITION);
    assertThat(lane.begin(100, this, nowNs)).isTrue();
    assertThat(lane.open().builder().append(0, null, new byte[1], BatchBuilder.NO_HEADERS))
        .isTrue();
    engine.flush(nowNs);
  }

  /** Has one batch sent, and yields its link. */
  private ScriptedLink write() {
    int before = batchCount();
    append();
    repeatUntil(() -> engine.service(nowNs), () -> batchCount() > before);
    return link();
  }

  private int batchCount() {
    return cluster.shm.opened.stream().mapToInt(link -> link.batches.size()).sum();
  }

  private ScriptedLink link() {
    return cluster.shm.opened.getLast();
  }

  private static String numbers(ScriptedLink link) {
    ByteBuffer batch = link.batches.getLast();
    assertThat(Batch.isTransactional(batch, 0)).isTrue();
    return "%d/%d/%d"
        .formatted(
            Batch.producerId(batch, 0),
            Batch.producerEpoch(batch, 0),
            Batch.baseSequence(batch, 0));
  }

  private void pass(int ms) {
    for (int left = ms; left > 0; left -= 10) {
      engine.service(nowNs);
      nowNs += MILLISECONDS.toNanos(Math.min(left, 10));
    }
  }

  private Asked next() {
    repeatUntil(() -> engine.service(nowNs), () -> !asked.isEmpty());
    return asked.remove();
  }

  private void finish(Operation operation) {
    repeatUntil(() -> engine.service(nowNs), operation::isDone);
    operation.collect();
  }

  private static EndTxnResponseData ended(long producerId, int epoch) {
    return new EndTxnResponseData().setProducerId(producerId).setProducerEpoch((short) epoch);
  }

  private void moveCoordinator(int id) {
    cluster.replies.put(
        ApiKeys.FIND_COORDINATOR,
        new FindCoordinatorResponseData().setNodeId(id).setHost("b").setPort(id));
  }

  @Override
  public <R> CompletableFuture<R> call(Node broker, Call<R> call) {
    ApiKeys key = ApiKeys.forId(call.apiKey());
    if (key == ApiKeys.FIND_COORDINATOR) {
      return cluster.call(broker, call);
    }
    short version = (short) call.version();
    ApiMessage request = key.messageType.newRequest();
    request.read(new ByteBufferAccessor(call.body().duplicate()), version);
    var reply = new CompletableFuture<ApiMessage>();
    asked.add(new Asked(broker.id(), request, reply::complete));
    return reply.thenApply(
        message -> call.parse(MessageUtil.toByteBufferAccessor(message, version).buffer()));
  }

  @Override
  public void onStored(int recordCount, long baseOffset, long appendTimeMs) {}

  @Override
  public void onFailed(int count, KafkaException cause, IntFunction<KafkaException> ofRecords) {}
}
