package io.penstock.link.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.Random;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two pipes, joined by a seeded socket that takes and gives any number of bytes, or none. */
class TlsPipeTest {
  private static final int MESSAGE_BYTES = 400_000;
  private static final int MAX_STEPS = 200_000;

  private final class End implements ByteChannel {
    final SSLEngine engine = LoopbackKeys.context().createSSLEngine();
    final ByteBuffer inbox = ByteBuffer.allocate(30_000);
    final ByteBuffer received = ByteBuffer.allocate(MESSAGE_BYTES);
    final byte[] message = new byte[MESSAGE_BYTES];
    final ByteBuffer[] parts;
    final TlsPipe pipe;
    End peer;

    End(String protocol, boolean client) throws IOException {
      random.nextBytes(message);
      int cut = random.nextInt(MESSAGE_BYTES);
      parts =
          new ByteBuffer[] {
            ByteBuffer.wrap(message, 0, cut), ByteBuffer.wrap(message, cut, MESSAGE_BYTES - cut)
          };
      engine.setUseClientMode(client);
      engine.setEnabledProtocols(new String[] {protocol});
      pipe = new TlsPipe(this, engine, decrypted);
    }

    void step() throws IOException {
      if (random.nextBoolean()) {
        pipe.read(received::put);
      } else {
        pipe.write(parts, 0, parts.length);
      }
    }

    @Override
    public int read(ByteBuffer to) {
      int bytes = moveSome(inbox.flip(), to);
      inbox.compact();
      return bytes;
    }

    @Override
    public int write(ByteBuffer from) {
      return moveSome(from, peer.inbox);
    }

    @Override
    public boolean isOpen() {
      return true;
    }

    @Override
    public void close() {}
  }

  private final ByteBuffer decrypted = ByteBuffer.allocate(TlsPipe.BUFFER_BYTES);
  private final Random random = new Random(7);
  private End client;
  private End server;

  private int moveSome(ByteBuffer from, ByteBuffer to) {
    int most = random.nextInt(1 << random.nextInt(17));
    int bytes = Math.min(most, Math.min(from.remaining(), to.remaining()));
    to.put(from.slice(from.position(), bytes));
    from.position(from.position() + bytes);
    return bytes;
  }

  private void join(String protocol) throws IOException {
    client = new End(protocol, true);
    server = new End(protocol, false);
    client.peer = server;
    server.peer = client;
  }

  private void exchange(boolean rekeying) throws IOException {
    for (int step = 0; client.received.hasRemaining() || server.received.hasRemaining(); step++) {
      assertThat(step).isLessThan(MAX_STEPS);
      (random.nextBoolean() ? client : server).step();
      if (rekeying && random.nextInt(100) == 0 && isSettled(client) && isSettled(server)) {
        server.engine.beginHandshake();
      }
    }
    assertThat(client.received.array()).isEqualTo(server.message);
    assertThat(server.received.array()).isEqualTo(client.message);
  }

  private static boolean isSettled(End end) {
    return end.received.position() > 0
        && end.engine.getHandshakeStatus() == HandshakeStatus.NOT_HANDSHAKING;
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
  void bytesCrossHoweverTheyAreCutAndWheneverKeysChange(String protocol) throws IOException {
    for (int round = 0; round < 10; round++) {
      join(protocol);
      exchange(round > 1);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
  void aDamagedRecordIsNeverDelivered(String protocol) throws IOException {
    join(protocol);
    exchange(false);
    ByteBuffer[] more = {ByteBuffer.allocate(100)};
    while (!server.pipe.write(more, 0, 1)) {}
    int last = client.inbox.position() - 1;
    client.inbox.put(last, (byte) ~client.inbox.get(last));
    assertThatThrownBy(
            () -> {
              for (int step = 0; step < MAX_STEPS; step++) {
                client.pipe.read(bytes -> assertThat(bytes.remaining()).isZero());
              }
            })
        .isInstanceOf(SSLException.class);
  }
}
