package io.penstock.link.network;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * A request as it goes on the wire. Any thread builds it, and then hands it to the network thread.
 *
 * <p>It lies in direct chunks, which a socket takes without another copy. Only a garbage collection
 * would free those, so all of a process's clients share a bounded pool, and use the heap beyond it.
 */
final class OutgoingFrame {
  private static final int CORRELATION_ID_POSITION = 8;

  /** Holds the longest header, whose client id has up to 32 KiB. */
  private static final int CHUNK_BYTES = 64 << 10;

  /** The pool never shrinks, and buildpacks limit a whole application's direct memory to 10 MiB. */
  private static final int MAX_DIRECT_CHUNKS = 64;

  /** A socket copies all the heap chunks that it is offered, however few it has room for. */
  private static final int CHUNKS_PER_WRITE = 16;

  private static final Deque<ByteBuffer> FREE = new ArrayDeque<>();
  private static int directChunks; // Guarded by FREE.

  private final int apiKey;
  private final int sizeBytes;
  private final ByteBuffer[] chunks;
  private int writtenChunks;

  /** Copies the remaining bytes of {@code body}, and leaves its position alone. */
  OutgoingFrame(int apiKey, int version, byte[] clientId, boolean tagged, ByteBuffer body) {
    int headerBytes = 2 * Integer.BYTES + 3 * Short.BYTES + clientId.length + (tagged ? 1 : 0);
    int frameBytes = Math.addExact(headerBytes, body.remaining());
    this.apiKey = apiKey;
    sizeBytes = frameBytes;
    chunks = new ByteBuffer[(frameBytes - 1) / CHUNK_BYTES + 1];
    for (int i = 0; i < chunks.length; i++) {
      chunks[i] = take(Math.min(CHUNK_BYTES, frameBytes - i * CHUNK_BYTES));
    }
    chunks[0].putInt(frameBytes - Integer.BYTES).putShort((short) apiKey).putShort((short) version);
    chunks[0].putInt(0).putShort((short) clientId.length).put(clientId);
    if (tagged) {
      chunks[0].put((byte) 0);
    }
    int position = body.position();
    for (ByteBuffer chunk : chunks) {
      int bytes = chunk.remaining();
      chunk.put(chunk.position(), body, position, bytes).rewind();
      position += bytes;
    }
  }

  private static ByteBuffer take(int bytes) {
    ByteBuffer direct = takeDirect();
    return direct == null ? ByteBuffer.allocate(bytes) : direct.clear().limit(bytes);
  }

  private static @Nullable ByteBuffer takeDirect() {
    synchronized (FREE) {
      if (!FREE.isEmpty() || directChunks == MAX_DIRECT_CHUNKS) {
        return FREE.poll();
      }
      directChunks++;
    }
    return ByteBuffer.allocateDirect(CHUNK_BYTES);
  }

  int apiKey() {
    return apiKey;
  }

  int sizeBytes() {
    return sizeBytes;
  }

  void setCorrelationId(int id) {
    chunks[0].putInt(CORRELATION_ID_POSITION, id);
  }

  /** Writes what the pipe takes, and returns whether the socket now has all of the frame. */
  boolean writeTo(Pipe pipe) throws IOException {
    while (writtenChunks < chunks.length) {
      int count = Math.min(CHUNKS_PER_WRITE, chunks.length - writtenChunks);
      if (!pipe.write(chunks, writtenChunks, count)) {
        return false;
      }
      writtenChunks += count;
    }
    return true;
  }

  /** To be called once, as the last use of the frame. */
  void release() {
    synchronized (FREE) {
      for (ByteBuffer chunk : chunks) {
        if (chunk.isDirect()) {
          FREE.push(chunk);
        }
      }
    }
  }
}
