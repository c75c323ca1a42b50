package io.penstock.broker.network;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.ArrayDeque;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/**
 * Cuts one connection's bytes into frames. A frame's buffer grows with the bytes that have arrived,
 * never with the size that the client claims.
 */
final class FrameAssembler {
  private static final int MIN_CAPACITY_BYTES = 512;
  private static final int EAGER_GROWTH = 16;
  private static final int MAX_EAGER_BYTES = 2 << 20;

  private final ByteBufAllocator allocator;
  private final MemoryBudget.Account account;
  private final ArrayDeque<ByteBuf> input = new ArrayDeque<>();
  private int prefixBytes;
  private int frameBytes;
  private @Nullable ByteBuf partial;
  private @Nullable ByteBuf lent;

  FrameAssembler(ByteBufAllocator allocator, MemoryBudget.Account account) {
    this.allocator = allocator;
    this.account = account;
  }

  /** The unfilled end of the current frame, if any, for the socket to read into with no copy. */
  @Nullable ByteBuf lendSpace() {
    lent = null;
    if (partial != null && partial.isWritable() && input.isEmpty()) {
      lent = partial.retainedSlice(partial.writerIndex(), partial.writableBytes()).clear();
    }
    return lent;
  }

  /** Takes ownership of bytes from the socket. */
  @SuppressWarnings("ReferenceEquality") // ByteBuf.equals compares content.
  void add(ByteBuf bytes) {
    account.onReceived(bytes.readableBytes());
    if (bytes == lent && partial != null) {
      partial.writerIndex(partial.writerIndex() + bytes.readableBytes());
      bytes.release();
    } else {
      input.add(bytes);
    }
    lent = null;
  }

  /**
   * The next frame, or null if it needs more bytes or, when {@link #hasInput}, more memory.
   *
   * @param oldest whether no earlier request of the connection is unfinished
   * @throws InvalidRequestException if its size is not from 0 to {@code maxBytes}
   */
  @Nullable RequestFrame poll(int maxBytes, boolean oldest) {
    while (prefixBytes < Integer.BYTES || received() < frameBytes) {
      ByteBuf bytes = input.peek();
      if (bytes == null || (bytes.isReadable() && !consume(bytes, maxBytes, oldest))) {
        return null;
      }
      if (!bytes.isReadable()) {
        input.remove().release();
      }
    }
    RequestFrame frame =
        new RequestFrame(partial == null ? allocator.directBuffer(0, 0) : partial, account);
    partial = null;
    prefixBytes = 0;
    frameBytes = 0;
    return frame;
  }

  boolean hasInput() {
    return !input.isEmpty();
  }

  boolean isMidFrame() {
    return prefixBytes > 0;
  }

  /** The API key of the unfinished frame, or 0 until it has arrived. */
  short partialApiKey() {
    return partial == null || partial.writerIndex() < Short.BYTES ? 0 : partial.getShort(0);
  }

  void close() {
    input.forEach(ByteBuf::release);
    input.clear();
    if (partial != null) {
      new RequestFrame(partial, account).release();
      partial = null;
    }
  }

  private int received() {
    return partial == null ? 0 : partial.writerIndex();
  }

  private boolean consume(ByteBuf bytes, int maxBytes, boolean oldest) {
    if (prefixBytes < Integer.BYTES) {
      frameBytes = (frameBytes << Byte.SIZE) | bytes.readUnsignedByte();
      if (++prefixBytes == Integer.BYTES && (frameBytes < 0 || frameBytes > maxBytes)) {
        throw new InvalidRequestException(
            "a request claims %d bytes and the limit is %d; check the client's security.protocol,"
                    .formatted(Integer.toUnsignedLong(frameBytes), maxBytes)
                + " or see socket.request.max.bytes and queued.max.request.bytes");
      }
      return true;
    }
    ByteBuf target = partial != null && partial.isWritable() ? partial : grow(bytes, oldest);
    if (target == null) {
      return false;
    }
    target.writeBytes(bytes, Math.min(bytes.readableBytes(), target.writableBytes()));
    return true;
  }

  private @Nullable ByteBuf grow(ByteBuf bytes, boolean oldest) {
    boolean plentiful = account.isPlentiful();
    // When memory is short a frame starts small, so that its API key is known if it has to queue.
    long arrived = plentiful || partial != null ? (long) received() + bytes.readableBytes() : 0;
    // Growing eagerly saves an ordinary batch from being copied as it arrives.
    long eager = plentiful ? Math.min(arrived * EAGER_GROWTH, MAX_EAGER_BYTES) : 0;
    long wanted = Math.max(Math.max(2 * arrived, eager), MIN_CAPACITY_BYTES);
    int capacity = (int) Math.min(frameBytes, wanted);
    int extraBytes = capacity - received();
    boolean charged =
        oldest
            ? account.tryChargeOldest(extraBytes, partialApiKey())
            : account.tryCharge(extraBytes);
    if (!charged) {
      return null;
    }
    try {
      partial =
          partial == null
              ? allocator.directBuffer(capacity, frameBytes)
              : partial.capacity(capacity);
    } catch (OutOfMemoryError e) {
      account.refund(extraBytes);
      throw e;
    }
    return partial;
  }
}
