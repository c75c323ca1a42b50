package io.penstock.rdma.verbs;

import io.penstock.rdma.wire.Envelope;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * An endpoint's address, and which of the host's it has chosen.
 *
 * <pre>
 *    0  the endpoint  32 bytes
 *   32  target        16 bytes, in IPv6 form; zeros for the listener's
 * </pre>
 */
record VerbsOffer(PeerAddress from, Optional<InetAddress> target) {
  private static final int BODY_BYTES = PeerAddress.BYTES + 16;

  static VerbsOffer decode(byte[] message) {
    ByteBuffer body = Envelope.VERBS_OFFER.open(message, BODY_BYTES);
    return new VerbsOffer(
        PeerAddress.read(Envelope.VERBS_OFFER, body),
        Optional.of(Gid.read(body).toAddress()).filter(address -> !address.isAnyLocalAddress()));
  }

  @SuppressWarnings("ByteBufferBackingArray") // An envelope is a whole array.
  byte[] encode() {
    ByteBuffer to = from.write(Envelope.VERBS_OFFER.create(BODY_BYTES));
    target.ifPresent(address -> Gid.of(address).write(to));
    return to.array();
  }
}
