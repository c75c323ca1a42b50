package io.penstock.storage.segment;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A native descriptor, to find the data in a sparse file, which Java cannot. Linux only. */
public final class SparseFile implements AutoCloseable {
  private static final boolean LINUX = "Linux".equals(System.getProperty("os.name"));
  private static final int O_RDONLY = 0;
  private static final int O_CLOEXEC = 0x80000;
  private static final int SEEK_DATA = 3;
  private static final int SEEK_HOLE = 4;

  private final int descriptor;

  private SparseFile(int descriptor) {
    this.descriptor = descriptor;
  }

  /** Returns null off Linux, or if the file cannot be opened. */
  private static @Nullable SparseFile open(Path path) {
    if (!LINUX) {
      return null;
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment name = arena.allocateFrom(path.toAbsolutePath().toString());
      int descriptor = (int) Libc.OPEN.invokeExact(name, O_RDONLY | O_CLOEXEC);
      return descriptor < 0 ? null : new SparseFile(descriptor);
    } catch (Throwable e) {
      throw new IllegalStateException("Cannot call open", e);
    }
  }

  /** A position from which the file is known to hold only zeros, without reading its holes. */
  public static int dataEnd(Path path, int from, int sizeBytes) {
    try (SparseFile file = open(path)) {
      if (file == null) {
        return sizeBytes;
      }
      long end = from;
      for (long data; end < sizeBytes && (data = file.seek(end, SEEK_DATA)) >= 0; ) {
        long hole = file.seek(data, SEEK_HOLE);
        end = hole > data ? hole : sizeBytes;
      }
      return (int) Math.min(end, sizeBytes);
    }
  }

  @Override
  public void close() {
    try {
      Libc.CLOSE.invokeExact(descriptor);
    } catch (Throwable e) {
      throw new IllegalStateException("Cannot call close", e);
    }
  }

  private long seek(long position, int whence) {
    try {
      return (long) Libc.LSEEK.invokeExact(descriptor, position, whence);
    } catch (Throwable e) {
      throw new IllegalStateException("Cannot call lseek", e);
    }
  }

  private static final class Libc {
    static final MethodHandle OPEN =
        link(
            "open",
            FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT),
            Linker.Option.firstVariadicArg(2));
    static final MethodHandle CLOSE = link("close", FunctionDescriptor.ofVoid(JAVA_INT));
    static final MethodHandle LSEEK =
        link("lseek", FunctionDescriptor.of(JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_INT));

    private static MethodHandle link(
        String name, FunctionDescriptor type, Linker.Option... options) {
      Linker linker = Linker.nativeLinker();
      return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), type, options);
    }
  }
}
