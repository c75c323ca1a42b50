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
  SHM_OFFER(1, 1),
  SHM_ANSWER(2, 2),
  SHM_GRANT(3, 1),
  VERBS_OFFER(4, 2),
  VERBS_ANSWER(5, 2),
  VERBS_GRANT(6, 1),
  VERBS_PORTS(7, 1),
  SHM_PAGER(8, 1);

  private static final int HEADER_BYTES = 2;

  private final byte kind;
  private final byte version;

  Envelope(int kind, int version) {
    this.kind = (byte) kind;
    this.version = (byte) version;
  }

  /** Starts a message. Fill in its body, then take {@code array()}. */
  public ByteBuffer create(int bodyBytes) {
    return ByteBuffer.allocate(HEADER_BYTES + bodyBytes).put(kind).put(version);
  }

  /** Checks a message's header and length, and returns a buffer positioned at its body. */
  public ByteBuffer open(byte[] message, int bodyBytes) {
    if (message.length < HEADER_BYTES || message[0] != kind) {
      throw malformed("it is another kind of message");
    }
    if (message[1] != version) {
      throw malformed(
          "it has version %d and this release knows %d; upgrade the older side"
              .formatted(Byte.toUnsignedInt(message[1]), version));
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
