package io.penstock.rdma.linux;

import com.sun.jna.Function;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;

/**
 * The {@link Binding} for Java 17 to 21.
 *
 * <p>A JNA {@link Function} boxes its arguments, and direct mapping binds only names, which post
 * and poll don't have. So hot paths call libffi, which JNA exposes, with a signature prepared once.
 */
final class JnaBinding implements Binding {
  private static final int RTLD_LAZY = 1;
  private static final Pointer MEMORY = new Pointer(0);

  // From <ffi.h>: a struct ffi_type is a size, an alignment, a code and a pointer.
  private static final int FFI_TYPE_BYTES = 24;
  private static final short FFI_TYPE_SINT64 = 12;
  private static final int DEFAULT_ABI = 0;

  // A frame is the arguments, a pointer to each, and the result.
  private static final int ARGUMENTS = 4;
  private static final int POINTERS = ARGUMENTS * Long.BYTES;
  private static final int RESULT = 2 * POINTERS;

  /** JNA unloads a library that nothing refers to. */
  private final Set<NativeLibrary> libraries = ConcurrentHashMap.newKeySet();

  private final ThreadLocal<int[]> errno = ThreadLocal.withInitial(() -> new int[1]);
  private final ThreadLocal<Struct> frames = ThreadLocal.withInitial(this::newFrame);

  /** An ffi_type, and after it the arguments' list of pointers to it. The signature keeps both. */
  private final Struct types = Struct.allocate(FFI_TYPE_BYTES + POINTERS, this);

  private final long signature;

  private JnaBinding() {
    types.putLong(0, Long.BYTES);
    types.putShort(Long.BYTES, Long.BYTES);
    types.putShort(Long.BYTES + Short.BYTES, FFI_TYPE_SINT64);
    for (int at = 0; at < POINTERS; at += Long.BYTES) {
      types.putLong(FFI_TYPE_BYTES + at, types.address());
    }
    signature =
        Native.ffi_prep_cif(
            DEFAULT_ABI, ARGUMENTS, types.address(), types.address() + FFI_TYPE_BYTES);
  }

  /** Typed as the interface, or verifying its caller would load this class on every Java. */
  static Binding open() {
    return new JnaBinding();
  }

  @Override
  public ToLongFunction<String> libc() {
    return symbols(NativeLibrary.getProcess());
  }

  @Override
  public Optional<ToLongFunction<String>> load(String fileName) {
    try {
      // By default JNA would make the library's symbols global.
      Map<String, Integer> options = Map.of(Library.OPTION_OPEN_FLAGS, RTLD_LAZY);
      return Optional.of(symbols(NativeLibrary.getInstance(fileName, options)));
    } catch (UnsatisfiedLinkError e) {
      return Optional.empty();
    }
  }

  private ToLongFunction<String> symbols(NativeLibrary library) {
    libraries.add(library);
    return name -> {
      try {
        return Pointer.nativeValue(library.getFunction(name));
      } catch (UnsatisfiedLinkError e) {
        return 0;
      }
    };
  }

  @Override
  public Call link(long function) {
    Function target = Function.getFunction(new Pointer(function));
    return (a, b, c, d, e, f) -> {
      int[] own = errno.get();
      long result = target.invokeLong(new Object[] {a, b, c, d, e, f});
      // At once: JNA keeps it for the carrier, which a virtual thread leaves whenever it waits.
      own[0] = Native.getLastError();
      return result;
    };
  }

  @Override
  public QuickCall linkWithoutErrno(long function) {
    return (a, b, c, d) -> {
      Struct frame = frames.get();
      frame.putLong(0, a);
      frame.putLong(Long.BYTES, b);
      frame.putLong(2 * Long.BYTES, c);
      frame.putLong(3 * Long.BYTES, d);
      Native.ffi_call(signature, function, frame.address() + RESULT, frame.address() + POINTERS);
      return frame.getLong(RESULT);
    };
  }

  private Struct newFrame() {
    Struct frame = Struct.allocate(RESULT + Long.BYTES, this);
    for (int at = 0; at < POINTERS; at += Long.BYTES) {
      frame.putLong(POINTERS + at, frame.address() + at);
    }
    return frame;
  }

  @Override
  public int errno() {
    return errno.get()[0];
  }

  @Override
  public long addressOf(ByteBuffer direct) {
    return Pointer.nativeValue(Native.getDirectBufferPointer(direct));
  }

  @Override
  public View view(long address, int lengthBytes) {
    return new View(
        MEMORY.getByteBuffer(address, lengthBytes).order(ByteOrder.BIG_ENDIAN), () -> {});
  }

  @Override
  public boolean revokesViews() {
    return false;
  }

  @Override
  public int intAt(long address) {
    return MEMORY.getInt(address);
  }

  @Override
  public long longAt(long address) {
    return MEMORY.getLong(address);
  }

  @Override
  public String stringAt(long address) {
    return MEMORY.getString(address, "UTF-8");
  }
}
