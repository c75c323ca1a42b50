package io.penstock.rdma.wire;

import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import java.nio.ByteBuffer;
import java.util.Locale;

/**
 * The two bytes that open every handshake and grant. Bodies are big-endian. A reader ignores bytes
 * after the fields it knows, so appending a field needs no new version.
 *
 * <pre>
 *   0  kind     u8
 *   1  version  u8
 *   2  body
 * </pre>
 */
public enum Envelope {
  SHM_OFFER(1),
  SHM_ANSWER(2),
  SHM_GRANT(3),
  VERBS_OFFER(4),
  VERBS_ANSWER(5),
  VERBS_GRANT(6);

  private static final byte VERSION = 1;
  private static final int HEADER_BYTES = 2;

  private final byte kind;

  Envelope(int kind) {
    this.kind = (byte) kind;
  }

  /** Starts a message. Fill in its body, then take {@code array()}. */
  public ByteBuffer create(int bodyBytes) {
    return ByteBuffer.allocate(HEADER_BYTES + bodyBytes).put(kind).put(VERSION);
  }

  /** Checks a message's header and length, and returns a buffer positioned at its body. */
  public ByteBuffer open(byte[] message, int bodyBytes) {
    if (message.length < HEADER_BYTES || message[0] != kind) {
      throw malformed("it is another kind of message");
    }
    if (message[1] != VERSION) {
      throw malformed(
          "it has version %d and this release knows %d; upgrade the older side"
              .formatted(Byte.toUnsignedInt(message[1]), VERSION));
    }
    if (message.length < HEADER_BYTES + bodyBytes) {
      throw malformed("it is cut short");
    }
    return ByteBuffer.wrap(message).position(HEADER_BYTES);
  }

  /** The exception for a message of this kind that makes no sense. */
  public TransportException malformed(String why) {
    String what = name().toLowerCase(Locale.ROOT).replace('_', ' ');
    return new TransportException(Reason.MALFORMED, "cannot read the peer's " + what + ": " + why);
  }
}
