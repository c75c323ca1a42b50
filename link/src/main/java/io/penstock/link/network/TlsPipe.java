package io.penstock.link.network;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;

/**
 * TLS over a socket. The first handshake, a later one and a key update all go the same way: after
 * each step the engine gets what it asks for, unless that is a word from the peer.
 *
 * <p>A failure that trying again will not mend is an {@link SSLHandshakeException}. The buffers are
 * on the heap, where the JDK's ciphers work without a copy.
 */
final class TlsPipe implements Pipe {
  /** Holds a few records, and the largest that the JDK accepts. */
  static final int BUFFER_BYTES = 68 << 10;

  /** Reached only if a peer keeps asking for answers that it does not read. */
  private static final int MAX_UNSENT_BYTES = 1 << 20;

  private static final int FIRST_RECORD_TYPE = 20;
  private static final int LAST_RECORD_TYPE = 24;

  /** The peer's first byte begins no TLS record. */
  static final class NotTlsException extends SSLHandshakeException {
    NotTlsException() {
      super("not a TLS record");
    }
  }

  private final ByteChannel socket;
  private final SSLEngine engine;
  private final ByteBuffer decrypted;
  private final ByteBuffer[] nothing = {ByteBuffer.allocate(0)};

  // Between calls, each holds its bytes from zero to its position.
  private final ByteBuffer arrived = ByteBuffer.allocate(BUFFER_BYTES);
  private ByteBuffer unsent = ByteBuffer.allocate(BUFFER_BYTES);

  private boolean heardFromPeer;
  private boolean accepted;

  /** {@code decrypted}, of {@link #BUFFER_BYTES}, may be shared by the pipes of one thread. */
  TlsPipe(ByteChannel socket, SSLEngine engine, ByteBuffer decrypted) throws IOException {
    this.socket = socket;
    this.engine = engine;
    this.decrypted = decrypted;
    engine.beginHandshake();
    serveEngine();
  }

  @Override
  public boolean read(Receiver receiver) throws IOException {
    if (socket.read(arrived) < 0) {
      throw new EOFException();
    }
    boolean filled = !arrived.hasRemaining();
    arrived.flip();
    if (!heardFromPeer && arrived.hasRemaining()) {
      heardFromPeer = true;
      if (arrived.get(0) < FIRST_RECORD_TYPE || arrived.get(0) > LAST_RECORD_TYPE) {
        throw new NotTlsException();
      }
    }
    try {
      while (arrived.hasRemaining() && decryptRecord(receiver)) {}
    } catch (SSLException e) {
      throw isRefusal(e) ? asHandshakeFailure(e) : e;
    }
    if (!arrived.compact().hasRemaining()) {
      throw new SSLException("A TLS record is larger than " + BUFFER_BYTES + " bytes");
    }
    return filled;
  }

  /** Returns false if the next record has not all arrived. */
  private boolean decryptRecord(Receiver receiver) throws IOException {
    SSLEngineResult result = engine.unwrap(arrived, decrypted.clear());
    if (result.bytesProduced() > 0) {
      accepted = true;
      receiver.onBytes(decrypted.flip());
    }
    check(result);
    boolean served = serveEngine();
    return served || result.bytesConsumed() > 0 || result.bytesProduced() > 0;
  }

  /**
   * In TLS 1.3 a broker judges the client's certificate after the client's handshake has ended, and
   * Java 17 reports its verdict as any other alert.
   */
  private boolean isRefusal(SSLException failure) {
    return !accepted && String.valueOf(failure.getMessage()).contains("Received fatal alert");
  }

  private static SSLException asHandshakeFailure(SSLException cause) {
    SSLException failure = new SSLHandshakeException(cause.getMessage());
    failure.initCause(cause);
    return failure;
  }

  /** Runs the engine's tasks and takes its messages. Returns whether it had any. */
  private boolean serveEngine() throws IOException {
    for (boolean served = false; ; served = true) {
      switch (engine.getHandshakeStatus()) {
        case NEED_TASK -> engine.getDelegatedTask().run();
        case NEED_WRAP -> {
          makeRoom();
          check(engine.wrap(nothing, unsent));
        }
        default -> {
          return served;
        }
      }
    }
  }

  /**
   * An engine with something to say decrypts nothing. Waiting for room in the socket instead would
   * deadlock with a peer that writes before it reads.
   */
  private void makeRoom() throws SSLException {
    if (hasRoomForRecord()) {
      return;
    } else if (unsent.capacity() >= MAX_UNSENT_BYTES) {
      throw new SSLException("The peer does not read the TLS messages that it asks for");
    }
    unsent = ByteBuffer.allocate(unsent.capacity() + BUFFER_BYTES).put(unsent.flip());
  }

  private boolean hasRoomForRecord() {
    return unsent.remaining() >= engine.getSession().getPacketBufferSize();
  }

  private static void check(SSLEngineResult result) throws IOException {
    if (result.getStatus() == Status.CLOSED) {
      throw new EOFException();
    } else if (result.getStatus() == Status.BUFFER_OVERFLOW) {
      throw new SSLException("A TLS record does not fit its buffer");
    }
  }

  @Override
  public boolean write(ByteBuffer[] buffers, int from, int count) throws IOException {
    ByteBuffer last = buffers[from + count - 1];
    flush();
    while (!isFull() && last.hasRemaining()) {
      boolean moved;
      do {
        SSLEngineResult result = engine.wrap(buffers, from, count, unsent);
        check(result);
        moved = serveEngine() || result.bytesProduced() > 0;
      } while (moved && last.hasRemaining() && hasRoomForRecord());
      flush();
      if (!moved) {
        return false; // The handshake waits for the peer.
      }
    }
    return !isFull();
  }

  @Override
  public void flush() throws IOException {
    if (unsent.position() > 0) {
      try {
        socket.write(unsent.flip());
      } finally {
        unsent.compact();
      }
    }
  }

  @Override
  public boolean isFull() {
    return unsent.position() > 0;
  }

  /** Tells the peer why, if the socket has room: a peer that has stalled is not waited for. */
  @Override
  public void close() throws IOException {
    try (socket) {
      engine.closeOutbound();
      while (hasRoomForRecord() && engine.wrap(nothing, unsent).bytesProduced() > 0) {}
      flush();
    }
  }
}
