package io.penstock.storage;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The file operations that every log of a data folder shares. Tests make them fail. */
class Disk {
  private static final Logger LOG = LoggerFactory.getLogger(Disk.class);

  private final Executor reclaimer;
  private final boolean writable;
  private final Room room;

  /** Frees deleted segments on {@code reclaimer}, since that can take a long time. */
  Disk(Executor reclaimer, boolean writable, Room room) {
    this.reclaimer = reclaimer;
    this.writable = writable;
    this.room = room;
  }

  Room room() {
    return room;
  }

  FileChannel open(Path path) throws IOException {
    return writable ? FileChannel.open(path, READ, WRITE) : FileChannel.open(path, READ);
  }

  void write(FileChannel channel, ByteBuffer bytes, long position) throws IOException {
    channel.write(bytes, position);
  }

  void force(FileChannel channel) throws IOException {
    channel.force(false);
  }

  void reclaim(Runnable task) {
    try {
      reclaimer.execute(task);
    } catch (RejectedExecutionException folderClosed) {
      task.run();
    }
  }

  /** Makes the creation, renaming and removal of a folder's files durable. */
  static void forceFolder(Path folder) throws IOException {
    boolean interrupted = Thread.interrupted();
    try (FileChannel channel = FileChannel.open(folder, READ)) {
      channel.force(true);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.sorted().toList();
    }
  }

  /** Deletes a file that the next recovery would recognise as stale and delete anyway. */
  static void discard(Path path) {
    try {
      Files.deleteIfExists(path);
    } catch (IOException e) {
      LOG.warn("Cannot delete {}: {}", path, e.toString());
    }
  }
}
