package io.penstock.link.wire;

import static io.penstock.link.wire.Generated.answer;
import static io.penstock.link.wire.Generated.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.protocol.record.RecordFault;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.UnknownServerException;
import org.apache.kafka.common.errors.UnsupportedSaslMechanismException;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.types.RawTaggedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The hand-written messages against Kafka's generated ones. */
class WireTest {
  private static final TopicPartition PARTITION = new TopicPartition("tö", 3);
  private static final FetchApi.Key KEY = new FetchApi.Key(new Uuid(1, 2), 3);

  private static Call<FetchApi.Reply> fetch(int replicaId) {
    return FetchApi.call(
        new FetchApi.Options(replicaId, 77, 500, 1, 9000, true),
        List.of(new FetchApi.Want(KEY, 4, 55, 1000)));
  }

  private static Call<Map<TopicPartition, ProduceApi.Result>> produce() {
    var batch = new ProduceApi.Batch(PARTITION, ByteBuffer.allocate(400), 300);
    return ProduceApi.call(new WireWriter(), null, false, (short) -1, 99, List.of(batch));
  }

  @ParameterizedTest
  @CsvSource({"false,8", "true,9"})
  @SuppressWarnings("removal") // kafka-clients has no other way to make a member.
  void aCommitTakesTheOldestVersionThatItsProtocolAllows(boolean serverAssigned, int version) {
    var offsets = Map.of(PARTITION, new OffsetAndMetadata(7));
    var call = GroupApis.commit(new ConsumerGroupMetadata("g"), serverAssigned, offsets);
    assertThat(call.version()).isEqualTo(version);
    assertThat(answer(call, new OffsetCommitResponseData())).isEqualTo(offsets);
  }

  @Test
  void apiVersionsFindsItsTag() {
    var call = SessionApis.apiVersions("1.0", 32000);
    assertThat(((ApiVersionsRequestData) request(call)).clientSoftwareVersion()).isEqualTo("1.0");
    var reply = new ApiVersionsResponseData().setFinalizedFeaturesEpoch(5);
    reply.apiKeys().add(new ApiVersionsResponseData.ApiVersion().setMaxVersion((short) 9));
    assertThat(answer(call, reply)).isFalse();
    reply.unknownTaggedFields().add(new RawTaggedField(32000, new byte[] {1}));
    assertThat(answer(call, reply)).isTrue();
  }

  @Test
  void metadata() {
    var parsed = (MetadataRequestData) request(MetadataApi.call(List.of("a", "b"), false));
    assertThat(parsed.topics()).extracting(topic -> topic.name()).containsExactly("a", "b");
    assertThat(parsed.allowAutoTopicCreation()).isFalse();
  }

  @Test
  void produceRequestAndReply() {
    var parsed = (ProduceRequestData) request(produce());
    var data = parsed.topicData().iterator().next();
    assertThat(List.of((int) parsed.acks(), parsed.timeoutMs())).containsExactly(-1, 99);
    assertThat(data.name()).isEqualTo("tö");
    assertThat(data.partitionData().getFirst().records().sizeInBytes()).isEqualTo(300);

    var partition = new ProduceResponseData.PartitionProduceResponse().setIndex(3);
    partition.setErrorCode((short) 87).setBaseOffset(8).setLogAppendTimeMs(9).setErrorMessage("no");
    partition
        .recordErrors()
        .add(
            new ProduceResponseData.BatchIndexAndErrorMessage()
                .setBatchIndex(4)
                .setBatchIndexErrorMessage("bad"));
    var topic = new ProduceResponseData.TopicProduceResponse().setName("tö");
    var reply = new ProduceResponseData();
    reply.responses().add(topic.setPartitionResponses(List.of(partition)));
    assertThat(answer(produce(), reply))
        .isEqualTo(
            Map.of(
                PARTITION,
                new ProduceApi.Result((short) 87, 8, 9, "no", List.of(new RecordFault(4, "bad")))));
    assertThat(Exchanges.throttleMs(0, Generated.bytes(reply.setThrottleTimeMs(250), 9)))
        .isEqualTo(250);
  }

  @Test
  void throttleTimes() {
    var fetched = Generated.bytes(new FetchResponseData().setThrottleTimeMs(7), 15);
    var dealt = Generated.bytes(new ShareFetchResponseData().setThrottleTimeMs(8), 2);
    assertThat(Exchanges.throttleMs(1, fetched)).isEqualTo(7);
    assertThat(Exchanges.throttleMs(78, dealt)).isEqualTo(8);
    assertThat(dealt.position()).isZero();
    assertThat(Exchanges.throttleMs(0, ByteBuffer.wrap(new byte[] {2}))).isEqualTo(-1);
  }

  @ParameterizedTest
  @CsvSource({"-1, -1", "2, 77"})
  void fetchRequest(int replicaId, long brokerEpoch) {
    var partition = new FetchRequestData.FetchPartition().setPartition(3).setCurrentLeaderEpoch(4);
    partition.setFetchOffset(55).setPartitionMaxBytes(1000);
    var topic = new FetchRequestData.FetchTopic().setTopicId(KEY.topicId());
    var expected = new FetchRequestData().setMaxWaitMs(500).setMinBytes(1).setMaxBytes(9000);
    expected.setIsolationLevel((byte) 1).topics().add(topic.setPartitions(List.of(partition)));
    expected.replicaState().setReplicaId(replicaId).setReplicaEpoch(brokerEpoch);
    assertThat(request(fetch(replicaId))).isEqualTo(expected);
  }

  @Test
  void fetchReply() {
    var aborted = new FetchResponseData.AbortedTransaction().setProducerId(1).setFirstOffset(2);
    var partition = new FetchResponseData.PartitionData().setPartitionIndex(3).setRecords(null);
    partition.setHighWatermark(9).setLastStableOffset(8).setLogStartOffset(7);
    partition.setAbortedTransactions(List.of(aborted)).currentLeader().setLeaderId(5);
    var topic = new FetchResponseData.FetchableTopicResponse().setTopicId(KEY.topicId());
    var reply =
        new FetchResponseData().setResponses(List.of(topic.setPartitions(List.of(partition))));
    assertThat(answer(fetch(-1), reply).results().get(KEY))
        .isEqualTo(
            new FetchApi.Result(
                (short) 0,
                9,
                8,
                7,
                List.of(new FetchApi.Aborted(1, 2)),
                -1,
                ByteBuffer.allocate(0)));
  }

  @Test
  void offsets() {
    var list = OffsetApis.listOffset(PARTITION, 4, 1234, true);
    var asked =
        ((ListOffsetsRequestData) request(list)).topics().getFirst().partitions().getFirst();
    assertThat(asked.timestamp()).isEqualTo(1234);
    assertThat(asked.currentLeaderEpoch()).isEqualTo(4);
    var partition = new ListOffsetsResponseData.ListOffsetsPartitionResponse();
    partition.setPartitionIndex(3).setTimestamp(1235).setOffset(6).setLeaderEpoch(2);
    var topic = new ListOffsetsResponseData.ListOffsetsTopicResponse().setName("tö");
    var reply =
        new ListOffsetsResponseData().setTopics(List.of(topic.setPartitions(List.of(partition))));
    assertThat(answer(list, reply)).isEqualTo(new OffsetApis.Found(1235, 6, 2));

    var queries = Map.of(PARTITION, new OffsetApis.EpochQuery(4, 2));
    var epoch = (OffsetForLeaderEpochRequestData) request(OffsetApis.endsOfEpochs(queries, 1));
    assertThat(epoch.topics().find("tö").partitions())
        .containsExactly(
            new OffsetForLeaderEpochRequestData.OffsetForLeaderPartition()
                .setPartition(3)
                .setCurrentLeaderEpoch(4)
                .setLeaderEpoch(2));
  }

  @Test
  void producerIdAndCoordinator() {
    assertThat(request(SessionApis.initProducerId()))
        .isEqualTo(
            new InitProducerIdRequestData()
                .setTransactionalId(null)
                .setTransactionTimeoutMs(Integer.MAX_VALUE));
    var call = SessionApis.findCoordinator("g");
    assertThat(request(call)).isEqualTo(new FindCoordinatorRequestData().setKey("g"));
    assertThat(answer(call, new FindCoordinatorResponseData().setNodeId(1).setHost("h").setPort(2)))
        .isEqualTo(new Node(1, "h", 2));
  }

  @Test
  void sasl() {
    var handshake = SessionApis.saslHandshake("PLAIN");
    assertThat(request(handshake)).isEqualTo(new SaslHandshakeRequestData().setMechanism("PLAIN"));
    var refusal =
        new SaslHandshakeResponseData().setErrorCode((short) 33).setMechanisms(List.of("X"));
    assertThatThrownBy(() -> answer(handshake, refusal))
        .isInstanceOf(UnsupportedSaslMechanismException.class)
        .hasMessageContaining("[X]");

    var call = SessionApis.saslAuthenticate(new byte[] {1});
    assertThat(request(call))
        .isEqualTo(new SaslAuthenticateRequestData().setAuthBytes(new byte[] {1}));
    assertThat(
            answer(call, new SaslAuthenticateResponseData().setAuthBytes(new byte[] {2})).token())
        .isEqualTo(ByteBuffer.wrap(new byte[] {2}));
  }

  @Test
  void everyKnownErrorCodeGivesKafkasException() {
    for (Errors error : Errors.values()) {
      ApiException ours = ErrorCodes.toException(error.code(), "");
      if (!(ours instanceof UnknownServerException)) {
        assertThat(ours).hasSameClassAs(error.exception());
      }
    }
  }

  @Property(seed = "1", tries = 2000)
  void randomRepliesAreParsedOrRefused(@ForAll byte[] bytes) {
    for (Call<?> call : List.of(fetch(-1), produce(), MetadataApi.call(List.of(), false))) {
      try {
        assertThat(call.parse(ByteBuffer.wrap(bytes))).isNotNull();
      } catch (ApiException refused) {
        assertThat(refused).message().isNotEmpty();
      }
    }
  }
}
