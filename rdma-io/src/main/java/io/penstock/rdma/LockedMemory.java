package io.penstock.rdma;

import io.penstock.rdma.linux.MemlockLimit;
import io.penstock.rdma.linux.Platform;

/**
 * The limit on memory that this process may register, {@code RLIMIT_MEMLOCK}.
 *
 * @param limitBytes the soft limit, or {@link Long#MAX_VALUE} if there is none
 * @param binds false if there is no limit, or the process has {@code CAP_IPC_LOCK}
 */
public record LockedMemory(long limitBytes, boolean binds) {
  /** Reads the limit of this process. */
  public static LockedMemory current() {
    Platform.require();
    return MemlockLimit.lockedMemory();
  }

  /** One clause that names the limit and how to raise it. */
  public String advice() {
    return binds
        ? "RLIMIT_MEMLOCK allows "
            + limitBytes / 1024
            + " KiB of locked memory; raise it with 'ulimit -l' or systemd's LimitMEMLOCK"
        : "RLIMIT_MEMLOCK does not limit this process";
  }
}
