package io.penstock.broker.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.Broker;
import io.penstock.broker.network.WireClient;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.requests.ListOffsetsRequest;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Produce, Fetch and the offset look-ups, byte for byte, in every version. */
class RecordApisTest {
  private static final AtomicInteger TOPICS = new AtomicInteger();
  private static final int FOREVER_MS = Integer.MAX_VALUE;
  private static Broker broker;

  private WireClient client;
  private String topic;
  private Uuid topicId;

  @BeforeAll
  static void start(@TempDir Path folder) {
    broker =
        Broker.start(
            Map.of(
                "log.dirs",
                folder.toString(),
                "listeners",
                "PLAINTEXT://127.0.0.1:0",
                "num.partitions",
                "2"));
  }

  @AfterAll
  static void stop() {
    broker.close();
  }

  @BeforeEach
  void createTopic() throws IOException {
    client = new WireClient(broker.bootstrapServers());
    topic = "t" + TOPICS.incrementAndGet();
    var request = new CreateTopicsRequestData();
    request
        .topics()
        .add(
            new CreateTopicsRequestData.CreatableTopic()
                .setName(topic)
                .setNumPartitions(-1)
                .setReplicationFactor((short) -1));
    var created = client.call(request, 7, CreateTopicsResponseData.class).topics().find(topic);
    assertThat(created.numPartitions()).isEqualTo(2);
    topicId = created.topicId();
  }

  @AfterEach
  void disconnect() throws IOException {
    client.close();
  }

  @Test
  void everyVersionWritesAndReadsTheSameBytes() throws IOException {
    long count = 0;
    for (short version : ApiKeys.PRODUCE.allVersions()) {
      client.send(produce(0, batch(Compression.NONE, 10_000, 1)), version);
      assertThat(produced().baseOffset()).as("Produce v%d", version).isEqualTo(count++);
    }
    for (short version : ApiKeys.FETCH.allVersions()) {
      PartitionData data =
          partitions(client.call(fetch(0, 1 << 20, 0), version, FetchResponseData.class))
              .getFirst();
      assertThat(data.highWatermark()).isEqualTo(count);
      assertThat(((MemoryRecords) data.records()).batches())
          .hasSize((int) count)
          .allMatch(RecordBatch::isValid);
    }
    for (short version : ApiKeys.LIST_OFFSETS.allVersions()) {
      assertThat(offsetAt(ListOffsetsRequest.LATEST_TIMESTAMP, version)).isEqualTo(count);
    }
    for (short version : ApiKeys.METADATA.allVersions()) {
      var request =
          new MetadataRequestData()
              .setTopics(List.of(new MetadataRequestData.MetadataRequestTopic().setName(topic)));
      assertThat(
              client
                  .call(request, version, MetadataResponseData.class)
                  .topics()
                  .find(topic)
                  .partitions())
          .hasSize(2);
    }
  }

  @Test
  void aWaitingFetchWakesAndIsAnsweredBeforeLaterRequests() throws IOException {
    client.send(fetch(FOREVER_MS, 1 << 20, 0, 0), 17);
    client.send(new ApiVersionsRequestData(), 0);

    try (var producer = new WireClient(broker.bootstrapServers())) {
      producer.call(produce(1, batch(Compression.NONE, 10, 1)), 13, ProduceResponseData.class);
    }

    List<PartitionData> fetched = partitions(client.receive(FetchResponseData.class));
    assertThat(fetched.get(0).records().sizeInBytes()).isZero();
    assertThat(fetched.get(0).preferredReadReplica()).isEqualTo(-1);
    assertThat(fetched.get(1).records().sizeInBytes()).isPositive();
    assertThat(
            client
                .receive(ApiVersionsResponseData.class)
                .apiKeys()
                .find(ApiKeys.PRODUCE.id)
                .minVersion())
        .isZero();
  }

  @Test
  void aWaitingFetchIsDroppedWhenItsConnectionCloses() throws Exception {
    long before = liveFetches();
    client.send(fetch(FOREVER_MS, 100, 0, 0), 17);
    patiently().until(() -> liveFetches() > before);

    client.close();

    patiently().until(() -> liveFetches() <= before);
  }

  private static ConditionFactory patiently() {
    return await().atMost(Duration.ofMinutes(1));
  }

  /** Counts those that survive a collection, so a timer or a watch that keeps one shows. */
  private static long liveFetches() throws JMException {
    Object histogram =
        ManagementFactory.getPlatformMBeanServer()
            .invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                "gcClassHistogram",
                new Object[] {new String[0]},
                new String[] {String[].class.getName()});
    Matcher row =
        Pattern.compile("(\\d+) +\\d+ +" + Pattern.quote(LongPoll.class.getName()) + "\\s")
            .matcher(histogram.toString());
    return row.find() ? Long.parseLong(row.group(1)) : 0;
  }

  @Test
  void anEmptyFetchEndsWhenItsWaitDoesAndAFailedOneAtOnce() throws IOException {
    PartitionData empty =
        partitions(client.call(fetch(20, 100, 0), 12, FetchResponseData.class)).getFirst();
    PartitionData failed =
        partitions(client.call(fetch(FOREVER_MS, 100, 5), 12, FetchResponseData.class)).getFirst();

    assertThat(empty.errorCode()).isZero();
    assertThat(failed.errorCode()).isEqualTo(Errors.OFFSET_OUT_OF_RANGE.code());
    assertThat(List.of(empty, failed)).allMatch(data -> data.records().sizeInBytes() == 0);
  }

  @Test
  void onlyTheFirstBatchMayExceedTheLimit() throws IOException {
    client.call(produce(0, batch(Compression.NONE, 1000, 1)), 13, ProduceResponseData.class);
    client.call(produce(1, batch(Compression.NONE, 1000, 1)), 13, ProduceResponseData.class);

    List<PartitionData> fetched =
        partitions(client.call(fetch(FOREVER_MS, 10, 0, 0), 17, FetchResponseData.class));

    assertThat(fetched.get(0).records().sizeInBytes()).isGreaterThan(1000);
    assertThat(fetched.get(1).records().sizeInBytes()).isZero();
  }

  @Test
  void anAmpleResponseTakesNoFurtherPartitionUnlessItsClientNeedsMore() throws IOException {
    MemoryRecords batch = batch(Compression.NONE, 1_000_000, 1);
    for (int partition : new int[] {0, 0, 0, 0, 0, 0, 1}) {
      client.call(produce(partition, batch), 13, ProduceResponseData.class);
    }
    FetchRequestData all = fetch(FOREVER_MS, 50 << 20, 0, 0);

    assertThat(partitions(client.call(all, 17, FetchResponseData.class)))
        .map(data -> data.records().sizeInBytes() / batch.sizeInBytes())
        .containsExactly(6, 0);
    assertThat(partitions(client.call(all.setMinBytes(7_000_000), 17, FetchResponseData.class)))
        .map(data -> data.records().sizeInBytes() / batch.sizeInBytes())
        .containsExactly(6, 1);
    FetchRequestData many = fetch(FOREVER_MS, 50 << 20, new long[500]);
    assertThat(partitions(client.call(many, 17, FetchResponseData.class)).subList(0, 2))
        .map(data -> data.records().sizeInBytes() / batch.sizeInBytes())
        .containsExactly(6, 1);
  }

  @Test
  void compressedAndPlainBatchesKeepTheirOrder() throws IOException {
    for (int i = 0; i < 40; i++) {
      client.send(
          produce(
              0,
              batch(
                  i % 2 == 0 ? Compression.gzip().build() : Compression.NONE,
                  i % 2 == 0 ? 200_000 : 1,
                  1)),
          13);
    }

    for (int i = 0; i < 40; i++) {
      assertThat(produced().baseOffset()).isEqualTo(i);
    }
  }

  @Test
  void aTimeInsideACompressedBatchFindsItsRecord() throws IOException {
    client.call(
        produce(0, batch(Compression.lz4().build(), 10, 100, 200, 300)),
        13,
        ProduceResponseData.class);

    assertThat(offsetAt(150, 9)).isEqualTo(1);
    assertThat(offsetAt(301, 9)).isEqualTo(-1);
    assertThat(offsetAt(ListOffsetsRequest.MAX_TIMESTAMP, 9)).isEqualTo(2);
  }

  @Test
  void aCompressionBombAndACorruptBatchAreRefusedAndNothingIsStored() throws IOException {
    long[] times = new long[80];
    MemoryRecords corrupt = batch(Compression.NONE, 100, 1);
    corrupt.buffer().put(100, (byte) 1);
    client.send(produce(0, batch(Compression.zstd().build(), 1 << 20, times)), 13);
    client.send(produce(0, corrupt), 13);
    client.send(produce(0, null), 13);

    assertThat(produced().errorCode()).isEqualTo(Errors.MESSAGE_TOO_LARGE.code());
    assertThat(produced().errorCode()).isEqualTo(Errors.CORRUPT_MESSAGE.code());
    assertThat(produced().errorCode()).isEqualTo(Errors.INVALID_RECORD.code());
    assertThat(offsetAt(ListOffsetsRequest.LATEST_TIMESTAMP, 9)).isZero();
  }

  @Test
  void aFetcherThatIsAheadLearnsWhereItDiverged() throws IOException {
    client.call(produce(0, batch(Compression.NONE, 10, 1, 2)), 13, ProduceResponseData.class);
    FetchRequestData request = fetch(FOREVER_MS, 100, 5);
    request.topics().getFirst().partitions().getFirst().setLastFetchedEpoch(0);

    PartitionData data = partitions(client.call(request, 17, FetchResponseData.class)).getFirst();

    assertThat(data.divergingEpoch().epoch()).isZero();
    assertThat(data.divergingEpoch().endOffset()).isEqualTo(2);
  }

  @Test
  void aFailedProduceWithoutAcksClosesTheConnection() throws IOException {
    client.send(produce(9, batch(Compression.NONE, 10, 1)).setAcks((short) 0), 13);

    assertThat(client.isHungUpOn()).isTrue();
  }

  @Test
  void aClientFromTheFutureIsToldOurVersions() throws IOException {
    client.sendFrame(
        ByteBuffer.allocate(20)
            .putShort(ApiKeys.API_VERSIONS.id)
            .putShort((short) 99)
            .putInt(5)
            .array());

    ByteBuffer frame = client.receiveFrame();

    assertThat(frame.getInt()).isEqualTo(5);
    var response = new ApiVersionsResponseData(new ByteBufferAccessor(frame), (short) 0);
    assertThat(response.errorCode()).isEqualTo(Errors.UNSUPPORTED_VERSION.code());
    assertThat(response.apiKeys().find(ApiKeys.API_VERSIONS.id)).isNotNull();
  }

  @Test
  void theManualListsEveryApiAsServedOrNot() throws IOException {
    var advertised =
        client.call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class).apiKeys();
    List<String> others =
        Arrays.stream(ApiKeys.values())
            .filter(key -> advertised.find(key.id) == null)
            .map(key -> key.name + " (" + key.id + ")")
            .toList();
    List<String> served =
        advertised.stream()
            .map(
                api ->
                    "| %d | %s | %d-%d |"
                        .formatted(
                            api.apiKey(),
                            ApiKeys.forId(api.apiKey()).name,
                            ApiKeys.forId(api.apiKey()).oldestVersion(),
                            api.maxVersion()))
            .toList();

    List<String> page = Files.readAllLines(Path.of("../docs/kafka-compatibility.md"));

    assertThat(page.stream().filter(line -> line.matches("\\| \\d+ \\|.*")))
        .containsExactlyElementsOf(served);
    assertThat(
            Pattern.compile("\\w+ \\(\\d+\\)")
                .matcher(String.join("\n", page))
                .results()
                .map(MatchResult::group))
        .containsExactlyInAnyOrderElementsOf(others);
  }

  private static MemoryRecords batch(Compression compression, int valueBytes, long... timestamps) {
    byte[] value = new byte[valueBytes];
    return MemoryRecords.withRecords(
        compression,
        Arrays.stream(timestamps)
            .mapToObj(time -> new SimpleRecord(time, value))
            .toArray(SimpleRecord[]::new));
  }

  private ProduceRequestData produce(int partition, MemoryRecords records) {
    var data =
        new ProduceRequestData.PartitionProduceData().setIndex(partition).setRecords(records);
    var request = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(30_000);
    request
        .topicData()
        .add(
            new ProduceRequestData.TopicProduceData()
                .setName(topic)
                .setTopicId(topicId)
                .setPartitionData(List.of(data)));
    return request;
  }

  private PartitionProduceResponse produced() throws IOException {
    return client
        .receive(ProduceResponseData.class)
        .responses()
        .iterator()
        .next()
        .partitionResponses()
        .getFirst();
  }

  private FetchRequestData fetch(int maxWaitMs, int maxBytes, long... offsets) {
    var named = new FetchRequestData.FetchTopic().setTopic(topic).setTopicId(topicId);
    for (int i = 0; i < offsets.length; i++) {
      named
          .partitions()
          .add(
              new FetchRequestData.FetchPartition()
                  .setPartition(i)
                  .setFetchOffset(offsets[i])
                  .setPartitionMaxBytes(maxBytes));
    }
    return new FetchRequestData().setMaxWaitMs(maxWaitMs).setMinBytes(1).setTopics(List.of(named));
  }

  private static List<PartitionData> partitions(FetchResponseData response) {
    return response.responses().getFirst().partitions();
  }

  private long offsetAt(long timestamp, int version) throws IOException {
    var partition = new ListOffsetsRequestData.ListOffsetsPartition().setTimestamp(timestamp);
    var request =
        new ListOffsetsRequestData()
            .setReplicaId(-1)
            .setTopics(
                List.of(
                    new ListOffsetsRequestData.ListOffsetsTopic()
                        .setName(topic)
                        .setPartitions(List.of(partition))));
    var found =
        client
            .call(request, version, ListOffsetsResponseData.class)
            .topics()
            .getFirst()
            .partitions()
            .getFirst();
    assertThat(found.errorCode()).isZero();
    return found.offset();
  }
}
