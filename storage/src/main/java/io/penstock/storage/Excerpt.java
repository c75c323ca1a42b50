package io.penstock.storage;

import java.nio.ByteBuffer;

/**
 * What one replica gives another for a repair.
 *
 * @param startOffset where its log starts, or -1 if that is unknown
 * @param endOffset where its log ends, or -1 if that is unknown
 * @param batches consecutive batches, from the first that ends after the wanted offset; none if
 *     that one is damaged or missing
 */
public record Excerpt(long startOffset, long endOffset, ByteBuffer batches) {
  public static final Excerpt NONE = new Excerpt(-1, -1, ByteBuffer.allocate(0));

  /** An excerpt ends with the batch that reaches this size. */
  public static final int BYTES = 1 << 20;
}
