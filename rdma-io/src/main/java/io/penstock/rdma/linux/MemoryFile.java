package io.penstock.rdma.linux;

import io.penstock.rdma.Access;
import io.penstock.rdma.SharedMemory;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/** {@link SharedMemory} as a sealed memfd. */
public final class MemoryFile implements SharedMemory {
  static final int MFD_CLOEXEC = 1;
  static final int MFD_ALLOW_SEALING = 2;
  static final int F_ADD_SEALS = 1033;
  static final int F_SEAL_SEAL = 1;
  static final int F_SEAL_SHRINK = 2;
  static final int F_SEAL_GROW = 4;
  static final int F_SEAL_FUTURE_WRITE = 0x10;

  private static final int OWNER_ONLY = 0b110_000_000;
  private static final int MAX_NAME_LENGTH = 64;

  private final Descriptor forPeers;
  private final Mapping mapping;
  private final Access access;
  private final ByteBuffer view;
  private final Set<Hold> holds = new HashSet<>();
  private boolean closed;

  /** Keeps the memory mapped and its descriptor open, even after its owner has closed it. */
  public final class Hold implements AutoCloseable {
    public Descriptor descriptor() {
      return forPeers;
    }

    public Mapping mapping() {
      return mapping;
    }

    @Override
    public void close() {
      release(this);
    }
  }

  private MemoryFile(Descriptor forPeers, Mapping mapping, Access access) {
    this.forPeers = forPeers;
    this.mapping = mapping;
    this.access = access;
    this.view = mapping.view();
  }

  /** See {@link SharedMemory#allocate}. */
  public static MemoryFile allocate(String name, long bytes, Access access) {
    if (bytes <= 0 || bytes > Mapping.MAX_BYTES) {
      throw new IllegalArgumentException(
          "shared memory holds 1 to " + Mapping.MAX_BYTES + " bytes, not " + bytes);
    }
    try (Descriptor file = create(name)) {
      Errno.check(Libc.FTRUNCATE.call(file.number(), bytes), "size shared memory");
      Errno.check(Libc.FCHMOD.call(file.number(), OWNER_ONLY), "restrict shared memory");
      Mapping mapping = Mapping.of(file, 0, bytes, Access.READ_WRITE);
      try {
        return new MemoryFile(seal(file, access), mapping, access);
      } catch (RuntimeException e) {
        mapping.close();
        throw e;
      }
    }
  }

  private static Descriptor create(String name) {
    // The name is only a label: the kernel limits its length, and tools print it.
    String label = name.substring(0, Math.min(name.length(), MAX_NAME_LENGTH));
    try (Struct text = Struct.of(label.replaceAll("[^!-~]", "_"))) {
      long result = Libc.MEMFD_CREATE.call(text.address(), MFD_CLOEXEC | MFD_ALLOW_SEALING);
      return new Descriptor(Errno.check(result, "create shared memory"));
    }
  }

  /** Seals the file, and returns the descriptor that peers get. */
  private static Descriptor seal(Descriptor file, Access access) {
    // A peer that shrank the file would kill its owner with SIGBUS.
    int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
    if (access == Access.READ_ONLY) {
      // A read-only descriptor is not enough: it can be reopened through /proc/self/fd.
      seals |= F_SEAL_FUTURE_WRITE;
    }
    Errno.check(Libc.FCNTL.call(file.number(), F_ADD_SEALS, seals), "seal shared memory");
    return Descriptor.open(Path.of("/proc/self/fd/" + file.number()), access);
  }

  /** Takes a hold for a region. */
  public synchronized Hold hold() {
    if (closed) {
      throw new IllegalStateException("the shared memory is closed");
    }
    Hold hold = new Hold();
    holds.add(hold);
    return hold;
  }

  @Override
  public ByteBuffer buffer() {
    return view.duplicate();
  }

  @Override
  public Access access() {
    return access;
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      mapping.revokeViews();
      closed = true;
      freeIfUnused();
    }
  }

  private synchronized void release(Hold hold) {
    holds.remove(hold);
    freeIfUnused();
  }

  private void freeIfUnused() {
    if (holds.isEmpty() && closed) {
      mapping.close();
      forPeers.close();
    }
  }
}
