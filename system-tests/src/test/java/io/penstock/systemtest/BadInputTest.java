package io.penstock.systemtest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Rig;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.requests.ProduceResponse;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Malformed and greedy requests against a broker with a small heap, beside a normal client. */
class BadInputTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final String TOPIC = "normal";
  private static BrokerProcess broker;
  private static KafkaProducer<String, String> producer;
  private static long nextOffset;

  private final List<Socket> sockets = new ArrayList<>();

  @BeforeAll
  static void start() {
    broker = rig.broker().heap("256m").start();
    broker.createTopic(TOPIC, 1, Map.of());
    producer =
        rig.own(
            new KafkaProducer<>(
                broker.clientSettings(), new StringSerializer(), new StringSerializer()));
  }

  @AfterEach
  void theNormalClientIsStillServed() throws Exception {
    try {
      assertThat(producer.send(new ProducerRecord<>(TOPIC, "x".repeat(500_000))).get().offset())
          .isEqualTo(nextOffset++);
      assertThat(broker.log()).doesNotContain("OutOfMemoryError");
    } finally {
      for (Socket socket : sockets) {
        socket.close();
      }
    }
  }

  @Test
  void randomFramesEndInAReplyOrAClose() throws IOException {
    Random random = new Random(1);
    short[] keys = {
      ApiKeys.PRODUCE.id, ApiKeys.FETCH.id, ApiKeys.METADATA.id, ApiKeys.CREATE_TOPICS.id, 32_000
    };
    for (int i = 0; i < 300; i++) {
      byte[] bytes = new byte[random.nextInt(16, 400)];
      random.nextBytes(bytes);
      ByteBuffer.wrap(bytes)
          .putInt(bytes.length - Integer.BYTES)
          .putShort(keys[i % keys.length])
          .putShort((short) random.nextInt(14))
          .putInt(i)
          .putShort((short) 0);
      try (Socket socket = send(bytes)) {
        assertThat(socket.getInputStream().read()).as("frame %d", i).isIn(-1, 0);
      }
    }
  }

  @Test
  void sizesThatAreOnlyClaimedCostNothing() throws IOException {
    for (int i = 0; i < 300; i++) {
      send(ByteBuffer.allocate(100).putInt(50 << 20).array());
    }

    assertThat(send(ByteBuffer.allocate(4).putInt(200 << 20).array()).getInputStream().read())
        .isEqualTo(-1);
  }

  @Test
  void sendersThatStopMidRequestAreDroppedWhenMemoryRunsOut() throws IOException {
    byte[] almostAll = ByteBuffer.allocate(40 << 20).putInt(40 << 20).array();
    for (int i = 0; i < 8; i++) {
      send(almostAll);
    }

    assertThat(broker.log()).contains("while others wait for memory");
  }

  @Test
  void waitingFetchesOfManyPartitionsAreHeldToTheBudget() throws IOException {
    var nothingYet =
        new FetchRequestData.FetchPartition().setFetchOffset(0).setPartitionMaxBytes(0);
    broker.createTopic("empty", 1, Map.of());
    var topic =
        new FetchRequestData.FetchTopic()
            .setTopic("empty")
            .setPartitions(Collections.nCopies(90_000, nothingYet));
    byte[] fetch =
        frame(
            new FetchRequestData().setMaxWaitMs(600_000).setMinBytes(1).setTopics(List.of(topic)),
            4);
    for (int i = 0; i < 20; i++) {
      send(fetch);
    }

    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                broker
                    .log()
                    .contains(":" + sockets.getFirst().getLocalPort() + ": it has stalled"));
  }

  @Test
  void compressionBombsAreRefused() throws IOException {
    SimpleRecord[] records = new SimpleRecord[1000];
    Arrays.fill(records, new SimpleRecord(1, new byte[1 << 20]));
    var batch =
        new ProduceRequestData.PartitionProduceData()
            .setRecords(MemoryRecords.withRecords(Compression.zstd().build(), records));
    var produce = new ProduceRequestData().setAcks((short) 1).setTimeoutMs(30_000);
    produce
        .topicData()
        .add(
            new ProduceRequestData.TopicProduceData()
                .setName(TOPIC)
                .setPartitionData(List.of(batch)));
    for (int i = 0; i < 8; i++) {
      send(frame(produce, 8));
    }

    for (Socket socket : sockets) {
      var in = new DataInputStream(socket.getInputStream());
      ByteBuffer reply = ByteBuffer.wrap(in.readNBytes(in.readInt())).position(Integer.BYTES);
      assertThat(ProduceResponse.parse(new ByteBufferAccessor(reply), (short) 8).errorCounts())
          .containsOnlyKeys(Errors.MESSAGE_TOO_LARGE);
    }
  }

  private Socket send(byte[] bytes) throws IOException {
    Socket socket = new Socket(broker.host(), broker.port());
    sockets.add(socket);
    socket.setSoTimeout(30_000);
    socket.getOutputStream().write(bytes);
    return socket;
  }

  private static byte[] frame(ApiMessage body, int version) {
    var header = new RequestHeader(ApiKeys.forId(body.apiKey()), (short) version, "bad", 1);
    ByteBuffer bytes =
        RequestUtils.serialize(header.data(), header.headerVersion(), body, (short) version);
    return ByteBuffer.allocate(Integer.BYTES + bytes.remaining())
        .putInt(bytes.remaining())
        .put(bytes)
        .array();
  }
}
