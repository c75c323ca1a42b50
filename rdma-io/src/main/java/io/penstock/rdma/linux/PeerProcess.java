package io.penstock.rdma.linux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The other end of a {@link UnixSocket}, numbered as this process's namespaces see it.
 *
 * @param pid 0 if the peer is outside this process's pid namespace
 */
public record PeerProcess(int pid, int uid) {
  private static final int ROOT = 0;

  /**
   * Whether a read-only descriptor would give the peer a way to write that it lacks now. A file's
   * owner, and root, can reopen one through {@code /proc/self/fd}. That is nothing new to a peer
   * that runs beside this process or beside its init, but it is to one in another container.
   */
  public boolean gainsWriteAccess() {
    if (uid != ROOT && uid != (int) Libc.GETEUID.call(0)) {
      return false;
    }
    Optional<String> mount = firstMountId(Integer.toString(pid));
    return mount.isEmpty()
        || !(mount.equals(firstMountId("self")) || mount.equals(firstMountId("1")));
  }

  /** No two mount namespaces share a mount id, and any user may read it, unlike {@code ns/mnt}. */
  private static Optional<String> firstMountId(String process) {
    try (BufferedReader mounts =
        Files.newBufferedReader(Path.of("/proc", process, "mountinfo"), ISO_8859_1)) {
      return Optional.ofNullable(mounts.readLine())
          .map(line -> line.substring(0, line.indexOf(' ')));
    } catch (IOException e) {
      return Optional.empty();
    }
  }
}
