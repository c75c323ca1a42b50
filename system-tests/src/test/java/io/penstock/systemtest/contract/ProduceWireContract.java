package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.Fixture.numbers;
import static io.penstock.systemtest.contract.RawClient.PRODUCE_BY_NAME;
import static io.penstock.systemtest.contract.RawClient.batch;
import static io.penstock.systemtest.contract.RawClient.batchesOf;
import static io.penstock.systemtest.contract.RawClient.idempotentBatch;
import static io.penstock.systemtest.contract.RawClient.produceRequest;
import static io.penstock.systemtest.contract.RawClient.valuesOf;
import static io.penstock.systemtest.contract.RawClient.versionsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.EOFException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData.BatchIndexAndErrorMessage;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** Versions, batches and idempotence, as clients other than Java's meet them. */
interface ProduceWireContract {
  int CRC_POSITION = 17;
  int ATTRIBUTES_POSITION = 21;
  int MAX_TIMESTAMP_POSITION = 35;
  short LOG_APPEND_TIME_FLAG = 8;

  @ContractTest
  default void everyVersionThatKafkaServesIsAdvertised(Fixture fixture) {
    ApiVersionsResponseData response =
        fixture.raw().call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class);
    for (ApiVersion served : response.apiKeys()) {
      ApiKeys api = ApiKeys.forId(served.apiKey());
      // librdkafka compresses only for a broker that advertises Produce from version 0.
      assertThat(served.minVersion())
          .as(api.name)
          .isEqualTo(api == ApiKeys.PRODUCE ? 0 : api.oldestVersion());
      assertThat(served.maxVersion()).as(api.name).isEqualTo(api.latestVersion(false));
    }
    assertThat(response.apiKeys().find(ApiKeys.PRODUCE.id)).isNotNull();
  }

  @ContractTest
  default void clientFromTheFutureIsToldWhichVersionsToAskWith(Fixture fixture) {
    RawClient raw = fixture.raw();
    // The key, a version, a correlation id, no client id and no tags.
    raw.sendFrame(
        ByteBuffer.allocate(11)
            .putShort(ApiKeys.API_VERSIONS.id)
            .putShort((short) 99)
            .putInt(7)
            .putShort((short) -1)
            .put((byte) 0)
            .flip());
    ByteBuffer frame = raw.readFrame();

    assertThat(frame.getInt()).isEqualTo(7);
    ApiVersionsResponseData response =
        new ApiVersionsResponseData(new ByteBufferAccessor(frame), (short) 0);
    assertThat(response.errorCode()).isEqualTo(Errors.UNSUPPORTED_VERSION.code());
    assertThat(response.apiKeys().find(ApiKeys.API_VERSIONS.id).maxVersion())
        .isEqualTo(ApiKeys.API_VERSIONS.latestVersion(false));
  }

  @ContractTest
  default void produceBeforeVersionThreeIsRefused(Fixture fixture) {
    for (short version = 0; version < 3; version++) {
      RawClient raw = fixture.raw();
      // A header, then acks, a timeout and no topics.
      raw.sendFrame(
          ByteBuffer.allocate(20)
              .putShort(ApiKeys.PRODUCE.id)
              .putShort(version)
              .putInt(7)
              .putShort((short) -1)
              .putShort((short) 1)
              .putInt(1000)
              .putInt(0)
              .flip());
      assertThatThrownBy(raw::readFrame).hasCauseInstanceOf(EOFException.class);
    }
  }

  @ContractTest
  default void produceIsServedAtEveryVersion(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    Uuid topicId = fixture.topicId(partition);
    RawClient raw = fixture.raw();
    long offset = 0;
    for (int version : versionsOf(ApiKeys.PRODUCE)) {
      ProduceRequestData request = produceRequest(partition, batch("value"));
      request.topicData().iterator().next().setTopicId(topicId);
      assertThat(outcome(raw.produce(request, version)))
          .as("version %d", version)
          .isEqualTo(offset++);
    }
  }

  @ContractTest
  default void metadataIsServedAtEveryVersion(Fixture fixture) {
    String topic = fixture.partition().topic();
    RawClient raw = fixture.raw();
    for (int version : versionsOf(ApiKeys.METADATA)) {
      MetadataRequestData request =
          new MetadataRequestData().setTopics(List.of(new MetadataRequestTopic().setName(topic)));
      MetadataResponseData response = raw.call(request, version, MetadataResponseData.class);
      assertThat(response.brokers()).as("version %d", version).hasSize(1);
      assertThat(response.topics().find(topic).partitions())
          .extracting(MetadataResponsePartition::leaderId)
          .containsExactly(1);
    }
  }

  @ContractTest
  default void produceWithoutAcksHasNoResponse(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    RawClient raw = fixture.raw();
    raw.send(produceRequest(partition, batch("unanswered")).setAcks((short) 0), PRODUCE_BY_NAME);
    assertThat(outcome(raw.produce(partition, batch("answered")))).isEqualTo(1L);
  }

  @ContractTest
  default void badProducesAreRefusedAndLeaveNothing(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    RawClient raw = fixture.raw();
    MemoryRecords flipped = batch("value");
    flipped.buffer().put(flipped.sizeInBytes() - 2, (byte) '!');

    assertThat(outcome(raw.produce(partition, flipped))).isEqualTo(Errors.CORRUPT_MESSAGE);
    assertThat(outcome(raw.produce(new TopicPartition(partition.topic(), 7), batch("value"))))
        .isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
    assertThat(
            outcome(
                raw.produce(
                    produceRequest(partition, batch("value")).setAcks((short) 2), PRODUCE_BY_NAME)))
        .isEqualTo(Errors.INVALID_REQUIRED_ACKS);
    assertThat(fixture.offset(partition, OffsetSpec.latest())).isZero();
  }

  @ContractTest
  default void brokerComputesAMaxTimestampThatIsUnset(Fixture fixture) {
    TopicPartition partition = fixture.partition("retention.ms", "-1");
    MemoryRecords batch =
        MemoryRecords.withRecords(
            Compression.NONE,
            new SimpleRecord(2000, new byte[1]),
            new SimpleRecord(1000, new byte[1]));
    renewCrc(batch.buffer().putLong(MAX_TIMESTAMP_POSITION, -1));
    RawClient raw = fixture.raw();
    assertThat(outcome(raw.produce(partition, batch))).isEqualTo(0L);

    RecordBatch stored = batchesOf(raw.fetch(partition, 0)).getFirst();
    assertThat(stored.maxTimestamp()).isEqualTo(2000);
    assertThat(stored.isValid()).isTrue();
    assertThat(fixture.offset(partition, OffsetSpec.forTimestamp(1500))).isZero();
  }

  @ContractTest
  default void refusalListsTheRecordsAtFault(Fixture fixture) {
    TopicPartition partition = fixture.partition("cleanup.policy", "compact");
    byte[] bytes = new byte[1];
    MemoryRecords batch =
        MemoryRecords.withRecords(
            Compression.NONE,
            new SimpleRecord(1000, null, bytes),
            new SimpleRecord(1000, bytes, bytes),
            new SimpleRecord(Long.MAX_VALUE, bytes, bytes));
    PartitionProduceResponse response = fixture.raw().produce(partition, batch);

    assertThat(outcome(response)).isEqualTo(Errors.INVALID_TIMESTAMP);
    assertThat(response.recordErrors())
        .allSatisfy(fault -> assertThat(fault.batchIndexErrorMessage()).isNotBlank())
        .extracting(BatchIndexAndErrorMessage::batchIndex)
        .containsExactly(0, 2);
  }

  @ContractTest
  default void batchWithABaseOffsetIsRefused(Fixture fixture) {
    MemoryRecords batch = batch("value");
    batch.buffer().putLong(0, 5);
    assertThat(outcome(fixture.raw().produce(fixture.partition(), batch)))
        .isEqualTo(Errors.INVALID_RECORD);
  }

  @ContractTest
  default void producerCannotClaimLogAppendTime(Fixture fixture) {
    TopicPartition created = fixture.partition();
    TopicPartition appended = fixture.partition("message.timestamp.type", "LogAppendTime");
    MemoryRecords batch = batch("value");
    renewCrc(batch.buffer().putShort(ATTRIBUTES_POSITION, LOG_APPEND_TIME_FLAG));
    RawClient raw = fixture.raw();

    assertThat(outcome(raw.produce(appended, batch))).isEqualTo(Errors.INVALID_TIMESTAMP);
    assertThat(outcome(raw.produce(created, batch))).isEqualTo(0L);
    RecordBatch stored = batchesOf(raw.fetch(created, 0)).getFirst();
    assertThat(stored.timestampType()).isEqualTo(TimestampType.CREATE_TIME);
    assertThat(stored.isValid()).isTrue();
  }

  @ContractTest
  default void topicsCodecReplacesTheProducers(Fixture fixture) {
    TopicPartition partition = fixture.partition("compression.type", "zstd");
    RawClient raw = fixture.raw();
    raw.produce(partition, batch("x".repeat(1000)));

    assertThat(batchesOf(raw.fetch(partition, 0)).getFirst().compressionType())
        .isEqualTo(CompressionType.ZSTD);
    assertThat(valuesOf(raw.fetch(partition, 0))).containsExactly("x".repeat(1000));
  }

  @ContractTest
  default void anyOfTheLastFiveBatchesIsStoredOnce(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    RawClient raw = fixture.raw();
    long producer = raw.newProducerId();
    for (int sequence : List.of(0, 1, 2, 3, 4, 5, 1, 5, 3)) {
      assertThat(
              outcome(
                  raw.produce(partition, idempotentBatch(producer, 0, sequence, "" + sequence))))
          .isEqualTo((long) sequence);
    }
    assertThat(outcome(raw.produce(partition, idempotentBatch(producer, 0, 7, "gap"))))
        .isEqualTo(Errors.OUT_OF_ORDER_SEQUENCE_NUMBER);
    assertThat(outcome(raw.produce(partition, idempotentBatch(producer, 1, 0, "6")))).isEqualTo(6L);
    assertThat(outcome(raw.produce(partition, idempotentBatch(producer, 0, 6, "fenced"))))
        .isEqualTo(Errors.INVALID_PRODUCER_EPOCH);
    assertThat(valuesOf(raw.fetch(partition, 0))).isEqualTo(numbers(0, 7));
  }

  /** Once its state has expired, a producer is a stranger in mid-sequence. */
  @ContractTest
  default void producerWhoseStateIsGoneIsAccepted(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    RawClient raw = fixture.raw();
    raw.produce(partition, batch("earlier"));
    assertThat(
            outcome(raw.produce(partition, idempotentBatch(raw.newProducerId(), 0, 41, "value"))))
        .isEqualTo(1L);
  }

  private static void renewCrc(ByteBuffer batch) {
    CRC32C crc = new CRC32C();
    crc.update(batch.duplicate().position(ATTRIBUTES_POSITION));
    batch.putInt(CRC_POSITION, (int) crc.getValue());
  }

  /** The base offset, or the error. */
  static Object outcome(PartitionProduceResponse response) {
    return response.errorCode() == 0 ? response.baseOffset() : Errors.forCode(response.errorCode());
  }
}
