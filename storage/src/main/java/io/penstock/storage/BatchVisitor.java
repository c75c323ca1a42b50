package io.penstock.storage;

import java.nio.ByteBuffer;
import java.nio.file.Path;

/** Sees each good batch in order. */
@FunctionalInterface
public interface BatchVisitor {
  /** The batch runs from zero to the buffer's limit, and is valid only during the call. */
  void visit(Path file, int position, ByteBuffer batch);
}
