package io.penstock.rdma.shm;

import io.penstock.rdma.wire.Envelope;
import java.nio.ByteBuffer;
import java.util.UUID;

/**
 * Where to connect, and the one-time token to present. The offer that it answers has no body.
 *
 * <pre>
 *    0  socket id  16 bytes
 *   16  token      16 bytes
 * </pre>
 *
 * <p>On the socket, the endpoint sends these same bytes as its only message. The host then sends
 * messages of one u64 and one descriptor: id 0 with the doorbell, and each grant's id with its
 * file. A peer that is turned away gets id -1 alone.
 */
record ShmAnswer(UUID socketId, UUID token) {
  static final long DOORBELL_ID = 0;
  static final long REFUSED_ID = -1;

  private static final int BODY_BYTES = 32;

  static ShmAnswer decode(byte[] message) {
    ByteBuffer body = Envelope.SHM_ANSWER.open(message, BODY_BYTES);
    return new ShmAnswer(
        new UUID(body.getLong(), body.getLong()), new UUID(body.getLong(), body.getLong()));
  }

  /** The peer gives an id and not a name, so it cannot steer an endpoint to another service. */
  static String socketName(UUID socketId) {
    return "penstock-" + socketId;
  }

  byte[] encode() {
    return Envelope.SHM_ANSWER
        .create(BODY_BYTES)
        .putLong(socketId.getMostSignificantBits())
        .putLong(socketId.getLeastSignificantBits())
        .putLong(token.getMostSignificantBits())
        .putLong(token.getLeastSignificantBits())
        .array();
  }
}
