package io.penstock.broker.network;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;

/** Has the socket read straight into the frame that is being assembled, when there is one. */
final class FrameReceiveAllocator extends DefaultMaxMessagesRecvByteBufAllocator {
  // The largest size that Netty's pool caches per thread.
  private static final int READ_BYTES = 32 << 10;

  private final FrameAssembler assembler;

  FrameReceiveAllocator(FrameAssembler assembler) {
    this.assembler = assembler;
  }

  @Override
  public ExtendedHandle newHandle() {
    return new MaxMessageHandle() {
      @Override
      public int guess() {
        return READ_BYTES;
      }

      @Override
      public ByteBuf allocate(ByteBufAllocator allocator) {
        ByteBuf space = assembler.lendSpace();
        return space == null ? super.allocate(allocator) : space;
      }
    };
  }
}
