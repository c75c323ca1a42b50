package io.penstock.link.network;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Cuts a connection's bytes into replies, each copied into a heap buffer of its own. */
final class ReplyFrames implements Pipe.Receiver {
  private static final int MAX_REPLY_BYTES = 1 << 30;

  /** What a peer's word alone can make the client allocate. Beyond it, memory follows the bytes. */
  private static final int TRUSTED_BYTES = 8 << 20;

  interface Listener {
    void onReply(int correlationId, ByteBuffer body) throws IOException;
  }

  private final Listener listener;

  /** The size and the correlation id. */
  private final ByteBuffer header = ByteBuffer.allocate(2 * Integer.BYTES);

  private @Nullable ByteBuffer body;

  ReplyFrames(Listener listener) {
    this.listener = listener;
  }

  @Override
  public void onBytes(ByteBuffer bytes) throws IOException {
    while (bytes.hasRemaining()) {
      move(bytes, header);
      if (header.position() < Integer.BYTES) {
        return;
      }
      int bodyBytes = bodyBytes();
      if (header.hasRemaining()) {
        return;
      }
      if (body == null) {
        body = ByteBuffer.allocate(Math.min(bodyBytes, TRUSTED_BYTES));
      } else if (!body.hasRemaining()) {
        body =
            ByteBuffer.allocate((int) Math.min(bodyBytes, 4L * body.capacity())).put(body.flip());
      }
      move(bytes, body);
      if (body.position() == bodyBytes) {
        ByteBuffer whole = body.flip();
        body = null;
        listener.onReply(header.clear().getInt(Integer.BYTES), whole);
      }
    }
  }

  private int bodyBytes() throws ProtocolException {
    int size = header.getInt(0);
    if (size < Integer.BYTES || size > MAX_REPLY_BYTES) {
      throw new ProtocolException(
          "a reply claims " + Integer.toUnsignedString(size) + " bytes; is this a broker's port?");
    }
    return size - Integer.BYTES;
  }

  private static void move(ByteBuffer from, ByteBuffer to) {
    int bytes = Math.min(from.remaining(), to.remaining());
    from.get(to.array(), to.arrayOffset() + to.position(), bytes);
    to.position(to.position() + bytes);
  }
}
