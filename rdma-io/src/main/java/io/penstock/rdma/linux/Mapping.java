package io.penstock.rdma.linux;

import io.penstock.rdma.Access;
import io.penstock.rdma.Ledger;
import io.penstock.rdma.Ledger.Item;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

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
  private final int protection;
  private Binding.@Nullable View view;
  private boolean revoked;
  private boolean closed;

  private Mapping(int descriptor, long position, long length, Access access) {
    this.skippedBytes = (int) (position % PAGE_BYTES);
    this.length = length;
    protection = access == Access.READ_WRITE ? PROT_READ | PROT_WRITE : PROT_READ;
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
    return (skippedBytes + length + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
  }

  /**
   * A new, big-endian buffer for Java code, which must not write to a read-only mapping. Using it
   * after {@link #close} throws, or before Java 22 reaches zeroed pages that nothing else uses.
   */
  public ByteBuffer view() {
    if (view == null) {
      if (revoked) {
        throw new IllegalStateException("the mapping is closed");
      }
      view = Bindings.get().view(address(), (int) length);
    }
    return view.bytes().duplicate();
  }

  /** Has every view throw from now on, if this Java can. The memory stays mapped for C. */
  void revokeViews() {
    if (!revoked && view != null) {
      view.revoke().run();
    }
    revoked = true;
  }

  @Override
  public void close() {
    if (!closed) {
      revokeViews();
      if (view == null || Bindings.get().revokesViews()) {
        Errno.check(Libc.MUNMAP.call(firstPage, skippedBytes + length), "unmap memory");
      } else {
        Tombstones.replace(firstPage, skippedBytes + length, protection, view.bytes());
      }
      closed = true;
      Ledger.process().add(Item.MAPPINGS, -1);
    }
  }
}
