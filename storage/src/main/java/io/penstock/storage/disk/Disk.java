package io.penstock.storage.disk;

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
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The file operations that every log of a data folder shares. Tests make them fail. */
public class Disk {
  private static final Logger LOG = LoggerFactory.getLogger(Disk.class);

  /** Each file that waits for the reclaimer holds a descriptor. */
  private static final int MAX_RECLAIMS = 64;

  private final AtomicInteger reclaims = new AtomicInteger();
  private final AtomicLong damageFinds = new AtomicLong();
  private final Executor reclaimer;
  private final boolean writable;
  private final Room room;

  /** Frees deleted segments on {@code reclaimer}, since that can take a long time. */
  public Disk(Executor reclaimer, boolean writable, Room room) {
    this.reclaimer = reclaimer;
    this.writable = writable;
    this.room = room;
  }

  public Room room() {
    return room;
  }

  public FileChannel open(Path path) throws IOException {
    return writable ? FileChannel.open(path, READ, WRITE) : FileChannel.open(path, READ);
  }

  public void write(FileChannel channel, ByteBuffer bytes, long position) throws IOException {
    channel.write(bytes, position);
  }

  public void force(FileChannel channel) throws IOException {
    channel.force(false);
  }

  public void reclaim(Runnable task) {
    Runnable counted =
        () -> {
          reclaims.decrementAndGet();
          task.run();
        };
    reclaims.incrementAndGet();
    try {
      reclaimer.execute(counted);
    } catch (RejectedExecutionException folderClosed) {
      counted.run();
    }
  }

  /** Whether whoever deletes a file should free it too. */
  public boolean isReclaimerBehind() {
    return reclaims.get() >= MAX_RECLAIMS;
  }

  public void noteDamage() {
    damageFinds.incrementAndGet();
  }

  /** How often damage has been found in a file that had shown none. */
  public long damageFinds() {
    return damageFinds.get();
  }

  /** Makes the creation, renaming and removal of a folder's files durable. */
  public static void forceFolder(Path folder) throws IOException {
    boolean interrupted = Thread.interrupted();
    try (FileChannel channel = FileChannel.open(folder, READ)) {
      channel.force(true);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  public static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.sorted().toList();
    }
  }

  /** Deletes a file that the next recovery would recognise as stale and delete anyway. */
  public static void discard(Path path) {
    try {
      Files.deleteIfExists(path);
    } catch (IOException e) {
      LOG.warn("Cannot delete {}: {}", path, e.toString());
    }
  }

  public static KafkaStorageException unreadable(Path path, IOException cause) {
    return new KafkaStorageException("Cannot read " + path + ": " + cause.getMessage(), cause);
  }
}
