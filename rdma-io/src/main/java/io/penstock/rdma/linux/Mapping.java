package io.penstock.rdma.linux;

import io.penstock.rdma.Access;
import io.penstock.rdma.Ledger;
import io.penstock.rdma.Ledger.Item;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** Mapped bytes, which need not start or end on a page. */
public final class Mapping implements AutoCloseable {
  /** The longest mapping that a {@link ByteBuffer} can show. */
  public static final int MAX_BYTES = Integer.MAX_VALUE - 8;

  private static final int PAGE_BYTES = (int) Libc.GETPAGESIZE.call(0);
  private static final int PROT_READ = 1;
  private static final int PROT_WRITE = 2;
  private static final int MAP_SHARED = 1;

  private final long firstPage;
  private final int skippedBytes;
  private final long length;
  private boolean closed;

  private Mapping(int descriptor, long position, long length, Access access) {
    this.skippedBytes = (int) (position % PAGE_BYTES);
    this.length = length;
    int protection = access == Access.READ_WRITE ? PROT_READ | PROT_WRITE : PROT_READ;
    firstPage =
        Libc.MMAP.call(
            0, skippedBytes + length, protection, MAP_SHARED, descriptor, position - skippedBytes);
    if (firstPage == -1) {
      int errno = NativeFunction.errno();
      throw Errno.failure("map " + length + " bytes", errno);
    }
    Ledger.process().add(Item.MAPPINGS, 1);
  }

  /** Maps part of a file. The descriptor may then be closed. */
  public static Mapping of(Descriptor file, long position, long length, Access access) {
    return new Mapping(file.number(), position, length, access);
  }

  public long address() {
    return firstPage + skippedBytes;
  }

  public long length() {
    return length;
  }

  /** The size of the pages that it touches. */
  public long footprintBytes() {
    return Math.ceilDiv(skippedBytes + length, PAGE_BYTES) * PAGE_BYTES;
  }

  /** A view for Java code. Close {@code arena} before the mapping, so that a late access throws. */
  public MemorySegment view(Arena arena) {
    return MemorySegment.ofAddress(address()).reinterpret(length, arena, null);
  }

  @Override
  public void close() {
    if (!closed) {
      Errno.check(Libc.MUNMAP.call(firstPage, skippedBytes + length), "unmap memory");
      closed = true;
      Ledger.process().add(Item.MAPPINGS, -1);
    }
  }
}
