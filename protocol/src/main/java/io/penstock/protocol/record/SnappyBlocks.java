package io.penstock.protocol.record;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.xerial.snappy.Snappy;

/**
 * Reads Snappy as one raw block (librdkafka) or in xerial's framing (Java). The library's own
 * stream is not used because it allocates whatever length its input claims.
 */
final class SnappyBlocks extends InputStream {
  /** {@code 0x82 "SNAPPY" 0}, which two version numbers follow. */
  private static final long XERIAL_MAGIC = 0x82534e4150505900L;

  private static final int XERIAL_HEADER_BYTES = 16;

  /** Snappy's densest element turns three bytes into 64. */
  private static final long MAX_EXPANSION = 22;

  private final ByteBuffer source;
  private final boolean framed;
  private byte[] packed = new byte[0];
  private byte[] block = new byte[0];
  private int position;
  private int limit;

  SnappyBlocks(ByteBuffer source) {
    this.source = source;
    this.framed = atXerialHeader();
  }

  @Override
  public int read() throws IOException {
    return fill() ? block[position++] & 0xff : -1;
  }

  @Override
  public int read(byte[] target, int from, int length) throws IOException {
    if (!fill()) {
      return -1;
    }
    int taken = Math.min(length, limit - position);
    System.arraycopy(block, position, target, from, taken);
    position += taken;
    return taken;
  }

  private boolean fill() throws IOException {
    while (position == limit && source.hasRemaining()) {
      if (framed && atXerialHeader()) {
        source.position(source.position() + XERIAL_HEADER_BYTES);
      } else {
        expand(framed ? source.getInt() : source.remaining());
      }
    }
    return position < limit;
  }

  private void expand(int packedBytes) throws IOException {
    if (packedBytes <= 0 || packedBytes > source.remaining()) {
      throw new IOException("a block's length is false");
    }
    if (packed.length < packedBytes) {
      packed = new byte[packedBytes];
    }
    source.get(packed, 0, packedBytes);
    int blockBytes = Snappy.uncompressedLength(packed, 0, packedBytes);
    if (blockBytes < 0 || blockBytes > packedBytes * MAX_EXPANSION) {
      throw new IOException("a block's decompressed length is false");
    }
    if (blockBytes > Batch.MAX_DECOMPRESSED_BYTES) {
      throw Decompressor.tooLarge();
    }
    if (block.length < blockBytes) {
      block = new byte[blockBytes];
    }
    position = 0;
    limit = Snappy.uncompress(packed, 0, packedBytes, block, 0);
  }

  private boolean atXerialHeader() {
    return source.remaining() >= XERIAL_HEADER_BYTES
        && source.getLong(source.position()) == XERIAL_MAGIC;
  }
}
