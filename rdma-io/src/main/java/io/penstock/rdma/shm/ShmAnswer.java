package io.penstock.rdma.shm;

import io.penstock.rdma.wire.Envelope;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/**
 * Where to connect, and the one-time token to present. The offer that it answers has no body.
 *
 * <pre>
 *    0  socket id  16 bytes
 *   16  token      16 bytes
 *   32  kernel id  16 bytes   a hash of the boot id, which only serves to explain a failure
 *   48  in folder  u8         1 if the socket is also a file
 * </pre>
 *
 * <p>On the socket, the endpoint sends these same bytes as its only message. The host then sends
 * messages of one u64 and one descriptor: id 0 with the doorbell, and each grant's id with its
 * file. A peer that is turned away gets id -1 alone.
 */
record ShmAnswer(UUID socketId, UUID token, UUID kernelId, boolean inFolder) {
  static final long DOORBELL_ID = 0;
  static final long REFUSED_ID = -1;

  /** The same in every container of one host. */
  static final UUID THIS_KERNEL = readKernelId();

  private static final int BODY_BYTES = 49;

  static ShmAnswer decode(byte[] message) {
    ByteBuffer body = Envelope.SHM_ANSWER.open(message, BODY_BYTES);
    return new ShmAnswer(getId(body), getId(body), getId(body), body.get() != 0);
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
        .putLong(kernelId.getMostSignificantBits())
        .putLong(kernelId.getLeastSignificantBits())
        .put((byte) (inFolder ? 1 : 0))
        .array();
  }

  private static UUID getId(ByteBuffer body) {
    return new UUID(body.getLong(), body.getLong());
  }

  private static UUID readKernelId() {
    try {
      return UUID.nameUUIDFromBytes(Files.readAllBytes(Path.of("/proc/sys/kernel/random/boot_id")));
    } catch (IOException e) {
      return new UUID(0, 0);
    }
  }
}
