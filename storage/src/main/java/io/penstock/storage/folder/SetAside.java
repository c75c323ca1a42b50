package io.penstock.storage.folder;

import io.penstock.storage.disk.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.KafkaStorageException;

/** The folder {@code set-aside}, where logs that nobody claims are kept whole and never opened. */
public final class SetAside {
  private final Path dataFolder;
  private final Path folder;

  SetAside(Path dataFolder) {
    this.dataFolder = dataFolder;
    folder = dataFolder.resolve("set-aside");
  }

  /** The newest log of each partition that has one here. */
  public List<StoredPartition> logs() {
    return Files.isDirectory(folder) ? DataFolder.listPartitions(folder) : List.of();
  }

  /** How many logs are here now; an operator may remove them at any time. */
  public int count() {
    String[] names = folder.toFile().list();
    return names == null ? 0 : names.length;
  }

  /** Moves one of {@link #logs} back among the data folder's partitions. */
  public void takeBack(StoredPartition log) {
    try {
      Files.move(log.path(), dataFolder.resolve(log.path().getFileName()));
      Disk.forceFolder(dataFolder);
    } catch (IOException e) {
      throw new KafkaStorageException("Cannot take back " + log.path() + ": " + e, e);
    }
  }

  Path add(Path log) {
    Path target = folder.resolve(log.getFileName());
    try {
      Files.createDirectories(folder);
      if (Files.exists(target)) {
        Files.move(target, folder.resolve(Uuid.randomUuid() + "~" + log.getFileName()));
      }
      return Files.move(log, target);
    } catch (IOException e) {
      throw new KafkaStorageException("Cannot set " + log + " aside: " + e, e);
    }
  }
}
