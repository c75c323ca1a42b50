package io.penstock.link.network;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/** A socket without TLS. */
final class PlainPipe implements Pipe {
  private final SocketChannel socket;
  private final ByteBuffer arrived;
  private boolean full;

  /** {@code arrived} may be shared by the pipes of one thread. */
  PlainPipe(SocketChannel socket, ByteBuffer arrived) {
    this.socket = socket;
    this.arrived = arrived;
  }

  @Override
  public boolean read(Receiver receiver) throws IOException {
    int bytes = socket.read(arrived.clear());
    if (bytes < 0) {
      throw new EOFException();
    }
    receiver.onBytes(arrived.flip());
    return bytes == arrived.capacity();
  }

  @Override
  public boolean write(ByteBuffer[] buffers, int from, int count) throws IOException {
    if (count == 1) {
      socket.write(buffers[from]);
    } else {
      socket.write(buffers, from, count);
    }
    full = buffers[from + count - 1].hasRemaining();
    return !full;
  }

  @Override
  public void flush() {}

  @Override
  public boolean isFull() {
    return full;
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
