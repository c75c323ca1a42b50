package io.penstock.rdma;

import io.penstock.rdma.linux.MemoryFile;
import io.penstock.rdma.linux.Platform;
import java.nio.ByteBuffer;

/**
 * Zeroed memory that its owner maps and can expose on both transports, in many domains at once. Its
 * size and what peers may do with it are sealed by the kernel. Safe for any thread.
 */
public interface SharedMemory extends AutoCloseable {
  /** Allocates memory, which shows under {@code name} in {@code /proc/PID/maps}. */
  static SharedMemory allocate(String name, long bytes, Access access) {
    Platform.require();
    return MemoryFile.allocate(name, bytes, access);
  }

  /**
   * A new, big-endian buffer over the owner's view: page-aligned and always writable. After {@link
   * #close} using it throws, or before Java 22 is merely harmless.
   */
  ByteBuffer buffer();

  Access access();

  /** Ends the owner's view. The memory is freed once every region that exposes it is released. */
  @Override
  void close();
}
