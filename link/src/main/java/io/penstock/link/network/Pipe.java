package io.penstock.link.network;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The bytes of a socket, in the clear or through TLS. Used on the network thread; never waits. */
interface Pipe extends Closeable {
  interface Receiver {
    /** Must take all of {@code bytes}, whose buffer is reused. */
    void onBytes(ByteBuffer bytes) throws IOException;
  }

  /**
   * Reads the socket once, and holds back nothing that it can deliver.
   *
   * @return whether more is likely to be waiting
   * @throws java.io.EOFException if the peer has closed the connection
   */
  boolean read(Receiver receiver) throws IOException;

  /** Writes what it can. Until it returns true, it is to be called with the same buffers. */
  boolean write(ByteBuffer[] buffers, int from, int count) throws IOException;

  /** Writes what the pipe has to say for itself. */
  void flush() throws IOException;

  /** Whether writing waits for room in the socket, and not for a word from the peer. */
  boolean isFull();
}
