package io.penstock.storage.folder;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.penstock.storage.DataFolderException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps other processes, and other brokers in this one, out of a data folder. */
final class FolderLock implements AutoCloseable {
  static final String FILE = ".lock";

  /** Closing any descriptor of a file drops the process's lock, so a second is never opened. */
  private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

  private final Path key;
  private final FileChannel channel;

  private FolderLock(Path key, FileChannel channel) {
    this.key = key;
    this.channel = channel;
  }

  static FolderLock acquire(Path folder, boolean shared) throws IOException {
    Path key = folder.toRealPath();
    if (!HELD.add(key)) {
      throw inUse(folder);
    }
    FileChannel channel = null;
    try {
      Path path = folder.resolve(FILE);
      channel =
          shared && Files.exists(path)
              ? FileChannel.open(path, READ)
              : FileChannel.open(path, CREATE, READ, WRITE);
      if (channel.tryLock(0, Long.MAX_VALUE, shared) == null) {
        throw inUse(folder);
      }
      return new FolderLock(key, channel);
    } catch (IOException | RuntimeException e) {
      HELD.remove(key);
      if (channel != null) {
        channel.close();
      }
      throw e;
    }
  }

  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException e) {
      throw new DataFolderException("Cannot unlock " + key + ": " + e.getMessage(), e);
    } finally {
      HELD.remove(key);
    }
  }

  private static DataFolderException inUse(Path folder) {
    return new DataFolderException(
        folder + " is in use by a running broker: stop it, or choose another folder with log.dirs");
  }
}
