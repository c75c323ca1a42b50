package io.penstock.broker.network;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.config.Settings;
import io.penstock.broker.security.Security;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The network layer alone, with handlers that answer when the test says so. */
class KafkaServerTest {
  private record Held(Request<?> request, CompletableFuture<ApiMessage> reply) {}

  private final BlockingQueue<Held> held = new LinkedBlockingQueue<>();
  private final BlockingQueue<CompletableFuture<ByteBuffer>> heldControl =
      new LinkedBlockingQueue<>();
  private final List<WireClient> clients = new ArrayList<>();
  private KafkaServer server;

  @AfterEach
  void everythingIsReleased() throws IOException {
    for (WireClient client : clients) {
      client.close();
    }
    try (KafkaServer closing = server) {
      quickly().until(() -> closing.connectionCount() == 0 && closing.bufferedBytes() == 0);
    }
  }

  @Test
  void producesOverlapAndAreAnsweredInOrder() throws Exception {
    start(Map.of());
    WireClient client = connect();
    client.send(produce(1, 10), 9);
    client.send(produce(1, 10), 9);
    client.send(new ApiVersionsRequestData(), 0);

    Held first = held.take();
    held.take().reply().complete(new ProduceResponseData().setThrottleTimeMs(2));
    first.reply().complete(new ProduceResponseData().setThrottleTimeMs(1));

    assertThat(client.receive(ProduceResponseData.class).throttleTimeMs()).isEqualTo(1);
    assertThat(client.receive(ProduceResponseData.class).throttleTimeMs()).isEqualTo(2);
    assertThat(client.receive(ApiVersionsResponseData.class).errorCode()).isZero();
  }

  @Test
  void controlRequestsOvertakeWaitingOnes() throws Exception {
    start(Map.of());
    WireClient client = connect();
    client.send(new FetchRequestData(), 12);
    for (int id = 7; id <= 8; id++) {
      client.sendFrame(
          ByteBuffer.allocate(10)
              .putShort(ControlHandler.API_KEY)
              .putShort((short) 0)
              .putInt(id)
              .array());
    }

    var slow = heldControl.take();
    heldControl.take().complete(ByteBuffer.wrap(new byte[] {42}));

    assertThat(client.receiveFrame().array()).containsExactly(0, 0, 0, 8, 42);
    client.close();
    quickly().until(slow::isCancelled);
  }

  @Test
  void aWaitingControlRequestCountsAgainstTheBudget() throws Exception {
    start(Map.of());
    int sizeBytes = 500_000;
    connect().sendFrame(ByteBuffer.allocate(sizeBytes).putShort(ControlHandler.API_KEY).array());

    var reply = heldControl.take();
    quickly().until(() -> server.bufferedBytes() == sizeBytes);

    reply.complete(ByteBuffer.allocate(0));
    quickly().until(() -> server.bufferedBytes() == 0);
  }

  @Test
  void closingDropsWaitingWork() throws Exception {
    start(Map.of());
    WireClient client = connect();
    client.send(new FetchRequestData(), 12);
    client.send(new FetchRequestData(), 12);
    Held fetch = held.take();

    client.close();

    quickly().until(fetch.reply()::isCancelled);
    assertThat(held).isEmpty();
  }

  @Test
  void aProducerThatHangsUpAtOnceLosesNothing() throws Exception {
    start(Map.of());
    try (WireClient client = connect()) {
      for (int i = 0; i < 200; i++) {
        client.send(produce(0, 10), 9);
      }
    }

    for (int i = 0; i < 200; i++) {
      Held produce = held.poll(30, TimeUnit.SECONDS);
      assertThat(produce).as("request %d", i).isNotNull();
      produce.reply().complete(new ProduceResponseData());
    }
  }

  @Test
  void aFailureOrAMissingHandlerGivesThatApisError() throws Exception {
    start(Map.of());
    WireClient client = connect();
    client.send(new FetchRequestData(), 12);
    held.take().reply().completeExceptionally(Errors.INVALID_REQUEST.exception());

    assertThat(client.receive(FetchResponseData.class).errorCode())
        .isEqualTo(Errors.INVALID_REQUEST.code());
    assertThat(client.call(new EndTxnRequestData(), 3, EndTxnResponseData.class).errorCode())
        .isEqualTo(Errors.UNSUPPORTED_VERSION.code());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "7fffffff", // too large
        "ffffffff", // negative
        "00000000", // empty
        "474554202f20", // HTTP
        "001000001234", // an unknown key, long before the end of its frame
        "0000000a00000002000000010000", // Produce v2
        "0000000e000300010000000100007fffffff" // a false count of topics
      })
  void aBadFrameClosesOnlyItsConnection(String hex) throws IOException {
    start(Map.of());
    WireClient good = connect();
    WireClient bad = connect();

    bad.sendRaw(HexFormat.of().parseHex(hex));

    assertThat(bad.isHungUpOn()).isTrue();
    assertServed(good);
  }

  @Test
  void stoppedClientsGiveUpTheirMemoryButOneThatWaitsForTheLogDoesNot() throws Exception {
    start(Map.of("queued.max.request.bytes", "300000"));
    WireClient slow = connect();
    slow.send(produce(1, 50_000), 9);
    Held awaitingLog = held.take();
    long before = server.bufferedBytes();
    // The first takes most of the budget, and the second the turn to overdraw it.
    List<WireClient> stopped = List.of(connect(), connect());
    for (int i = 0; i < stopped.size(); i++) {
      long expected = before + 240_000L * (i + 1);
      stopped.get(i).sendRaw(ByteBuffer.allocate(239_000).putInt(240_000).array());
      quickly().until(() -> server.bufferedBytes() == expected);
    }
    WireClient other = connect();
    assertServed(other);

    other.send(produce(1, 50_000), 9);

    held.take().reply().complete(new ProduceResponseData());
    assertThat(other.receive(ProduceResponseData.class)).isNotNull();
    for (WireClient client : stopped) {
      assertThat(client.isHungUpOn()).isTrue();
    }
    awaitingLog.reply().complete(new ProduceResponseData());
    assertThat(slow.receive(ProduceResponseData.class)).isNotNull();
  }

  @Test
  void sendersWhoseHalvesFillTheBudgetAreAllServed() throws Exception {
    start(Map.of("queued.max.request.bytes", "1000000"));
    int senders = 20;
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      var rest = new CountDownLatch(1);
      byte[] frame = WireClient.encode(produce(1, 900_000), 9, 0);
      List<Future<ByteBuffer>> replies = new ArrayList<>();
      for (int i = 0; i < senders; i++) {
        WireClient client = connect();
        replies.add(
            threads.submit(
                () -> {
                  client.sendRaw(ByteBuffer.allocate(4).putInt(frame.length).array());
                  client.sendRaw(Arrays.copyOf(frame, 100_000));
                  rest.await();
                  client.sendRaw(Arrays.copyOfRange(frame, 100_000, frame.length));
                  return client.receiveFrame();
                }));
      }
      quickly().until(() -> server.bufferedBytes() > 800_000);
      rest.countDown();

      for (int i = 0; i < senders; i++) {
        Held produce = held.poll(10, SECONDS);
        assertThat(produce).as("request %d", i).isNotNull();
        assertThat(server.bufferedBytes()).isLessThan(2_300_000);
        produce.reply().complete(new ProduceResponseData());
      }
      for (var reply : replies) {
        assertThat(reply.get().hasRemaining()).isTrue();
      }
    }
  }

  @Test
  void aLargeFetchIsServedWhileProducesThatWaitForItHoldAllTheMemory() throws Exception {
    start(Map.of("queued.max.request.bytes", "200000"));
    List<Held> produces = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      connect().send(produce(-1, 190_000), 9);
      produces.add(held.take());
    }
    WireClient follower = connect();

    follower.send(new FetchRequestData().setRackId("r".repeat(30_000)), 12);

    held.take().reply().complete(new FetchResponseData());
    assertThat(follower.receive(FetchResponseData.class)).isNotNull();
    produces.forEach(produce -> produce.reply().complete(new ProduceResponseData()));
  }

  @Test
  void aConnectionThatEndsWithInputLeftCostsNoOtherItsMemory() throws Exception {
    start(Map.of("connections.max.idle.ms", "1000", "num.network.threads", "1"));
    WireClient slow = connect();
    slow.send(produce(1, 50_000), 9);
    Held produce = held.take();
    // Once this has idled out, the produce has held its memory for a while.
    assertThat(connect().isHungUpOn()).isTrue();

    WireClient ending = connect();
    ByteBuffer metadataAndMore = ByteBuffer.allocate(30).putInt(14).putShort(ApiKeys.METADATA.id);
    ending.sendRaw(metadataAndMore.array());
    assertThat(ending.isHungUpOn()).isTrue();

    produce.reply().complete(new ProduceResponseData());
    assertThat(slow.receive(ProduceResponseData.class)).isNotNull();
  }

  @Test
  void aStoppedReaderGetsOneReplyAndKeepsItsFileOnlyUntilItCloses(@TempDir Path folder)
      throws Exception {
    start(Map.of("num.network.threads", "1"));
    WireClient stopped = connect();
    stopped.send(new FetchRequestData(), 12);
    stopped.send(new FetchRequestData(), 12);
    AtomicInteger releases = new AtomicInteger();
    try (var file = new RandomAccessFile(folder.resolve("segment").toFile(), "rw")) {
      file.setLength(64 << 20);
      var partition =
          new FetchResponseData.PartitionData()
              .setRecords(new FileSlice(file.getChannel(), 0, 64 << 20, releases::incrementAndGet));
      var topic = new FetchResponseData.FetchableTopicResponse().setPartitions(List.of(partition));
      held.take().reply().complete(new FetchResponseData().setResponses(List.of(topic)));

      assertServed(connect());
      assertThat(held).isEmpty();
      assertThat(releases).hasValue(0);
      stopped.close();

      quickly().until(() -> releases.get() == 1);
      assertThat(file.getChannel().isOpen()).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"max.connections", "max.connections.per.ip"})
  void connectionsBeyondALimitAreClosed(String limit) throws IOException {
    start(Map.of(limit, "1"));
    WireClient first = connect();
    assertServed(first);

    assertThat(connect().isHungUpOn()).isTrue();

    first.close();
    quickly().until(() -> server.connectionCount() == 0);
    assertServed(connect());
  }

  @Test
  void connectionsBeyondTheRateWaitAndAreServed() throws IOException {
    start(Map.of("max.connection.creation.rate", "10"));
    long startNs = System.nanoTime();

    List<WireClient> storm = new ArrayList<>();
    for (int i = 0; i < 14; i++) {
      storm.add(connect());
    }
    for (WireClient client : storm) {
      assertServed(client);
    }

    assertThat(System.nanoTime() - startNs).isGreaterThanOrEqualTo(300_000_000L);
  }

  @Test
  void anIdleConnectionIsClosedButAWaitingOneIsNot() throws Exception {
    start(Map.of("connections.max.idle.ms", "1000"));
    WireClient waiting = connect();
    waiting.send(new FetchRequestData(), 12);
    Held fetch = held.take();

    assertThat(connect().isHungUpOn()).isTrue();

    fetch.reply().complete(new FetchResponseData());
    assertThat(waiting.receive(FetchResponseData.class).errorCode()).isZero();
  }

  @Test
  void aPortInUseIsReportedWithTheFix() {
    start(Map.of());

    assertThatThrownBy(
            () -> new KafkaServer(Settings.of(Map.of("listeners", "PLAINTEXT://" + address()))))
        .hasMessageContainingAll("Cannot listen on " + address(), "change the listeners setting");
  }

  private void start(Map<String, String> values) {
    Settings settings =
        Settings.of(values).with(NetworkSettings.LISTENERS, "PLAINTEXT://127.0.0.1:0");
    server = new KafkaServer(settings);
    Apis apis =
        new Apis()
            .register(ApiKeys.PRODUCE, ProduceRequestData.class, this::hold)
            .register(ApiKeys.FETCH, FetchRequestData.class, this::hold)
            .register(
                ApiKeys.API_VERSIONS,
                ApiVersionsRequestData.class,
                _ -> completedFuture(new ApiVersionsResponseData()))
            .register(ApiKeys.METADATA, MetadataRequestData.class, KafkaServerTest::hangUp)
            .registerControl(
                new ControlHandler() {
                  @Override
                  public byte[] advertisement(Connection connection) {
                    return new byte[0];
                  }

                  @Override
                  public CompletableFuture<ByteBuffer> handle(
                      Connection connection, short version, String clientId, ByteBuffer body) {
                    var reply = new CompletableFuture<ByteBuffer>();
                    heldControl.add(reply);
                    return reply;
                  }
                });
    // A plaintext listener never looks at the metadata.
    server.serve(apis, new Security(settings, server.listeners()).authenticators(null));
  }

  private CompletableFuture<ApiMessage> hold(Request<?> request) {
    var reply = new CompletableFuture<ApiMessage>();
    held.add(new Held(request, reply));
    return reply;
  }

  /** Ends the connection in the middle of its turn, as a write to a client that has gone does. */
  private static CompletableFuture<ApiMessage> hangUp(Request<?> request) {
    request.connection().closeQuietly();
    return completedFuture(new MetadataResponseData());
  }

  private String address() {
    return server.listeners().all().getFirst().advertised().toString();
  }

  private WireClient connect() throws IOException {
    clients.add(new WireClient(address()));
    return clients.getLast();
  }

  private static void assertServed(WireClient client) throws IOException {
    assertThat(
            client.call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class).errorCode())
        .isZero();
  }

  private static ProduceRequestData produce(int acks, int sizeBytes) {
    var partition =
        new ProduceRequestData.PartitionProduceData()
            .setRecords(MemoryRecords.readableRecords(ByteBuffer.allocate(sizeBytes)));
    var request = new ProduceRequestData().setAcks((short) acks);
    request
        .topicData()
        .add(new ProduceRequestData.TopicProduceData().setPartitionData(List.of(partition)));
    return request;
  }

  private static ConditionFactory quickly() {
    return await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofSeconds(30));
  }
}
