package io.penstock.storage;

/** A batch boundary in a segment: earlier batches end below the offset, later ones do not. */
record Mark(long offset, int position) {
  /** The first byte of any segment. */
  static final Mark START = new Mark(0, 0);
}
