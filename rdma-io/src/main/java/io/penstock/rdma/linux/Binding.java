package io.penstock.rdma.linux;

import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.ToLongFunction;

/**
 * All that this module needs in order to reach C. {@link Bindings} picks one of two: the foreign
 * function API, or JNA where Java is too old for that. Safe for any thread.
 */
interface Binding {
  /** A C function that leaves its {@code errno} for {@link Binding#errno}. */
  @FunctionalInterface
  interface Call {
    long call(long a, long b, long c, long d, long e, long f);
  }

  /** A C function on a hot path. Calling it allocates nothing. */
  @FunctionalInterface
  interface QuickCall {
    long call(long a, long b, long c, long d);
  }

  /**
   * A buffer over memory that Java did not allocate.
   *
   * @param revoke makes every later access throw, if {@link Binding#revokesViews}
   */
  record View(ByteBuffer bytes, Runnable revoke) {}

  /** The address of each of the C library's functions, or 0 for a name that it lacks. */
  ToLongFunction<String> libc();

  /** The same for a library that is then never unloaded; empty if it can't be loaded. */
  Optional<ToLongFunction<String>> load(String fileName);

  Call link(long function);

  QuickCall linkWithoutErrno(long function);

  /** What the latest {@link Call} of this thread left, be it a virtual one. */
  int errno();

  /** Where a direct buffer's bytes are. */
  long addressOf(ByteBuffer direct);

  /** A writable, big-endian view. */
  View view(long address, int lengthBytes);

  boolean revokesViews();

  int intAt(long address);

  long longAt(long address);

  String stringAt(long address);
}
