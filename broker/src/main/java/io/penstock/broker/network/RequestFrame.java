package io.penstock.broker.network;

import io.netty.buffer.ByteBuf;

/** One whole request without its size prefix, charged to its connection until released. */
record RequestFrame(ByteBuf bytes, MemoryBudget.Account account) {
  /** The API key, or -1 if the frame is too short to have one. */
  short apiKey() {
    return bytes.readableBytes() < Short.BYTES ? -1 : bytes.getShort(0);
  }

  void release() {
    account.refund(bytes.capacity());
    bytes.release();
  }
}
