package io.penstock.rdma.linux;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Reaches memory by its address, as a card does. */
public final class AnyMemory {
  private AnyMemory() {}

  public static ByteBuffer at(long address, int lengthBytes) {
    return lengthBytes == 0
        ? ByteBuffer.allocate(0)
        : Bindings.get().view(address, lengthBytes).bytes().order(ByteOrder.nativeOrder());
  }
}
