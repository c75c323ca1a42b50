package io.penstock.rdma.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.NullMarked;

/**
 * The {@link Binding} for Java 22 and later, on the foreign function API. It must stay one class
 * file, with no nested class: {@link Bindings} may have to define it.
 */
@NullMarked
final class ForeignBinding implements Binding {
  private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  private static final MethodHandle CALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
              Linker.Option.captureCallState("errno"));

  // Keeping errno allocates, until the optimising compiler has run.
  private static final MethodHandle QUICK_CALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

  // On Linux, errno is the only member of the captured state.
  private static final ThreadLocal<MemorySegment> ERRNO =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

  @Override
  public ToLongFunction<String> libc() {
    return symbols(Linker.nativeLinker().defaultLookup());
  }

  @Override
  public Optional<ToLongFunction<String>> load(String fileName) {
    try {
      return Optional.of(symbols(SymbolLookup.libraryLookup(fileName, Arena.global())));
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private static ToLongFunction<String> symbols(SymbolLookup library) {
    return name -> library.find(name).orElse(MemorySegment.NULL).address();
  }

  @Override
  public Call link(long function) {
    MemorySegment target = MemorySegment.ofAddress(function);
    return (a, b, c, d, e, f) -> {
      try {
        return (long) CALL.invokeExact(target, ERRNO.get(), a, b, c, d, e, f);
      } catch (RuntimeException | Error unchecked) {
        throw unchecked;
      } catch (Throwable impossible) {
        throw new AssertionError("a downcall threw a checked exception", impossible);
      }
    };
  }

  @Override
  public QuickCall linkWithoutErrno(long function) {
    MemorySegment target = MemorySegment.ofAddress(function);
    return (a, b, c, d) -> {
      try {
        return (long) QUICK_CALL.invokeExact(target, a, b, c, d);
      } catch (RuntimeException | Error unchecked) {
        throw unchecked;
      } catch (Throwable impossible) {
        throw new AssertionError("a downcall threw a checked exception", impossible);
      }
    };
  }

  @Override
  public int errno() {
    return ERRNO.get().get(JAVA_INT, 0);
  }

  @Override
  public long addressOf(ByteBuffer direct) {
    return MemorySegment.ofBuffer(direct).address();
  }

  @Override
  public View view(long address, int lengthBytes) {
    Arena arena = Arena.ofShared();
    MemorySegment memory = MemorySegment.ofAddress(address).reinterpret(lengthBytes, arena, null);
    return new View(memory.asByteBuffer(), arena::close);
  }

  @Override
  public boolean revokesViews() {
    return true;
  }

  @Override
  public int intAt(long address) {
    return MEMORY.get(JAVA_INT, address);
  }

  @Override
  public long longAt(long address) {
    return MEMORY.get(JAVA_LONG, address);
  }

  @Override
  public String stringAt(long address) {
    return MEMORY.getString(address);
  }
}
