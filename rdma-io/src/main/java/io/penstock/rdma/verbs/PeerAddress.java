package io.penstock.rdma.verbs;

import io.penstock.rdma.wire.Envelope;
import java.nio.ByteBuffer;

/**
 * What one side needs to connect its queue pair to the other's.
 *
 * <pre>
 *    0  GID                           16 bytes
 *   16  LID                           u16, 0 on RoCE
 *   18  queue pair number             u32
 *   22  first packet sequence number  u32
 *   26  MTU in bytes                  u16
 *   28  reads in flight               u8
 *   29  has atomics                   u8
 *   30  partition key                 u16
 * </pre>
 */
record PeerAddress(
    Gid gid,
    int lid,
    int queuePairNumber,
    int firstSequence,
    int mtuBytes,
    int readDepth,
    boolean atomics,
    int partitionKey) {
  static final int BYTES = 32;
  static final int NUMBER_BITS = 24;

  static PeerAddress read(Envelope envelope, ByteBuffer from) {
    PeerAddress peer =
        new PeerAddress(
            Gid.read(from),
            Short.toUnsignedInt(from.getShort()),
            from.getInt(),
            from.getInt(),
            Short.toUnsignedInt(from.getShort()),
            Byte.toUnsignedInt(from.get()),
            from.get() != 0,
            Short.toUnsignedInt(from.getShort()));
    if ((peer.queuePairNumber | peer.firstSequence) >>> NUMBER_BITS != 0
        || Integer.bitCount(peer.mtuBytes) != 1
        || peer.mtuBytes < 128 << Ibv.MTU_256
        || peer.mtuBytes > 128 << Ibv.MTU_4096
        || peer.readDepth == 0) {
      throw envelope.malformed("a field of " + peer + " is out of range");
    }
    return peer;
  }

  ByteBuffer write(ByteBuffer to) {
    return gid.write(to)
        .putShort((short) lid)
        .putInt(queuePairNumber)
        .putInt(firstSequence)
        .putShort((short) mtuBytes)
        .put((byte) readDepth)
        .put((byte) (atomics ? 1 : 0))
        .putShort((short) partitionKey);
  }
}
