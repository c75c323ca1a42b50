package io.penstock.rdma.verbs;

import io.penstock.rdma.Access;
import io.penstock.rdma.wire.Envelope;
import java.nio.ByteBuffer;

/**
 * A registered region.
 *
 * <pre>
 *    0  address   u64
 *    8  rkey      u32
 *   12  length    u32
 *   16  writable  u8
 *   17  intake    u8, the number for its immediates; 0 or absent if it has none
 * </pre>
 */
record VerbsGrant(long address, int key, int length, Access access, int intake) {
  private static final int BODY_BYTES = 17;

  VerbsGrant(long address, int key, int length, Access access) {
    this(address, key, length, access, 0);
  }

  VerbsGrant withIntake(int number) {
    return new VerbsGrant(address, key, length, access, number);
  }

  static VerbsGrant decode(byte[] message) {
    ByteBuffer body = Envelope.VERBS_GRANT.open(message, BODY_BYTES);
    VerbsGrant grant =
        new VerbsGrant(
            body.getLong(),
            body.getInt(),
            body.getInt(),
            body.get() == 0 ? Access.READ_ONLY : Access.READ_WRITE,
            body.hasRemaining() ? Byte.toUnsignedInt(body.get()) : 0);
    if (grant.length <= 0) {
      throw Envelope.VERBS_GRANT.malformed("its length is " + grant.length);
    }
    return grant;
  }

  byte[] encode() {
    return Envelope.VERBS_GRANT
        .create(BODY_BYTES + 1)
        .putLong(address)
        .putInt(key)
        .putInt(length)
        .put((byte) (access == Access.READ_WRITE ? 1 : 0))
        .put((byte) intake)
        .array();
  }
}
