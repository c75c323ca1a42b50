package io.penstock.storage.segment;

/** A batch boundary in a segment: earlier batches end below the offset, later ones do not. */
public record Mark(long offset, int position) {
  /** The first byte of any segment. */
  public static final Mark START = new Mark(0, 0);
}
