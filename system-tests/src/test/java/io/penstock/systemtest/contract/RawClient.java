package io.penstock.systemtest.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.MutableRecordBatch;
import org.apache.kafka.common.record.internal.Record;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;

/** Sends Kafka's requests as given, at any version, with no negotiation and no retry. */
public final class RawClient implements AutoCloseable {
  /** The last versions that name a topic. Later ones take its id. */
  static final int PRODUCE_BY_NAME = 12;

  static final int FETCH_BY_NAME = 12;

  private final Socket socket;
  private final Queue<RequestHeader> unanswered = new ArrayDeque<>();
  private int nextCorrelationId;

  public RawClient(String address) {
    int colon = address.lastIndexOf(':');
    try {
      socket =
          new Socket(address.substring(0, colon), Integer.parseInt(address.substring(colon + 1)));
      socket.setTcpNoDelay(true);
      socket.setSoTimeout((int) Machine.patience().toMillis());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Every version of the API that Apache Kafka serves. */
  static List<Integer> versionsOf(ApiKeys api) {
    return IntStream.rangeClosed(api.oldestVersion(), api.latestVersion(false)).boxed().toList();
  }

  static SimpleRecord[] records(String... values) {
    return Arrays.stream(values)
        .map(value -> new SimpleRecord(System.currentTimeMillis(), value.getBytes(UTF_8)))
        .toArray(SimpleRecord[]::new);
  }

  static MemoryRecords batch(String... values) {
    return MemoryRecords.withRecords(Compression.NONE, records(values));
  }

  public static MemoryRecords idempotentBatch(
      long producerId, int epoch, int sequence, String... values) {
    return MemoryRecords.withIdempotentRecords(
        Compression.NONE, producerId, (short) epoch, sequence, records(values));
  }

  static List<MutableRecordBatch> batchesOf(FetchResponseData.PartitionData partition) {
    List<MutableRecordBatch> batches = new ArrayList<>();
    ((MemoryRecords) partition.records()).batches().forEach(batches::add);
    return batches;
  }

  static List<String> valuesOf(FetchResponseData.PartitionData partition) {
    List<String> values = new ArrayList<>();
    for (Record record : ((MemoryRecords) partition.records()).records()) {
      values.add(UTF_8.decode(record.value()).toString());
    }
    return values;
  }

  static ProduceRequestData produceRequest(TopicPartition partition, MemoryRecords batch) {
    ProduceRequestData request = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(30_000);
    request
        .topicData()
        .add(
            new ProduceRequestData.TopicProduceData()
                .setName(partition.topic())
                .setPartitionData(
                    List.of(
                        new ProduceRequestData.PartitionProduceData()
                            .setIndex(partition.partition())
                            .setRecords(batch))));
    return request;
  }

  /** A fetch from partitions of one topic that does not wait. */
  static FetchRequestData fetchRequest(
      long offset, int partitionMaxBytes, TopicPartition... partitions) {
    FetchTopic topic = new FetchTopic().setTopic(partitions[0].topic());
    for (TopicPartition partition : partitions) {
      topic
          .partitions()
          .add(
              new FetchPartition()
                  .setPartition(partition.partition())
                  .setFetchOffset(offset)
                  .setPartitionMaxBytes(partitionMaxBytes));
    }
    return new FetchRequestData().setMinBytes(1).setTopics(List.of(topic));
  }

  public ProduceResponseData.PartitionProduceResponse produce(
      TopicPartition partition, MemoryRecords batch) {
    return produce(produceRequest(partition, batch), PRODUCE_BY_NAME);
  }

  ProduceResponseData.PartitionProduceResponse produce(ProduceRequestData request, int version) {
    return call(request, version, ProduceResponseData.class)
        .responses()
        .iterator()
        .next()
        .partitionResponses()
        .get(0);
  }

  FetchResponseData.PartitionData fetch(TopicPartition partition, long offset) {
    return fetch(fetchRequest(offset, 1 << 20, partition), FETCH_BY_NAME).get(0);
  }

  List<FetchResponseData.PartitionData> fetch(FetchRequestData request, int version) {
    return call(request, version, FetchResponseData.class).responses().get(0).partitions();
  }

  public long newProducerId() {
    InitProducerIdRequestData request = new InitProducerIdRequestData().setTransactionalId(null);
    // A broker that is fetching a block of ids answers with a retriable error.
    return Fixture.eventually()
        .until(
            () -> call(request, 4, InitProducerIdResponseData.class),
            reply -> reply.errorCode() == 0)
        .producerId();
  }

  public <T extends ApiMessage> T call(ApiMessage request, int version, Class<T> response) {
    send(request, version);
    return receive(response);
  }

  void send(ApiMessage request, int version) {
    RequestHeader header =
        new RequestHeader(
            ApiKeys.forId(request.apiKey()), (short) version, "raw", nextCorrelationId++);
    ByteBuffer body =
        RequestUtils.serialize(header.data(), header.headerVersion(), request, (short) version);
    sendFrame(body);
    if (!(request instanceof ProduceRequestData produce && produce.acks() == 0)) {
      unanswered.add(header);
    }
  }

  /** The next response, which must answer the oldest request and hold no spare bytes. */
  <T extends ApiMessage> T receive(Class<T> type) {
    RequestHeader request = unanswered.remove();
    ByteBuffer frame = readFrame();
    ResponseHeader header =
        ResponseHeader.parse(frame, request.apiKey().responseHeaderVersion(request.apiVersion()));
    assertThat(header.correlationId()).as("order of responses").isEqualTo(request.correlationId());
    ApiMessage response = request.apiKey().messageType.newResponse();
    response.read(new ByteBufferAccessor(frame), request.apiVersion());
    assertThat(frame.remaining()).as("bytes after the response").isZero();
    return type.cast(response);
  }

  /** Sends bytes that Kafka's classes would refuse to write. */
  void sendFrame(ByteBuffer body) {
    try {
      socket
          .getOutputStream()
          .write(
              ByteBuffer.allocate(Integer.BYTES + body.remaining())
                  .putInt(body.remaining())
                  .put(body)
                  .array());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  ByteBuffer readFrame() {
    try {
      DataInputStream in = new DataInputStream(socket.getInputStream());
      return ByteBuffer.wrap(in.readNBytes(in.readInt()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
