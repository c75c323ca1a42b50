package io.penstock.link.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.link.config.ClientSettings;
import io.penstock.link.wire.Generated;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.types.RawTaggedField;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A real connection to a loopback socket that the test answers by hand. */
class NetworkTest {
  private static final int CONTROL = BrokerConnection.CONTROL_API_KEY;

  private final Network network =
      new Network(new ClientSettings(Map.of("bootstrap.servers", "b:1")));
  private ServerSocket server;
  private Socket socket;
  private BrokerConnection connection;

  @BeforeEach
  void connect() throws Exception {
    server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    CompletableFuture<BrokerConnection> connecting = network.connect(broker());
    socket = server.accept();
    var versions = new ApiVersionsResponseData();
    versions.unknownTaggedFields().add(new RawTaggedField(CONTROL, new byte[0]));
    reply(readCorrelationId(), Generated.bytes(versions, 3));
    connection = connecting.get();
  }

  @AfterEach
  void close() throws IOException {
    network.close();
    socket.close();
    server.close();
  }

  private Node broker() {
    return new Node(1, server.getInetAddress().getHostAddress(), server.getLocalPort());
  }

  private int readCorrelationId() throws IOException {
    DataInputStream in = new DataInputStream(socket.getInputStream());
    return ByteBuffer.wrap(in.readNBytes(in.readInt())).getInt(4);
  }

  private void reply(int correlationId, ByteBuffer body) throws IOException {
    ByteBuffer frame = ByteBuffer.allocate(8 + body.remaining());
    frame.putInt(frame.capacity() - 4).putInt(correlationId).put(body);
    socket.getOutputStream().write(frame.array());
  }

  private CompletableFuture<ByteBuffer> send(long timeoutMs) {
    return connection.send(CONTROL, 0, ByteBuffer.allocate(1), timeoutMs);
  }

  @Test
  void repliesMayComeInAnyOrder() throws Exception {
    CompletableFuture<ByteBuffer> first = send(BrokerConnection.NO_TIMEOUT);
    CompletableFuture<ByteBuffer> second = send(BrokerConnection.NO_TIMEOUT);
    int firstId = readCorrelationId();
    reply(readCorrelationId(), UTF_8.encode("two"));
    assertThat(second.get()).isEqualTo(UTF_8.encode("two"));
    reply(firstId, UTF_8.encode("one"));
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
  void aReplyToNothingEndsTheConnection() throws IOException {
    CompletableFuture<ByteBuffer> request = send(BrokerConnection.NO_TIMEOUT);
    reply(readCorrelationId() + 1, ByteBuffer.allocate(0));
    assertThatThrownBy(request::get).hasCauseInstanceOf(NetworkException.class);
  }

  @Test
  void closingTheClientFailsRequestsBeforeAndAfter() {
    CompletableFuture<ByteBuffer> before = send(BrokerConnection.NO_TIMEOUT);
    network.close();
    assertThatThrownBy(before::get).hasCauseInstanceOf(NetworkException.class);
    assertThatThrownBy(send(1000)::get).hasCauseInstanceOf(NetworkException.class);
    assertThatThrownBy(network.connect(broker())::get).hasCauseInstanceOf(NetworkException.class);
  }
}
