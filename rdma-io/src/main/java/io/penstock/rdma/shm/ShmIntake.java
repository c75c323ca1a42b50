package io.penstock.rdma.shm;

import io.penstock.rdma.Intake;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Polls the header of a region, whose two words are on cache lines of their own:
 *
 * <pre>
 *    0  bytes published                        written by the peer
 *  128  not 0 when the host wants a doorbell   written by the host, which never reads it back
 * </pre>
 */
final class ShmIntake implements Intake {
  static final int PUBLISHED = 0;
  static final int SLEEPING = 128;

  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final ByteBuffer header;
  private final Supplier<byte[]> grants;
  private final Consumer<Intake> onClose;
  private boolean sleeping = true;

  ShmIntake(ByteBuffer header, Supplier<byte[]> grants, Consumer<Intake> onClose) {
    this.header = header;
    this.grants = grants;
    this.onClose = onClose;
    WORD.set(header, SLEEPING, 1L);
  }

  @Override
  public byte[] grant() {
    return grants.get();
  }

  @Override
  public long poll() {
    if (sleeping) {
      sleeping = false;
      WORD.set(header, SLEEPING, 0L);
    }
    // Acquire, or the bytes could be read before the count that announces them.
    return (long) WORD.getAcquire(header, PUBLISHED);
  }

  @Override
  public long sleep() {
    sleeping = true;
    // Volatile: the peer writes the count and then reads the flag. Were our read of the count to
    // pass our write of the flag, each could miss the other.
    WORD.setVolatile(header, SLEEPING, 1L);
    return (long) WORD.getVolatile(header, PUBLISHED);
  }

  @Override
  public void close() {
    onClose.accept(this);
  }
}
