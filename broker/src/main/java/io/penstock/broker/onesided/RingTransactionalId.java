package io.penstock.broker.onesided;

import io.penstock.broker.onesided.RingReader.GarbageException;
import io.penstock.protocol.ring.Frame;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** The transactional id that a ring's writer has last named, put together from its frames. */
final class RingTransactionalId {
  private @Nullable String id;
  private @Nullable ByteBuffer parts;

  /** Null before the first id, and while another is being named. */
  @Nullable String get() {
    return id;
  }

  /** Consumes the frame at the reader's head, whose header this is. */
  void readPart(Frame frame, RingReader reader) {
    if (frame.idPosition() == 0) {
      id = null;
      parts = ByteBuffer.allocate(frame.idBytes());
    }
    if (parts == null
        || parts.position() != frame.idPosition()
        || parts.limit() != frame.idBytes()) {
      throw new GarbageException("a part of a transactional id that is out of turn");
    }
    reader.peek(Frame.HEADER_BYTES, parts, parts.position(), frame.payloadBytes());
    reader.consume(Frame.HEADER_BYTES + frame.payloadBytes());
    if (!parts.position(parts.position() + frame.payloadBytes()).hasRemaining()) {
      id = new String(parts.array(), StandardCharsets.UTF_8);
      parts = null;
    }
  }
}
