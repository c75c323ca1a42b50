package io.penstock.rdma.linux;

import io.penstock.rdma.Access;
import io.penstock.rdma.Ledger;
import io.penstock.rdma.Ledger.Item;
import java.nio.file.Path;

/** An open file descriptor. It is closed once, and no child process inherits it. */
public final class Descriptor implements AutoCloseable {
  private static final int O_RDONLY = 0;
  private static final int O_RDWR = 2;
  private static final int O_PATH = 0x200000;
  private static final int F_SETFL = 4;
  private static final int F_DUPFD_CLOEXEC = 1030;
  private static final int SEEK_END = 2;
  private static final int POLLIN = 1;
  private static final ThreadLocal<Struct> POLLFD =
      ThreadLocal.withInitial(() -> Struct.allocate(2 * Integer.BYTES));

  private int number;

  Descriptor(int number) {
    this.number = number;
    Ledger.process().add(Item.DESCRIPTORS, 1);
  }

  /** Opens a file and checks that it holds the given bytes, since mapping past its end is fatal. */
  public static Descriptor openRange(Path path, Access access, long position, int length) {
    if (position < 0 || length <= 0) {
      throw new IllegalArgumentException("cannot expose " + length + " bytes at " + position);
    }
    Descriptor file = open(path, access);
    long size = file.size();
    if (position > size - length) {
      file.close();
      throw new IllegalArgumentException(
          "cannot expose %d bytes at %d of %s, which has %d"
              .formatted(length, position, path, size));
    }
    return file;
  }

  static Descriptor open(Path path, Access access) {
    try (Struct name = Struct.of(path.toString())) {
      int flags = (access == Access.READ_WRITE ? O_RDWR : O_RDONLY) | Libc.O_CLOEXEC;
      long result = Libc.OPEN.call(name.address(), flags);
      return new Descriptor(Errno.check(result, "open " + path));
    }
  }

  /** Opens a folder only to name what is in it, which takes no right to list it. */
  static Descriptor openFolder(Path folder) {
    try (Struct name = Struct.of(folder.toString())) {
      long result = Libc.OPEN.call(name.address(), O_PATH | Libc.O_CLOEXEC);
      return new Descriptor(Errno.check(result, "open " + folder));
    }
  }

  /** Makes an eventfd, to be watched edge-triggered and never read. */
  public static Descriptor eventCounter() {
    long result = Libc.EVENTFD.call(0, Libc.O_CLOEXEC | Libc.O_NONBLOCK);
    return new Descriptor(Errno.check(result, "create an eventfd"));
  }

  /** Makes reads of a descriptor that a library owns return at once. */
  public static void makeNonBlocking(int number) {
    Errno.check(Libc.FCNTL.call(number, F_SETFL, Libc.O_NONBLOCK), "set O_NONBLOCK");
  }

  public int number() {
    if (number < 0) {
      throw new IllegalStateException("the descriptor is closed");
    }
    return number;
  }

  public Descriptor duplicate() {
    long result = Libc.FCNTL.call(number(), F_DUPFD_CLOEXEC, 0);
    return new Descriptor(Errno.check(result, "duplicate a descriptor"));
  }

  /** The file's size in bytes, or -1 if it is not a kind of file that has one. */
  public long size() {
    return Libc.LSEEK.call(number(), 0, SEEK_END);
  }

  /** Adds one to an eventfd, which wakes whoever watches it. */
  public void signal() {
    // It fails only when the counter is full, which takes 2^64 signals.
    Libc.EVENTFD_WRITE.callWithoutErrno(number(), 1, 0);
  }

  /** Waits until there is something to read. It may return early. */
  public static void awaitReadable(int number, int timeoutMs) {
    Struct pollfd = POLLFD.get();
    pollfd.putInt(0, number);
    pollfd.putInt(Integer.BYTES, POLLIN);
    Libc.POLL.callWithoutErrno(pollfd.address(), 1, timeoutMs);
  }

  @Override
  public void close() {
    if (number >= 0) {
      // Linux frees the number whatever close returns.
      Libc.CLOSE.call(number);
      number = -1;
      Ledger.process().add(Item.DESCRIPTORS, -1);
    }
  }
}
