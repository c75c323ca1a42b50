package io.penstock.link.network;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.stress.FuzzTarget;
import io.penstock.stress.Inputs;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;

/** A connection's bytes, which arrive in pieces whose size the first byte picks. */
final class ReplyFramesFuzz implements FuzzTarget {
  private static final int LARGEST_PIECE_BYTES = 100;

  @Override
  public List<byte[]> seeds() {
    ByteBuffer stream = ByteBuffer.allocate(20).putInt(4).putInt(1).putInt(8).putInt(2).putInt(3);
    return List.of(Inputs.choosing(0, stream.array()), Inputs.choosing(50, stream.array()));
  }

  @Override
  public boolean accepts(byte[] input) throws IOException {
    int pieceBytes = 1 + Inputs.choice(input, LARGEST_PIECE_BYTES);
    byte[] stream = Inputs.rest(input);
    ByteBuffer reframed = ByteBuffer.allocate(stream.length);
    var frames =
        new ReplyFrames(
            (correlationId, body) ->
                reframed.putInt(Integer.BYTES + body.remaining()).putInt(correlationId).put(body));
    try {
      for (int at = 0; at < stream.length; at += pieceBytes) {
        frames.onBytes(ByteBuffer.wrap(stream, at, Math.min(pieceBytes, stream.length - at)));
      }
    } catch (ProtocolException _) {
      // What came before it must still be right.
    }
    ByteBuffer rest = ByteBuffer.wrap(stream).position(reframed.position());
    assertThat(reframed.flip()).isEqualTo(ByteBuffer.wrap(stream, 0, rest.position()));
    if (rest.remaining() >= Integer.BYTES) {
      int size = rest.getInt();
      assertThat(size < Integer.BYTES || size > rest.remaining()).as("no reply is left").isTrue();
    }
    return reframed.limit() == stream.length;
  }

  /** The last reply may claim the 8 MiB that a peer is trusted with. */
  @Override
  public long allowedBytes(byte[] input) {
    return (8 << 20) + FuzzTarget.super.allowedBytes(input);
  }
}
