package io.penstock.rdma.linux;

import io.penstock.rdma.LockedMemory;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads this process's limit on locked memory. */
public final class MemlockLimit {
  static final int RLIMIT_MEMLOCK = 8;
  static final int CAP_IPC_LOCK = 14;

  private MemlockLimit() {}

  /** See {@link LockedMemory#current}. */
  public static LockedMemory lockedMemory() {
    try (Struct softAndHard = Struct.allocate(2 * Long.BYTES)) {
      Errno.check(Libc.GETRLIMIT.call(RLIMIT_MEMLOCK, softAndHard.address()), "read a limit");
      long soft = softAndHard.getLong(0);
      return soft < 0
          ? new LockedMemory(Long.MAX_VALUE, false)
          : new LockedMemory(soft, !mayExceedLimit());
    } catch (IOException e) {
      throw new TransportException(Reason.UNAVAILABLE, "cannot read /proc/self: " + e, e);
    }
  }

  private static boolean mayExceedLimit() throws IOException {
    // The capability counts only in the first user namespace, which maps every user id.
    Path userIds = Path.of("/proc/self/uid_map");
    if (Files.exists(userIds) && !Files.readString(userIds).contains("4294967295")) {
      return false;
    }
    String field = "CapEff:";
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith(field))
        .mapToLong(line -> Long.parseUnsignedLong(line.substring(field.length()).strip(), 16))
        .anyMatch(capabilities -> (capabilities & (1L << CAP_IPC_LOCK)) != 0);
  }
}
