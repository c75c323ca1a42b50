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
 *   20  kind      u8: 0 read-only, 1 writable, 2 writable and the next id is its doorbell
 * </pre>
 */
record ShmGrant(long id, long position, int length, Access access, boolean hasDoorbell) {
  /** How many grants may be made and not yet attached, on either side of the socket. */
  static final int MAX_UNATTACHED = 4096;

  private static final int BODY_BYTES = 21;

  ShmGrant(long id, long position, int length, Access access) {
    this(id, position, length, access, false);
  }

  ShmGrant withDoorbell() {
    return new ShmGrant(id, position, length, access, true);
  }

  static ShmGrant decode(byte[] message) {
    ByteBuffer body = Envelope.SHM_GRANT.open(message, BODY_BYTES);
    long id = body.getLong();
    long position = body.getLong();
    int length = body.getInt();
    byte kind = body.get();
    var grant =
        new ShmGrant(
            id, position, length, kind == 0 ? Access.READ_ONLY : Access.READ_WRITE, kind == 2);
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
        .put((byte) (access == Access.READ_ONLY ? 0 : hasDoorbell ? 2 : 1))
        .array();
  }
}
