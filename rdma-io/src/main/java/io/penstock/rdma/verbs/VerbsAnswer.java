package io.penstock.rdma.verbs;

import io.penstock.rdma.wire.Envelope;
import java.nio.ByteBuffer;

/**
 * The host's address, and the mailbox that it keeps for the endpoint.
 *
 * <pre>
 *    0  the host, as in an offer  32 bytes
 *   32  mailbox address           u64
 *   40  mailbox rkey              u32
 *   44  doorbell credits          u16
 * </pre>
 *
 * The mailbox holds two little-endian words, on separate cache lines:
 *
 * <pre>
 *    0  doorbells heard  written by the host
 *   64  probe            where the endpoint tries out atomics
 * </pre>
 *
 * A new endpoint also tries out its path there, on a whole packet's worth of zeros.
 *
 * @param credits how many doorbells may be rung and not yet heard
 */
record VerbsAnswer(PeerAddress host, long mailboxAddress, int mailboxKey, int credits) {
  static final int MAILBOX_BYTES = 128;
  static final int DOORBELLS_HEARD = 0;
  static final int PROBE = 64;

  private static final int BODY_BYTES = PeerAddress.BYTES + 14;

  static VerbsAnswer decode(byte[] message) {
    ByteBuffer body = Envelope.VERBS_ANSWER.open(message, BODY_BYTES);
    return new VerbsAnswer(
        PeerAddress.read(Envelope.VERBS_ANSWER, body),
        body.getLong(),
        body.getInt(),
        Short.toUnsignedInt(body.getShort()));
  }

  byte[] encode() {
    return host.write(Envelope.VERBS_ANSWER.create(BODY_BYTES))
        .putLong(mailboxAddress)
        .putInt(mailboxKey)
        .putShort((short) credits)
        .array();
  }
}
