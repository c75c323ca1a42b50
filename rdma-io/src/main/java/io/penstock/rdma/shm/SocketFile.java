package io.penstock.rdma.shm;

import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;
import io.penstock.rdma.linux.UnixSocket;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A listening socket in a folder, which peers reach from any namespace that has the folder. Its
 * name is never used twice, so hosts can share the folder, and what a crash leaves is in no way.
 */
record SocketFile(Path path, UnixSocket socket) implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SocketFile.class);
  private static final String NAMES = "penstock-????????-????-????-????-????????????";

  static SocketFile listen(Path folder, UUID socketId) {
    Path path = folder.resolve(ShmAnswer.socketName(socketId));
    // Until it listens it refuses connections, and under its real name would be taken for stale.
    Path draft = folder.resolve("." + path.getFileName());
    UnixSocket socket = UnixSocket.listen(draft);
    try {
      // Connecting takes the right to write. The token decides who gets further.
      Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-rw-rw-"));
      Files.move(draft, path, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      new SocketFile(draft, socket).close();
      throw new TransportException(
          Reason.FAILED, "cannot make a socket in " + folder + ": " + e, e);
    }
    removeStale(folder);
    return new SocketFile(path, socket);
  }

  private static void removeStale(Path folder) {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, NAMES)) {
      files.forEach(SocketFile::removeIfStale);
    } catch (IOException | DirectoryIteratorException e) {
      LOG.debug("Cannot list {}: {}", folder, e.toString());
    }
  }

  private static void removeIfStale(Path file) {
    try {
      if (Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
          .isOther()) {
        Optional<UnixSocket> live = UnixSocket.connect(file);
        if (live.isPresent()) {
          live.get().close();
        } else {
          Files.deleteIfExists(file);
        }
      }
    } catch (IOException | TransportException e) {
      LOG.debug("Leaving {}: {}", file, e.toString());
    }
  }

  @Override
  public void close() {
    socket.close();
    try {
      Files.deleteIfExists(path);
    } catch (IOException e) {
      LOG.debug("Leaving {}: {}", path, e.toString());
    }
  }
}
