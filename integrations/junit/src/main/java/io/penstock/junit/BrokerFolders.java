package io.penstock.junit;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * The temporary folders of brokers. One outlives its broker only if every process was killed at
 * once, or the machine stopped. The next broker knows it by its free lock, and deletes it.
 */
final class BrokerFolders {
  private static final String PREFIX = "penstock-test-broker-";
  private static final String LOCK = "lock";

  /** A lock that the collector found unreachable would be released. */
  private static final List<FileLock> HELD = new ArrayList<>();

  private BrokerFolders() {}

  static Path newName() {
    return Path.of(System.getProperty("java.io.tmpdir"), PREFIX + UUID.randomUUID())
        .toAbsolutePath();
  }

  /** Marks the folder as in use until this JVM ends. */
  static void hold(Path folder) throws IOException {
    // It gets its name only once it is held, so that no other broker finds it free.
    Path draft = folder.resolve(LOCK + ".draft");
    HELD.add(FileChannel.open(draft, CREATE_NEW, WRITE).lock());
    Files.move(draft, folder.resolve(LOCK));
  }

  static void deleteAbandonedBeside(Path own) throws IOException {
    try (DirectoryStream<Path> folders =
        Files.newDirectoryStream(own.resolveSibling("."), PREFIX + "*")) {
      for (Path folder : folders) {
        // Closing a second channel to the own lock would release it.
        if (!folder.endsWith(own.getFileName())) {
          deleteIfAbandoned(folder, own);
        }
      }
    }
  }

  static void delete(Path folder) {
    try {
      deleteTree(folder);
    } catch (IOException | UncheckedIOException e) {
      // It is gone, or another broker is deleting it too. If not, the next one tries again.
    }
  }

  private static void deleteTree(Path folder) throws IOException {
    // The lock goes last, so that a deletion that is cut short is taken up again.
    Path lock = folder.resolve(LOCK);
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.skip(1).sorted(Comparator.reverseOrder()).toList()) {
        if (!file.equals(lock)) {
          Files.deleteIfExists(file);
        }
      }
      Files.deleteIfExists(lock);
      Files.deleteIfExists(folder);
    }
  }

  private static void deleteIfAbandoned(Path folder, Path own) {
    try {
      if (Files.isDirectory(folder, NOFOLLOW_LINKS)
          && Files.getOwner(folder, NOFOLLOW_LINKS).equals(Files.getOwner(own))) {
        try (FileChannel lock = FileChannel.open(folder.resolve(LOCK), WRITE)) {
          if (lock.tryLock() != null) {
            deleteTree(folder);
          }
        }
      }
    } catch (IOException | UncheckedIOException e) {
      // Its broker is just starting, or its shell is deleting it.
    }
  }
}
