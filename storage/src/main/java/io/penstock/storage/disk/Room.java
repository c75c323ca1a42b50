package io.penstock.storage.disk;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.penstock.storage.WriteRefusedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The disk space that records may take. They stop short of the last bytes, which are the
 * metadata's: a broker that can't write that can't hand over its partitions or learn of a deletion.
 * Other programs don't stop, so a ballast file holds as much again, and goes when the disk is full.
 */
public final class Room {
  private static final Logger LOG = LoggerFactory.getLogger(Room.class);
  private static final long MIB = 1 << 20;

  /** Two segments of the Raft log. */
  private static final long MAX_KEPT_BYTES = 16 * MIB;

  /** With more than this free, the ballast is not worth writing yet. */
  private static final long AMPLE_BYTES = 1024 * MIB;

  /** How much may be written before the file system is asked again. */
  private static final long MAX_ALLOWANCE_BYTES = 4 * MIB;

  private static final long REFUSAL_NS = TimeUnit.SECONDS.toNanos(5);
  private static final int CHUNK_BYTES = 64 << 10;

  private final Path folder;
  private final LongSupplier usableBytes;
  private final long keptBytes;
  private final AtomicLong allowanceBytes = new AtomicLong();
  private volatile boolean full;
  private volatile @Nullable String refusal;
  private long refusedNs;

  /** The room on the file system of a folder that exists. */
  public Room(Path folder) {
    this(folder, folder.toFile().getTotalSpace(), folder.toFile()::getUsableSpace);
  }

  public Room(Path folder, long totalBytes, LongSupplier usableBytes) {
    this.folder = folder;
    this.usableBytes = usableBytes;
    keptBytes = Math.min(MAX_KEPT_BYTES, totalBytes / 8);
  }

  /** Why records can't be stored, as of the last write or {@link #review}. */
  public Optional<String> shortage() {
    return full ? Optional.of(fullDisk()) : Optional.ofNullable(refusal);
  }

  /**
   * Passes unless there is a {@link #shortage}.
   *
   * @throws WriteRefusedException with the reason
   */
  public void require() {
    if (full || refusal != null) {
      throw new WriteRefusedException(folder, new IOException(shortage().orElse("no room")));
    }
  }

  /** Looks at the disk, and sheds or writes the ballast. For one background thread. */
  public void review() {
    long usable = measure(0);
    Path ballast = folder.resolve("ballast");
    if (full) {
      Disk.discard(ballast);
    } else if (usable < AMPLE_BYTES) {
      // Never so much that the ballast itself would fill the disk.
      grow(ballast, usable - 2 * keptBytes);
    }
  }

  /** Admits an append. This is all that a batch pays, unless the allowance has run out. */
  public void take(int bytes) throws IOException {
    if (allowanceBytes.addAndGet(-bytes) < 0) {
      var _ = measure(bytes);
      if (full) {
        throw new IOException(fullDisk());
      }
    }
  }

  /** Admits part of a rewritten segment, which gives up before it would crowd out appends. */
  public void lend(int bytes) throws IOException {
    allowanceBytes.addAndGet(-bytes);
    if (usableBytes.getAsLong() - bytes < 2 * keptBytes) {
      throw new IOException("the disk has no room for a copy of the segment");
    }
  }

  /** An append failed. Under a quota, the file system may yet claim to have room. */
  public synchronized void onRefused(IOException cause) {
    var _ = measure(0);
    if (!full) {
      refusal = "the disk of " + folder + " refuses writes: " + cause.getMessage();
      refusedNs = System.nanoTime();
    }
  }

  private synchronized long measure(int wantedBytes) {
    long usable = usableBytes.getAsLong();
    // Shedding the ballast must not look like relief, nor should leaders move for a few bytes.
    full = usable - wantedBytes < (full ? resumeBytes() : keptBytes);
    allowanceBytes.set(full ? -1 : Math.min(MAX_ALLOWANCE_BYTES, usable - wantedBytes - keptBytes));
    if (System.nanoTime() - refusedNs > REFUSAL_NS) {
      refusal = null;
    }
    return usable;
  }

  private long resumeBytes() {
    return 3 * keptBytes;
  }

  private String fullDisk() {
    return "the disk of %s is full, and takes records again once %d MiB are free"
        .formatted(folder, Math.ceilDiv(resumeBytes(), MIB));
  }

  private void grow(Path ballast, long spareBytes) {
    long missingBytes = Math.min(keptBytes - ballast.toFile().length(), spareBytes);
    if (missingBytes < CHUNK_BYTES) {
      return;
    }
    // Random, since a file system may store zeros in no space at all.
    byte[] chunk = new byte[CHUNK_BYTES];
    try (FileChannel channel = FileChannel.open(ballast, CREATE, APPEND)) {
      while (missingBytes >= CHUNK_BYTES) {
        ThreadLocalRandom.current().nextBytes(chunk);
        missingBytes -= channel.write(ByteBuffer.wrap(chunk));
      }
    } catch (IOException e) {
      LOG.debug("Cannot write {}; will try again", ballast, e);
    }
  }
}
