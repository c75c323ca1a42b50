package io.penstock.systemtest.contract;

import static io.penstock.systemtest.contract.RawClient.FETCH_BY_NAME;
import static io.penstock.systemtest.contract.RawClient.batch;
import static io.penstock.systemtest.contract.RawClient.batchesOf;
import static io.penstock.systemtest.contract.RawClient.fetchRequest;
import static io.penstock.systemtest.contract.RawClient.valuesOf;
import static io.penstock.systemtest.contract.RawClient.versionsOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderPartition;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderTopic;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** Fetch and the offset look-ups, as clients other than Java's meet them. */
interface FetchWireContract {
  int FOR_EVER_MS = 600_000;

  @ContractTest
  default void fetchIsServedAtEveryVersion(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    RawClient raw = fixture.raw();
    raw.produce(partition, batch("a", "b"));
    FetchRequestData request = fetchRequest(0, 1000, partition);
    request.topics().getFirst().setTopicId(fixture.topicId(partition));
    for (int version : versionsOf(ApiKeys.FETCH)) {
      PartitionData fetched = raw.fetch(request, version).getFirst();
      assertThat(valuesOf(fetched)).as("version %d", version).containsExactly("a", "b");
      assertThat(List.of(fetched.highWatermark(), fetched.lastStableOffset())).containsOnly(2L);
    }
  }

  @ContractTest
  default void offsetLookUpsAreServedAtEveryVersion(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    RawClient raw = fixture.raw();
    raw.produce(partition, batch("a", "b"));
    ListOffsetsRequestData latest =
        new ListOffsetsRequestData()
            .setReplicaId(-1)
            .setTopics(
                List.of(
                    new ListOffsetsTopic()
                        .setName(partition.topic())
                        .setPartitions(List.of(new ListOffsetsPartition().setTimestamp(-1)))));
    for (int version : versionsOf(ApiKeys.LIST_OFFSETS)) {
      var found =
          raw.call(latest, version, ListOffsetsResponseData.class)
              .topics()
              .getFirst()
              .partitions()
              .getFirst();
      assertThat(found.offset()).as("version %d", version).isEqualTo(2);
    }

    OffsetForLeaderEpochRequestData epochEnd =
        new OffsetForLeaderEpochRequestData().setReplicaId(-1);
    epochEnd
        .topics()
        .add(
            new OffsetForLeaderTopic()
                .setTopic(partition.topic())
                .setPartitions(List.of(new OffsetForLeaderPartition())));
    for (int version : versionsOf(ApiKeys.OFFSET_FOR_LEADER_EPOCH)) {
      var found =
          raw.call(epochEnd, version, OffsetForLeaderEpochResponseData.class)
              .topics()
              .find(partition.topic())
              .partitions()
              .getFirst();
      assertThat(found.endOffset()).as("version %d", version).isEqualTo(2);
    }
  }

  @ContractTest
  default void emptyFetchWaitsAndHasRecordsOfLengthZero(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    RawClient raw = fixture.raw();
    long startNs = System.nanoTime();
    PartitionData fetched =
        raw.fetch(fetchRequest(0, 1000, partition).setMaxWaitMs(500), FETCH_BY_NAME).getFirst();

    // Only a lower bound, which no load can break.
    assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThan(Duration.ofMillis(450));
    assertEmpty(fetched, Errors.NONE);
  }

  @ContractTest
  default void fetchInErrorDoesNotWaitAndHasRecordsOfLengthZero(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    RawClient raw = fixture.raw();
    FetchRequestData fromTheFuture = fetchRequest(0, 1000, partition);
    fromTheFuture.topics().getFirst().partitions().getFirst().setCurrentLeaderEpoch(99);
    Map.of(
            Errors.OFFSET_OUT_OF_RANGE, fetchRequest(5, 1000, partition),
            Errors.UNKNOWN_TOPIC_OR_PARTITION,
                fetchRequest(0, 1000, new TopicPartition(partition.topic(), 7)),
            Errors.UNKNOWN_LEADER_EPOCH, fromTheFuture)
        .forEach(
            (error, request) ->
                assertEmpty(
                    raw.fetch(request.setMaxWaitMs(FOR_EVER_MS), FETCH_BY_NAME).getFirst(), error));
  }

  @ContractTest
  default void waitingFetchIsAnsweredByEnoughBytesAndBeforeLaterRequests(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    RawClient waiting = fixture.raw();
    waiting.send(
        fetchRequest(0, 10_000, partition).setMaxWaitMs(FOR_EVER_MS).setMinBytes(500),
        FETCH_BY_NAME);
    waiting.send(new ApiVersionsRequestData(), 0);
    RawClient other = fixture.raw();
    other.produce(partition, batch("too little"));
    other.produce(partition, batch("x".repeat(500)));

    assertThat(
            valuesOf(
                waiting
                    .receive(FetchResponseData.class)
                    .responses()
                    .getFirst()
                    .partitions()
                    .getFirst()))
        .hasSize(2);
    assertThat(waiting.receive(ApiVersionsResponseData.class).apiKeys()).isNotEmpty();
  }

  @ContractTest
  default void onlyTheFirstPartitionWithDataMayExceedTheLimit(Fixture fixture) {
    TopicPartition[] partitions = fixture.topic(3).toArray(TopicPartition[]::new);
    RawClient raw = fixture.raw();
    for (int index : List.of(1, 1, 2)) {
      raw.produce(partitions[index], batch("x".repeat(1000)));
    }
    for (FetchRequestData request :
        List.of(
            fetchRequest(0, 100, partitions),
            fetchRequest(0, 10_000, partitions).setMaxBytes(100))) {
      List<PartitionData> fetched = raw.fetch(request, FETCH_BY_NAME);
      assertThat(fetched)
          .extracting(partition -> batchesOf(partition).size())
          .containsExactly(0, 1, 0);
      assertThat(fetched.getLast().records().sizeInBytes()).isLessThanOrEqualTo(100);
    }
  }

  @ContractTest
  default void fetchesAbandonedWhileWaitingHarmNobody(Fixture fixture) {
    TopicPartition partition = fixture.partition();
    for (int i = 0; i < 20; i++) {
      try (RawClient leaving = fixture.raw()) {
        leaving.send(fetchRequest(0, 1000, partition).setMaxWaitMs(FOR_EVER_MS), FETCH_BY_NAME);
      }
    }
    RawClient raw = fixture.raw();
    raw.produce(partition, batch("value"));
    assertThat(valuesOf(raw.fetch(partition, 0))).containsExactly("value");
  }

  private static void assertEmpty(PartitionData fetched, Errors error) {
    assertThat(Errors.forCode(fetched.errorCode())).isEqualTo(error);
    assertThat(fetched.records()).isNotNull();
    assertThat(fetched.records().sizeInBytes()).isZero();
    assertThat(fetched.preferredReadReplica()).isEqualTo(-1);
  }
}
