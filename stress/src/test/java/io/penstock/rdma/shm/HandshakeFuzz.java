package io.penstock.rdma.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.rdma.Access;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.verbs.VerbsHandshakes;
import io.penstock.stress.FuzzTarget;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;

/** The handshakes and grants of both transports. Every parser gets every input. */
public final class HandshakeFuzz implements FuzzTarget {
  /** One kind of message. */
  public record Format<T>(T sample, Function<T, byte[]> encode, Function<byte[], T> decode) {
    byte[] seed() {
      return encode.apply(sample);
    }

    boolean accepts(byte[] input) {
      T value;
      try {
        value = decode.apply(input);
      } catch (TransportException e) {
        assertThat(e.reason()).isEqualTo(TransportException.Reason.MALFORMED);
        return false;
      }
      assertThat(decode.apply(encode.apply(value))).isEqualTo(value);
      return true;
    }
  }

  private final List<Format<?>> formats = new ArrayList<>(VerbsHandshakes.formats());

  HandshakeFuzz() {
    var id = new UUID(1, 2);
    var grant = new ShmGrant(1, 4096, 64, Access.READ_WRITE, true);
    formats.add(
        new Format<>(new ShmAnswer(id, id, id, true), ShmAnswer::encode, ShmAnswer::decode));
    formats.add(new Format<>(grant, ShmGrant::encode, ShmGrant::decode));
  }

  @Override
  public List<byte[]> seeds() {
    return formats.stream().map(Format::seed).toList();
  }

  @Override
  public boolean accepts(byte[] input) {
    long takers = formats.stream().filter(format -> format.accepts(input)).count();
    assertThat(takers).as("kinds that it passes for").isLessThan(2);
    return takers == 1;
  }
}
