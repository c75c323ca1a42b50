package io.penstock.protocol.record;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;
import org.apache.kafka.common.KafkaException;
import org.xerial.snappy.SnappyOutputStream;

/** Compresses a batch's records in the framing that Kafka's Java client writes. */
public final class Compressor {
  private static final int CHUNK_BYTES = 32 << 10;
  private static final int ZSTD_DEFAULT_LEVEL = 3;

  /** Kafka's default level for LZ4, which it takes to mean the fast compressor. */
  private static final int LZ4_FAST_LEVEL = 9;

  /**
   * The magic number, "version 1, independent blocks", "of 64 KiB", and a checksum of those two.
   */
  private static final byte[] LZ4_FRAME_START = {0x04, 0x22, 0x4d, 0x18, 0x60, 0x40, (byte) 0x82};

  private static final int LZ4_BLOCK_BYTES = 64 << 10;
  private static final int LZ4_STORED_PLAIN = 1 << 31;

  private final Compression compression;
  private final int level;
  private final Sink sink = new Sink();

  public Compressor(Compression compression, int level) {
    this.compression = compression;
    this.level = level;
  }

  /**
   * Compresses a plain batch where it lies, and returns its size. Its CRC is left to the caller.
   * Records that compression would push past {@code maxBytes} stay as they are.
   */
  public int compressBatch(ByteBuffer buffer, int position, int maxBytes) {
    int plainBytes = Batch.sizeBytes(buffer, position);
    int recordsBytes = plainBytes - Batch.HEADER_BYTES;
    if (compression == Compression.NONE || recordsBytes > Batch.MAX_DECOMPRESSED_BYTES) {
      return plainBytes;
    }
    ByteBuffer packed = compress(buffer, position + Batch.HEADER_BYTES, recordsBytes);
    int packedBytes = Batch.HEADER_BYTES + packed.limit();
    if (packedBytes > maxBytes) {
      return plainBytes;
    }
    buffer.put(position + Batch.HEADER_BYTES, packed, 0, packed.limit());
    buffer.putInt(position + Batch.LENGTH, packedBytes - Batch.PREFIX_BYTES);
    buffer.putShort(position + Batch.ATTRIBUTES, (short) compression.id());
    return packedBytes;
  }

  /** Returns the compressed bytes, from position zero, valid until the next call. */
  ByteBuffer compress(ByteBuffer source, int position, int length) {
    sink.reset();
    try {
      switch (compression) {
        case NONE -> copy(source, position, length, sink);
        case GZIP ->
            copy(
                source,
                position,
                length,
                new LevelledGzip(sink, levelOr(Deflater.DEFAULT_COMPRESSION)));
        case SNAPPY -> copy(source, position, length, Snappy.open(sink));
        case LZ4 -> writeLz4(source, position, length);
        case ZSTD -> copy(source, position, length, Zstd.open(sink, levelOr(ZSTD_DEFAULT_LEVEL)));
      }
    } catch (IOException e) {
      throw new KafkaException("Cannot compress with " + compression.configName(), e);
    }
    return sink.contents();
  }

  private static void copy(ByteBuffer source, int position, int length, OutputStream out)
      throws IOException {
    try (out) {
      if (source.hasArray()) {
        out.write(source.array(), source.arrayOffset() + position, length);
        return;
      }
      byte[] chunk = new byte[Math.min(length, CHUNK_BYTES)];
      for (int done = 0; done < length; done += chunk.length) {
        int bytes = Math.min(chunk.length, length - done);
        source.get(position + done, chunk, 0, bytes);
        out.write(chunk, 0, bytes);
      }
    }
  }

  /** The library's stream would allocate two blocks for each batch, however small the batch is. */
  private void writeLz4(ByteBuffer source, int position, int length) {
    LZ4Factory factory = LZ4Factory.fastestInstance();
    int lz4Level = levelOr(LZ4_FAST_LEVEL);
    LZ4Compressor lz4 =
        lz4Level == LZ4_FAST_LEVEL ? factory.fastCompressor() : factory.highCompressor(lz4Level);
    sink.writeBytes(LZ4_FRAME_START);
    for (int done = 0; done < length; done += LZ4_BLOCK_BYTES) {
      int plainBytes = Math.min(LZ4_BLOCK_BYTES, length - done);
      int maxBytes = lz4.maxCompressedLength(plainBytes);
      ByteBuffer block = sink.reserve(Integer.BYTES + maxBytes).order(ByteOrder.LITTLE_ENDIAN);
      int bytes = lz4.compress(source, position + done, plainBytes, block, Integer.BYTES, maxBytes);
      if (bytes < plainBytes) {
        block.putInt(0, bytes);
      } else {
        block.putInt(0, plainBytes | LZ4_STORED_PLAIN);
        block.put(Integer.BYTES, source, position + done, plainBytes);
      }
      sink.commit(Integer.BYTES + Math.min(bytes, plainBytes));
    }
    sink.writeBytes(new byte[Integer.BYTES]); // A block of no bytes ends the frame.
  }

  private int levelOr(int defaultLevel) {
    return level == Compression.DEFAULT_LEVEL ? defaultLevel : level;
  }

  /** Apart, since verifying a class loads the streams it makes, and a codec may be left out. */
  private static final class Snappy {
    static OutputStream open(OutputStream out) {
      return new SnappyOutputStream(out);
    }
  }

  private static final class Zstd {
    static OutputStream open(OutputStream out, int level) throws IOException {
      return new ZstdOutputStreamNoFinalizer(out, RecyclingBufferPool.INSTANCE, level);
    }
  }

  private static final class Sink extends ByteArrayOutputStream {
    /** Room after the contents, to be filled and then committed. */
    ByteBuffer reserve(int bytes) {
      if (bytes > buf.length - count) {
        buf = Arrays.copyOf(buf, Math.max(count + bytes, 2 * buf.length));
      }
      return ByteBuffer.wrap(buf).slice(count, bytes);
    }

    void commit(int bytes) {
      count += bytes;
    }

    ByteBuffer contents() {
      return ByteBuffer.wrap(buf, 0, count);
    }
  }

  private static final class LevelledGzip extends GZIPOutputStream {
    LevelledGzip(OutputStream out, int level) throws IOException {
      super(out, 8 << 10);
      def.setLevel(level);
    }
  }
}
