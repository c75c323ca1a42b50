package io.penstock.protocol.record;

import io.penstock.stress.Inputs;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Compressed batches. The first byte names a codec to apply after the mutation, which gets broken
 * records past the codec's own checks, or none, to break the compressed bytes themselves.
 */
final class CompressedBatchFuzz extends BatchFuzz {
  private static final Compression[] CODECS = Compression.values();

  @Override
  public List<byte[]> seeds() {
    List<byte[]> seeds = new ArrayList<>();
    for (Compression codec : CODECS) {
      seeds.add(Inputs.choosing(0, Inputs.bytes(Inputs.batch(codec, 8, -1, -1))));
      seeds.add(Inputs.choosing(codec.id(), super.seeds().get(1)));
    }
    return seeds;
  }

  @Override
  public boolean accepts(byte[] input) {
    Compression codec = CODECS[Inputs.choice(input, CODECS.length)];
    ByteBuffer batch = ByteBuffer.wrap(Inputs.rest(input));
    int recordsBytes = batch.limit() - Batch.HEADER_BYTES;
    if (codec != Compression.NONE && recordsBytes > 0) {
      var compressor = new Compressor(codec, Compression.DEFAULT_LEVEL);
      byte[] packed = Inputs.bytes(compressor.compress(batch, Batch.HEADER_BYTES, recordsBytes));
      batch = ByteBuffer.wrap(Inputs.join(Inputs.bytes(batch.limit(Batch.HEADER_BYTES)), packed));
      setCodec(batch, codec);
    }
    return accepts(batch);
  }

  /** A buffer that doubles up to the limit, and the codecs' own. */
  @Override
  public long allowedBytes(byte[] input) {
    return 3L * Batch.MAX_DECOMPRESSED_BYTES;
  }
}
