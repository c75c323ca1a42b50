package io.penstock.rdma.shm;

import io.penstock.rdma.Access;
import io.penstock.rdma.linux.Mapping;
import io.penstock.rdma.wire.Envelope;
import java.nio.ByteBuffer;

/**
 * Which descriptor on the socket to map, and which part of it.
 *
 * <pre>
 *    0  id        u64, from 1
 *    8  position  u64
 *   16  length    u32
 *   20  writable  u8
 * </pre>
 */
record ShmGrant(long id, long position, int length, Access access) {
  /** How many grants may be made and not yet attached, on either side of the socket. */
  static final int MAX_UNATTACHED = 4096;

  private static final int BODY_BYTES = 21;

  static ShmGrant decode(byte[] message) {
    ByteBuffer body = Envelope.SHM_GRANT.open(message, BODY_BYTES);
    ShmGrant grant =
        new ShmGrant(
            body.getLong(),
            body.getLong(),
            body.getInt(),
            body.get() == 0 ? Access.READ_ONLY : Access.READ_WRITE);
    if (grant.id <= 0
        || grant.position < 0
        || grant.length <= 0
        || grant.length > Mapping.MAX_BYTES) {
      throw Envelope.SHM_GRANT.malformed("a field of " + grant + " is out of range");
    }
    return grant;
  }

  byte[] encode() {
    return Envelope.SHM_GRANT
        .create(BODY_BYTES)
        .putLong(id)
        .putLong(position)
        .putInt(length)
        .put((byte) (access == Access.READ_WRITE ? 1 : 0))
        .array();
  }
}
