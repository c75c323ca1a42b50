package io.penstock.protocol.record;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4FrameOutputStream;
import net.jpountz.xxhash.XXHashFactory;
import org.apache.kafka.common.KafkaException;
import org.xerial.snappy.SnappyOutputStream;

/** Compresses a batch's records in the framing that Kafka's Java client writes. */
public final class Compressor {
  private static final int CHUNK_BYTES = 32 << 10;
  private static final int ZSTD_DEFAULT_LEVEL = 3;

  /** Kafka's default level for LZ4, which it takes to mean the fast compressor. */
  private static final int LZ4_FAST_LEVEL = 9;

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
    try (OutputStream out = open()) {
      byte[] chunk = new byte[Math.min(length, CHUNK_BYTES)];
      for (int done = 0; done < length; done += chunk.length) {
        int bytes = Math.min(chunk.length, length - done);
        source.get(position + done, chunk, 0, bytes);
        out.write(chunk, 0, bytes);
      }
    } catch (IOException e) {
      throw new KafkaException("Cannot compress with " + compression.configName(), e);
    }
    return sink.contents();
  }

  private OutputStream open() throws IOException {
    return switch (compression) {
      case NONE -> sink;
      case GZIP -> new LevelledGzip(sink, levelOr(Deflater.DEFAULT_COMPRESSION));
      case SNAPPY -> new SnappyOutputStream(sink);
      case LZ4 -> openLz4(levelOr(LZ4_FAST_LEVEL));
      case ZSTD ->
          new ZstdOutputStreamNoFinalizer(
              sink, RecyclingBufferPool.INSTANCE, levelOr(ZSTD_DEFAULT_LEVEL));
    };
  }

  private OutputStream openLz4(int lz4Level) throws IOException {
    LZ4Factory factory = LZ4Factory.fastestInstance();
    return new LZ4FrameOutputStream(
        sink,
        LZ4FrameOutputStream.BLOCKSIZE.SIZE_64KB,
        -1,
        lz4Level == LZ4_FAST_LEVEL ? factory.fastCompressor() : factory.highCompressor(lz4Level),
        XXHashFactory.fastestInstance().hash32(),
        LZ4FrameOutputStream.FLG.Bits.BLOCK_INDEPENDENCE);
  }

  private int levelOr(int defaultLevel) {
    return level == Compression.DEFAULT_LEVEL ? defaultLevel : level;
  }

  private static final class Sink extends ByteArrayOutputStream {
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
