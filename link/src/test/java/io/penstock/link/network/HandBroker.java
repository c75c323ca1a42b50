package io.penstock.link.network;

import io.penstock.link.config.ClientSettings;
import io.penstock.link.wire.Generated;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLSocket;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.types.RawTaggedField;

/** A loopback listener, in the clear or with one version of TLS, that a test answers by hand. */
final class HandBroker implements AutoCloseable {
  static final String PLAINTEXT = "PLAINTEXT";

  @SuppressWarnings("ArrayRecordComponent") // Never compared as a whole.
  record Request(int id, byte[] body) {}

  private final String protocol;
  private final ServerSocket server = new ServerSocket();
  private Socket raw = new Socket();
  private Socket socket = raw;

  HandBroker(String protocol) throws IOException {
    this.protocol = protocol;
    server.setReceiveBufferSize(128 << 10);
    server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
  }

  Node node() {
    return new Node(1, "127.0.0.1", server.getLocalPort());
  }

  /** A client that speaks this broker's protocol and trusts it. */
  Network client(Map<String, ?> overrides) {
    Map<String, Object> settings = new HashMap<>(Map.of("bootstrap.servers", "b:1"));
    if (!protocol.equals(PLAINTEXT)) {
      settings.put("security.protocol", "SSL");
      settings.put("ssl.truststore.type", "PEM");
      settings.put("ssl.truststore.certificates", LoopbackKeys.certificatePem());
    }
    settings.putAll(overrides);
    return new Network(new ClientSettings(settings));
  }

  /** Takes the next connection. TLS begins at its first read. */
  void accept() throws IOException {
    raw = server.accept();
    raw.setTcpNoDelay(true);
    raw.setSoTimeout(30_000);
    socket = raw;
    if (!protocol.equals(PLAINTEXT)) {
      socket = LoopbackKeys.context().getSocketFactory().createSocket(raw, null, true);
      tls().setEnabledProtocols(new String[] {protocol});
    }
  }

  BrokerConnection greet(Network client) throws Exception {
    CompletableFuture<BrokerConnection> connecting = client.connect(node());
    accept();
    answerVersions();
    return connecting.get();
  }

  void answerVersions() throws IOException {
    var versions = new ApiVersionsResponseData();
    versions
        .unknownTaggedFields()
        .add(new RawTaggedField(BrokerConnection.CONTROL_API_KEY, new byte[0]));
    ByteBuffer encoded = Generated.bytes(versions, 3);
    byte[] body = new byte[encoded.remaining()];
    encoded.get(body);
    reply(read().id(), body);
  }

  Socket socket() {
    return socket;
  }

  SSLSocket tls() {
    return (SSLSocket) socket;
  }

  Request read() throws IOException {
    DataInputStream in = new DataInputStream(socket.getInputStream());
    int size = in.readInt();
    in.skipNBytes(4);
    int id = in.readInt();
    int clientIdBytes = in.readShort();
    in.skipNBytes(clientIdBytes);
    byte[] body = new byte[size - 10 - clientIdBytes];
    in.readFully(body);
    return new Request(id, body);
  }

  void reply(int id, byte[] body) throws IOException {
    write(ByteBuffer.allocate(8).putInt(4 + body.length).putInt(id).array());
    write(body);
  }

  void write(byte[] bytes) throws IOException {
    socket.getOutputStream().write(bytes);
  }

  /** Closes the socket with no word of TLS. */
  void vanish(boolean reset) throws IOException {
    raw.setSoLinger(reset, 0);
    raw.close();
  }

  @Override
  public void close() throws IOException {
    raw.close();
    server.close();
  }
}
