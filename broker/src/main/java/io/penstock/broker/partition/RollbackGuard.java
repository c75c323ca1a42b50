package io.penstock.broker.partition;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;

import io.penstock.broker.metadata.ClusterImage;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices metadata that has forgotten a change of a topic's settings or replicas, by keeping the
 * {@link ClusterImage#revision} outside it. A former retention or a former move must not delete
 * records, so cleanup pauses until an operator removes the file {@code cleanup-paused}.
 */
public final class RollbackGuard {
  private static final Logger LOG = LoggerFactory.getLogger(RollbackGuard.class);
  private static final String PAUSE_FILE = "cleanup-paused";

  private final Path dataFolder;
  private final Path revisionFile;
  private final Path pauseFile;
  private long seen;
  private long saved;
  private boolean warned;
  private boolean pauseUnsaved;
  private volatile boolean paused;

  RollbackGuard(Path dataFolder) {
    this.dataFolder = dataFolder;
    revisionFile = dataFolder.resolve("metadata-revision");
    pauseFile = dataFolder.resolve(PAUSE_FILE);
    try {
      seen =
          Files.exists(revisionFile) ? Long.parseLong(Files.readString(revisionFile).strip()) : 0;
    } catch (IOException | NumberFormatException e) {
      LOG.warn("Cannot read {}: {}", revisionFile, e.toString());
      seen = Long.MAX_VALUE; // Then nothing shows that the metadata is the newest.
    }
    saved = seen;
    paused = Files.exists(pauseFile);
    if (paused) {
      explainPause();
    }
  }

  /** Pauses cleanup from the next start, for metadata that may lack a change which no log saw. */
  public static void pause(Path dataFolder) {
    try {
      write(dataFolder.resolve(PAUSE_FILE), "");
    } catch (IOException e) {
      throw new KafkaStorageException("Cannot write to " + dataFolder + ": " + e, e);
    }
  }

  /** As of the last {@link #see}. For any thread. */
  boolean isPaused() {
    return paused;
  }

  /** Does not fail, because a broker must be able to start on a full disk. One thread at a time. */
  void see(ClusterImage image) {
    if (image.revision() < seen) {
      pauseUnsaved = true;
      explainPause();
    }
    paused = pauseUnsaved || Files.exists(pauseFile);
    seen = image.revision();
    try {
      if (pauseUnsaved) {
        write(pauseFile, "");
        pauseUnsaved = false;
      }
      if (saved != seen) {
        write(revisionFile, seen + "\n");
        saved = seen;
      }
      warned = false;
    } catch (IOException e) {
      if (!warned) {
        warned = true;
        LOG.warn("Cannot write to {}; will try again: {}", dataFolder, e.toString());
      }
    }
  }

  private void explainPause() {
    LOG.error(
        "The metadata may have lost changes to topics' settings or replicas, so retention and compaction"
            + " are paused; check the settings of every topic, then delete {}",
        pauseFile);
  }

  private static void write(Path file, String text) throws IOException {
    Path temporary = Path.of(file + ".tmp");
    Files.writeString(temporary, text, CREATE, TRUNCATE_EXISTING, SYNC);
    Files.move(temporary, file, ATOMIC_MOVE);
    try (FileChannel parent = FileChannel.open(file.resolveSibling("."))) {
      parent.force(true);
    }
  }
}
