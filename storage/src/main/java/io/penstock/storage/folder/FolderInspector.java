package io.penstock.storage.folder;

import io.penstock.storage.BatchVisitor;
import io.penstock.storage.DataFolderException;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.disk.Room;
import io.penstock.storage.recovery.LogSurvey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Reads a stopped broker's data folder without changing it. */
public final class FolderInspector implements AutoCloseable {

  /**
   * What a walk found.
   *
   * @param endOffset the offset after the last good batch
   * @param tornTail whether an unfinished write follows, which the next start will cut
   * @param damage what would stop a broker from opening the log
   */
  public record Report(
      int segments,
      long sizeBytes,
      long startOffset,
      long endOffset,
      long highWatermark,
      boolean tornTail,
      Optional<LogDamagedException> damage) {}

  private final Path path;
  private final FolderLock lock;

  private FolderInspector(Path path, FolderLock lock) {
    this.path = path;
    this.lock = lock;
  }

  /** Throws {@link DataFolderException} if the folder is in use, too new or not Penstock's. */
  public static FolderInspector open(Path folder) {
    return open(folder, /* shared= */ true);
  }

  /** The same, and keeps other inspectors out too, for a caller that changes the metadata. */
  public static FolderInspector openExclusively(Path folder) {
    return open(folder, /* shared= */ false);
  }

  private static FolderInspector open(Path folder, boolean shared) {
    if (!Files.exists(folder.resolve(FolderIdentity.FILE))) {
      throw new DataFolderException(
          folder + " is not a Penstock data folder: name the broker's log.dirs");
    }
    try {
      FolderIdentity.read(folder);
      return new FolderInspector(folder, FolderLock.acquire(folder, shared));
    } catch (IOException e) {
      throw DataFolder.unusable(folder, e);
    }
  }

  /** As {@link DataFolder#metadataPath}. */
  public Path metadataPath() {
    return path.resolve(DataFolder.METADATA);
  }

  public List<StoredPartition> partitions() {
    return DataFolder.listPartitions(path);
  }

  /** Checks the CRC and offsets of every batch, up to the first damage. */
  public Report walk(StoredPartition partition, BatchVisitor visitor) {
    try {
      Disk disk = new Disk(Runnable::run, false, new Room(path));
      LogSurvey survey = new LogSurvey(partition.path(), disk, visitor);
      survey.run(!RunMarks.wasClean(path) && RunMarks.machineRestarted(path));
      return report(survey);
    } catch (IOException e) {
      throw Disk.unreadable(partition.path(), e);
    }
  }

  @Override
  public void close() {
    lock.close();
  }

  private static Report report(LogSurvey survey) {
    List<LogSurvey.Found> segments = survey.segments;
    Optional<LogDamagedException> damage = Optional.ofNullable(survey.damage);
    long startOffset = survey.checkpoint.startOffset();
    if (segments.isEmpty()) {
      return new Report(0, 0, startOffset, startOffset, startOffset, false, damage);
    }
    long endOffset = segments.getLast().index().nextOffset();
    startOffset = Math.clamp(startOffset, segments.getFirst().name().baseOffset(), endOffset);
    return new Report(
        segments.size(),
        segments.stream().mapToLong(found -> found.index().endPosition()).sum(),
        startOffset,
        endOffset,
        Math.clamp(survey.checkpoint.highWatermark(), startOffset, endOffset),
        damage.isEmpty() && segments.getLast().hasResidue(),
        damage);
  }
}
