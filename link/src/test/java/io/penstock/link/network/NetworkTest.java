package io.penstock.link.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.link.counts.SocketCounts;
import io.penstock.link.counts.Traffic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real connection to a loopback socket that the test answers by hand. */
@ParameterizedClass
@ValueSource(strings = {HandBroker.PLAINTEXT, "TLSv1.2", "TLSv1.3"})
class NetworkTest {
  private static final int CONTROL = BrokerConnection.CONTROL_API_KEY;
  private static final int FETCH = 1;

  /** More than the sockets hold, than the pool of chunks, and than a reply is trusted for. */
  private static final byte[] LARGE = new byte[17_000_001];

  static {
    new Random(1).nextBytes(LARGE);
  }

  private final HandBroker broker;
  private final Network network;
  private final BrokerConnection connection;

  NetworkTest(String protocol) throws Exception {
    broker = new HandBroker(protocol);
    network = broker.client(Map.of("send.buffer.bytes", 64 << 10));
    connection = broker.greet(network);
  }

  @AfterEach
  void close() throws IOException {
    network.close();
    broker.close();
  }

  private CompletableFuture<ByteBuffer> send(long timeoutMs) {
    return connection.send(CONTROL, 0, ByteBuffer.allocate(1), timeoutMs);
  }

  @Test
  void repliesMayComeInAnyOrder() throws Exception {
    CompletableFuture<ByteBuffer> first = send(BrokerConnection.NO_TIMEOUT);
    CompletableFuture<ByteBuffer> second = send(BrokerConnection.NO_TIMEOUT);
    int firstId = broker.read().id();
    broker.reply(broker.read().id(), "two".getBytes(UTF_8));
    assertThat(second.get()).isEqualTo(UTF_8.encode("two"));
    broker.reply(firstId, "one".getBytes(UTF_8));
    assertThat(first.get()).isEqualTo(UTF_8.encode("one"));
    assertThat(connection.isPenstock()).isTrue();
  }

  @Test
  void aTimeoutEndsTheConnectionAndEveryRequest() {
    CompletableFuture<ByteBuffer> patient = send(BrokerConnection.NO_TIMEOUT);
    assertThatThrownBy(send(1)::get).hasCauseInstanceOf(TimeoutException.class);
    assertThatThrownBy(patient::get).hasCauseInstanceOf(TimeoutException.class);
    assertThat(connection.closed()).isDone();
  }

  @Test
  void aConnectionAndItsRequestsAreCounted() throws Exception {
    SocketCounts counts = network.counts();
    Traffic.Peer peer = counts.traffic.peer(broker.node().id());
    double greetingBytes = peer.responseBytes.read().total();
    var answered = connection.send(FETCH, 15, ByteBuffer.allocate(1));
    var lost = connection.send(FETCH, 15, ByteBuffer.allocate(1));

    broker.reply(broker.read().id(), new byte[] {0, 0, 0, 0, 25}); // No tags, and a throttle time.
    answered.get();
    broker.read();
    assertThat(peer.exchangesInFlight()).isOne();
    connection.close();
    assertThatThrownBy(lost::get).hasCauseInstanceOf(NetworkException.class);

    assertThat(peer.exchangesInFlight()).isZero();
    assertThat(peer.requestBytes.read().totalCount()).isEqualTo(3);
    assertThat(peer.responseBytes.read().total() - greetingBytes).isEqualTo(13);
    assertThat(peer.throttleMs.read().total()).isEqualTo(25);
    assertThat(counts.opened.read().total()).isEqualTo(counts.closed.read().total()).isOne();
    boolean secure = network.settings().securityProtocol() == SecurityProtocol.SSL;
    assertThat(counts.authenticated.read().total()).isEqualTo(secure ? 1 : 0);
  }

  @Test
  void aReplyToNothingEndsTheConnection() throws IOException {
    CompletableFuture<ByteBuffer> request = send(BrokerConnection.NO_TIMEOUT);
    broker.reply(broker.read().id() + 1, new byte[0]);
    assertThatThrownBy(request::get).hasCauseInstanceOf(NetworkException.class);
  }

  @Test
  void closingTheClientFailsRequestsBeforeAndAfter() {
    CompletableFuture<ByteBuffer> before = send(BrokerConnection.NO_TIMEOUT);
    network.close();
    assertThatThrownBy(before::get).hasCauseInstanceOf(NetworkException.class);
    assertThatThrownBy(send(1000)::get).hasCauseInstanceOf(NetworkException.class);
    assertThatThrownBy(network.connect(broker.node())::get)
        .hasCauseInstanceOf(NetworkException.class);
  }

  @Test
  void aLargeReplyArrivesWhileALargeRequestWaitsForRoom() throws Exception {
    CompletableFuture<ByteBuffer> first = send(BrokerConnection.NO_TIMEOUT);
    CompletableFuture<ByteBuffer> second = connection.send(CONTROL, 0, ByteBuffer.wrap(LARGE));
    broker.reply(broker.read().id(), LARGE);
    assertThat(first.get().mismatch(ByteBuffer.wrap(LARGE))).isEqualTo(-1);
    HandBroker.Request request = broker.read();
    assertThat(Arrays.mismatch(request.body(), LARGE)).isEqualTo(-1);
    broker.reply(request.id(), new byte[0]);
    assertThat(second.get().remaining()).isZero();
  }

  @Test
  void requestsOfEverySizeAroundAChunkLeaveWholeAndInOrder() throws Exception {
    List<CompletableFuture<Void>> written = new ArrayList<>();
    for (int size = 65_500; size < 65_540; size++) {
      written.add(connection.sendOneWay(CONTROL, 0, ByteBuffer.wrap(LARGE, size, size)));
    }
    for (int size = 65_500; size < 65_540; size++) {
      assertThat(broker.read().body()).isEqualTo(Arrays.copyOfRange(LARGE, size, 2 * size));
    }
    written.forEach(CompletableFuture::join);
  }

  @Test
  void aPeerThatStopsReadingHoldsBackARequestUntilItsConnectionTimesOut() throws Exception {
    CompletableFuture<Void> written = connection.sendOneWay(CONTROL, 0, ByteBuffer.wrap(LARGE));
    network.scheduler().submit(() -> {}).get();
    assertThat(written).isNotDone();
    assertThatThrownBy(send(20)::get).hasCauseInstanceOf(TimeoutException.class);
    assertThatThrownBy(written::get).hasCauseInstanceOf(TimeoutException.class);
  }

  @Test
  void aReplyJustBeforeThePeerClosesIsDelivered() throws Exception {
    CompletableFuture<ByteBuffer> answered = send(BrokerConnection.NO_TIMEOUT);
    CompletableFuture<ByteBuffer> unanswered = send(BrokerConnection.NO_TIMEOUT);
    int id = broker.read().id();
    broker.read();
    broker.reply(id, new byte[3]);
    broker.socket().close();
    assertThat(answered.get().remaining()).isEqualTo(3);
    assertThatThrownBy(unanswered::get).hasCauseInstanceOf(NetworkException.class);
    assertThat(connection.remoteAddress().getPort()).isEqualTo(broker.node().port());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPeerThatVanishesInMidReplyFailsTheRequest(boolean reset) throws Exception {
    CompletableFuture<ByteBuffer> request = send(BrokerConnection.NO_TIMEOUT);
    broker.write(ByteBuffer.allocate(20).putInt(1 << 30).putInt(broker.read().id()).array());
    broker.vanish(reset);
    assertThatThrownBy(request::get).hasCauseInstanceOf(NetworkException.class);
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, 0, 3, (1 << 30) + 1})
  void anImpossibleSizeEndsTheConnection(int size) throws Exception {
    CompletableFuture<ByteBuffer> request = send(BrokerConnection.NO_TIMEOUT);
    broker.read();
    broker.write(ByteBuffer.allocate(4).putInt(size).array());
    assertThatThrownBy(request::get)
        .hasCauseInstanceOf(NetworkException.class)
        .hasMessageContaining("a reply claims");
  }

  @Test
  void whatWasSentBeforeClosingReachesThePeer() throws Exception {
    CompletableFuture<Void> written = connection.sendOneWay(CONTROL, 0, UTF_8.encode("last"));
    network.close();
    assertThat(written).isCompleted();
    assertThat(broker.read().body()).asString(UTF_8).isEqualTo("last");
    assertThat(broker.socket().getInputStream().read()).isEqualTo(-1);
    assertThat(network.scheduler().isTerminated()).isTrue();
  }

  @Test
  void aPeerThatNeverGreetsTimesOut() throws Exception {
    try (Network hasty = broker.client(Map.of("socket.connection.setup.timeout.ms", 50))) {
      assertThatThrownBy(hasty.connect(broker.node())::get)
          .hasCauseInstanceOf(TimeoutException.class);
    }
  }
}
