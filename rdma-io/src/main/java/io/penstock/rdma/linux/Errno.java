package io.penstock.rdma.linux;

import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;

/** Linux's error numbers, and the exceptions that stand for them. */
public final class Errno {
  public static final int EPERM = 1;
  public static final int ENOENT = 2;
  public static final int EINTR = 4;
  public static final int EIO = 5;
  public static final int EAGAIN = 11;
  public static final int ENOMEM = 12;
  public static final int EBUSY = 16;
  public static final int EINVAL = 22;
  public static final int ENFILE = 23;
  public static final int EMFILE = 24;
  public static final int ENOSYS = 38;
  public static final int ECONNREFUSED = 111;

  private Errno() {}

  /** The C library's words for an error. */
  public static String describe(int errno) {
    return NativeMemory.stringAt(Libc.STRERROR.call(errno));
  }

  /** Returns the {@code int} result of a call, or throws if it is negative. */
  public static int check(long result, String action) {
    if ((int) result < 0) {
      throw failure(action, NativeFunction.errno());
    }
    return (int) result;
  }

  /** The exception "cannot {@code action}", with the cause and any known fix. */
  public static TransportException failure(String action, int errno) {
    String message = "cannot " + action + ": " + describe(errno);
    return switch (errno) {
      case EMFILE, ENFILE ->
          new TransportException(Reason.LIMIT, message + "; raise the limit with 'ulimit -n'");
      case ENOMEM -> new TransportException(Reason.LIMIT, message);
      default -> new TransportException(Reason.FAILED, message);
    };
  }
}
