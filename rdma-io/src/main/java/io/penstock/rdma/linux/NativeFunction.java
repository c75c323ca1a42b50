package io.penstock.rdma.linux;

import java.util.Optional;
import java.util.function.Function;

/**
 * A C function of up to six integer or pointer arguments.
 *
 * <p>Both supported calling conventions pass those in registers that a callee is free to ignore. So
 * two signatures serve every function, where one for each would generate dozens of classes at
 * start-up. Only the low half of an {@code int} result means anything: cast it.
 */
public final class NativeFunction {
  private static final Binding BINDING = Bindings.get();

  private final Binding.Call withErrno;
  private final Binding.QuickCall withoutErrno;

  public NativeFunction(long address) {
    withErrno = BINDING.link(address);
    withoutErrno = BINDING.linkWithoutErrno(address);
  }

  /** Loads a library for good, and returns its functions by name; empty if it can't be loaded. */
  public static Optional<Function<String, Optional<NativeFunction>>> library(String fileName) {
    return BINDING
        .load(fileName)
        .map(
            symbols ->
                name -> {
                  long address = symbols.applyAsLong(name);
                  return address == 0 ? Optional.empty() : Optional.of(new NativeFunction(address));
                });
  }

  /** The {@code errno} that this thread's latest call left. */
  public static int errno() {
    return BINDING.errno();
  }

  /** For hot paths: it allocates nothing, and leaves {@link #errno} as it was. */
  public long callWithoutErrno(long a, long b, long c) {
    return withoutErrno.call(a, b, c, 0);
  }

  public long callWithoutErrno(long a, long b, long c, long d) {
    return withoutErrno.call(a, b, c, d);
  }

  public long call(long a) {
    return call(a, 0, 0, 0, 0, 0);
  }

  public long call(long a, long b) {
    return call(a, b, 0, 0, 0, 0);
  }

  public long call(long a, long b, long c) {
    return call(a, b, c, 0, 0, 0);
  }

  public long call(long a, long b, long c, long d) {
    return call(a, b, c, d, 0, 0);
  }

  public long call(long a, long b, long c, long d, long e, long f) {
    return withErrno.call(a, b, c, d, e, f);
  }
}
