package io.penstock.protocol.record;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import net.jpountz.lz4.LZ4FrameInputStream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.RecordTooLargeException;

/** Streams one batch's records, up to {@link Batch#MAX_DECOMPRESSED_BYTES}. */
final class Decompressor implements AutoCloseable {
  private final Compression compression;
  private final InputStream in;
  private long totalBytes;

  Decompressor(Compression compression, ByteBuffer records) {
    this.compression = compression;
    try {
      in =
          switch (compression) {
            case NONE -> new Source(records);
            case GZIP -> new GZIPInputStream(new Source(records), 8 << 10);
            case SNAPPY -> new SnappyBlocks(records);
            case LZ4 -> Lz4.open(new Source(records));
            case ZSTD -> Zstd.open(new Source(records));
          };
    } catch (IOException | RuntimeException e) {
      throw corrupt(e);
    }
  }

  /** Fills the range, or returns fewer bytes if the records end first. */
  int read(byte[] target, int from, int length) {
    int bytes;
    try {
      bytes = in.readNBytes(target, from, length);
    } catch (IOException | RuntimeException e) {
      // The codecs report bad input with assorted unchecked exceptions.
      throw corrupt(e);
    }
    totalBytes += bytes;
    if (totalBytes > Batch.MAX_DECOMPRESSED_BYTES) {
      throw tooLarge();
    }
    return bytes;
  }

  @Override
  public void close() {
    try {
      in.close();
    } catch (IOException e) {
      throw corrupt(e);
    }
  }

  static RecordTooLargeException tooLarge() {
    return new RecordTooLargeException(
        "The batch decompresses to more than "
            + Batch.MAX_DECOMPRESSED_BYTES
            + " bytes: send smaller batches");
  }

  private KafkaException corrupt(Exception cause) {
    return cause instanceof KafkaException known
        ? known
        : new CorruptRecordException(
            "The batch is not valid " + compression.configName() + ": " + cause.getMessage(),
            cause);
  }

  /** Apart, since verifying a class loads the streams it makes, and a codec may be left out. */
  private static final class Lz4 {
    static InputStream open(InputStream in) throws IOException {
      // One frame only, since Kafka's consumer would not read a second.
      return new LZ4FrameInputStream(in, true);
    }
  }

  private static final class Zstd {
    static InputStream open(InputStream in) throws IOException {
      return new ZstdInputStreamNoFinalizer(in, RecyclingBufferPool.INSTANCE);
    }
  }

  private static final class Source extends InputStream {
    private final ByteBuffer bytes;

    Source(ByteBuffer bytes) {
      this.bytes = bytes;
    }

    @Override
    public int read() {
      return bytes.hasRemaining() ? bytes.get() & 0xff : -1;
    }

    @Override
    public int read(byte[] target, int from, int length) {
      if (length > 0 && !bytes.hasRemaining()) {
        return -1;
      }
      int taken = Math.min(length, bytes.remaining());
      bytes.get(target, from, taken);
      return taken;
    }

    @Override
    public int available() {
      return bytes.remaining();
    }
  }
}
