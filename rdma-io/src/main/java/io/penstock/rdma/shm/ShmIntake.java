package io.penstock.rdma.shm;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.penstock.rdma.Intake;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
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
  static final long PUBLISHED = 0;
  static final long SLEEPING = 128;

  private static final VarHandle WORD = JAVA_LONG.varHandle();

  private final MemorySegment header;
  private final Supplier<byte[]> grants;
  private final Consumer<Intake> onClose;
  private boolean sleeping = true;

  ShmIntake(MemorySegment header, Supplier<byte[]> grants, Consumer<Intake> onClose) {
    this.header = header;
    this.grants = grants;
    this.onClose = onClose;
    header.set(JAVA_LONG, SLEEPING, 1);
  }

  @Override
  public byte[] grant() {
    return grants.get();
  }

  @Override
  public long poll() {
    if (sleeping) {
      sleeping = false;
      header.set(JAVA_LONG, SLEEPING, 0);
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
