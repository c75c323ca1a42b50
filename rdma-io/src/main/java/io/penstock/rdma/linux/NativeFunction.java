package io.penstock.rdma.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * A C function of up to six integer or pointer arguments.
 *
 * <p>Both supported calling conventions pass those in registers that a callee is free to ignore. So
 * two method handles serve every function, where one for each signature would generate dozens of
 * classes at start-up. Only the low half of an {@code int} result means anything: cast it.
 */
public record NativeFunction(String name, MemorySegment address) {
  /** The whole address space, for structures that C allocated. */
  public static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  private static final MethodHandle CALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
              Linker.Option.captureCallState("errno"));

  private static final MethodHandle CALL_WITHOUT_ERRNO =
      Linker.nativeLinker()
          .downcallHandle(FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

  // On Linux, errno is the only member of the captured state.
  private static final ThreadLocal<MemorySegment> ERRNO =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

  /** The {@code errno} that this thread's latest call left. */
  public static int errno() {
    return ERRNO.get().get(JAVA_INT, 0);
  }

  /** For hot paths: keeping {@code errno} allocates, until the optimising compiler has run. */
  public long callWithoutErrno(long a, long b, long c) {
    try {
      return (long) CALL_WITHOUT_ERRNO.invokeExact(address, a, b, c);
    } catch (RuntimeException | Error unchecked) {
      throw unchecked;
    } catch (Throwable impossible) {
      throw new AssertionError("a downcall to " + name + " threw a checked exception", impossible);
    }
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
    try {
      return (long) CALL.invokeExact(address, ERRNO.get(), a, b, c, d, e, f);
    } catch (RuntimeException | Error unchecked) {
      throw unchecked;
    } catch (Throwable impossible) {
      throw new AssertionError("a downcall to " + name + " threw a checked exception", impossible);
    }
  }
}
