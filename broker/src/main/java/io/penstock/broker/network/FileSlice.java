package io.penstock.broker.network;

import io.netty.buffer.ByteBuf;
import io.netty.channel.DefaultFileRegion;
import io.netty.handler.stream.ChunkedNioFile;
import java.io.EOFException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.record.internal.RecordsSend;

/**
 * Batches in a response that go from a file to the socket without passing through the broker's
 * memory, unless TLS needs them to.
 */
public final class FileSlice implements BaseRecords {
  private static final int TLS_CHUNK_BYTES = 16 << 10;

  private final FileChannel file;
  private final long position;
  private final int sizeBytes;
  private final Runnable onRelease;
  private boolean released;

  /** A slice of a file that stays open until {@code onRelease} runs. */
  public FileSlice(FileChannel file, long position, int sizeBytes, Runnable onRelease) {
    this.file = file;
    this.position = position;
    this.sizeBytes = sizeBytes;
    this.onRelease = onRelease;
  }

  /** Gives up the file. The network does this for every slice in a response that it was given. */
  public void release() {
    if (!released) {
      released = true;
      onRelease.run();
    }
  }

  @Override
  public int sizeInBytes() {
    return sizeBytes;
  }

  @Override
  public RecordsSend<? extends BaseRecords> toSend() {
    throw new UnsupportedOperationException("Netty sends a slice, not Kafka's network layer");
  }

  void copyTo(ByteBuf target) throws IOException {
    for (int copied = 0; copied < sizeBytes; ) {
      int read = target.writeBytes(file, position + copied, sizeBytes - copied);
      if (read < 0) {
        throw new EOFException("A segment ends before position " + (position + sizeBytes));
      }
      copied += read;
    }
  }

  /** What to write to a channel. Netty would close the file afterwards, but it is shared. */
  Object toMessage(boolean encrypted) throws IOException {
    if (encrypted) {
      return new ChunkedNioFile(file, position, sizeBytes, TLS_CHUNK_BYTES) {
        @Override
        public void close() {}
      };
    }
    return new DefaultFileRegion(file, position, sizeBytes) {
      @Override
      protected void deallocate() {}
    };
  }
}
