package io.penstock.broker.network;

import io.penstock.broker.config.HostPort;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.requests.AbstractResponse;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;

/** A Kafka client that sends exactly what a test tells it to. */
public final class WireClient implements AutoCloseable {
  private final Socket socket = new Socket();
  private final DataInputStream in;
  private final Deque<RequestHeader> awaited = new ArrayDeque<>();
  private int nextCorrelationId;

  public WireClient(String address) throws IOException {
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(30_000);
    socket.connect(HostPort.parse(address).resolve());
    in = new DataInputStream(socket.getInputStream());
  }

  /** A request with its header and without its size. */
  public static byte[] encode(ApiMessage body, int version, int correlationId) {
    var header =
        new RequestHeader(ApiKeys.forId(body.apiKey()), (short) version, "test", correlationId);
    return MessageUtil.byteBufferToArray(
        RequestUtils.serialize(header.data(), header.headerVersion(), body, (short) version));
  }

  public void send(ApiMessage body, int version) throws IOException {
    int id = nextCorrelationId++;
    if (!(body instanceof ProduceRequestData produce && produce.acks() == 0)) {
      awaited.add(new RequestHeader(ApiKeys.forId(body.apiKey()), (short) version, "test", id));
    }
    sendFrame(encode(body, version, id));
  }

  public void sendFrame(byte[] bytes) throws IOException {
    sendRaw(
        ByteBuffer.allocate(Integer.BYTES + bytes.length).putInt(bytes.length).put(bytes).array());
  }

  public void sendRaw(byte[] bytes) throws IOException {
    socket.getOutputStream().write(bytes);
  }

  /** The next response, which must answer the oldest request. */
  public <R extends ApiMessage> R receive(Class<R> type) throws IOException {
    return type.cast(receive().data());
  }

  public AbstractResponse receive() throws IOException {
    return AbstractResponse.parseResponse(receiveFrame(), awaited.remove());
  }

  public ByteBuffer receiveFrame() throws IOException {
    return ByteBuffer.wrap(in.readNBytes(in.readInt()));
  }

  public <R extends ApiMessage> R call(ApiMessage body, int version, Class<R> type)
      throws IOException {
    send(body, version);
    return receive(type);
  }

  /** Waits for the broker to send something or hang up, and says whether it hung up. */
  public boolean isHungUpOn() throws IOException {
    try {
      return in.read() < 0;
    } catch (SocketException reset) {
      return true;
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
