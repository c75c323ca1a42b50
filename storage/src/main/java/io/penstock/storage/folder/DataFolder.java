package io.penstock.storage.folder;

import io.penstock.storage.DataFolderException;
import io.penstock.storage.LogConfig;
import io.penstock.storage.checkpoint.Checkpoint;
import io.penstock.storage.disk.CheckedFile;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.disk.Room;
import io.penstock.storage.log.Log;
import io.penstock.storage.log.LogRecovery;
import io.penstock.storage.log.SegmentedLog;
import io.penstock.storage.recovery.ClosedLog;
import io.penstock.storage.segment.SegmentFile;
import io.penstock.storage.segment.SegmentName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A broker's locked data folder, and the logs in it. Calls wait for the disk. Any number of threads
 * may open and delete logs, but only one at a time the same log, and none once it is being closed.
 */
public final class DataFolder implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DataFolder.class);
  private static final String DELETED = ".deleted";
  static final String METADATA = "metadata";

  /** What a folder may hold and still count as empty. */
  private static final Set<String> HARMLESS =
      Set.of("lost+found", FolderLock.FILE, FolderIdentity.FILE + CheckedFile.TEMPORARY);

  private final Path path;
  private final FolderLock lock;
  private final boolean formatted;
  private final boolean cleanShutdown;
  private final boolean machineRestarted;
  private final boolean keptPageCache;
  private final ExecutorService reclaimer =
      Executors.newSingleThreadExecutor(
          Thread.ofPlatform().name("penstock-reclaimer").daemon().factory());
  private final Disk disk;
  private final Map<Path, SegmentedLog> logs = new HashMap<>();

  /** Partitions that an unclean end left, and that have not been recovered since. */
  private final Set<Path> unrecovered = new HashSet<>();

  private volatile FolderIdentity identity;
  private boolean closed;

  private DataFolder(Path path, int nodeId, FolderLock lock) throws IOException {
    this.path = path;
    this.lock = lock;
    disk = new Disk(reclaimer, true, new Room(path));
    formatted = !Files.exists(path.resolve(FolderIdentity.FILE));
    if (formatted) {
      new FolderIdentity(nodeId, Uuid.randomUuid(), null).write(path);
    }
    identity = FolderIdentity.read(path);
    if (identity.nodeId() != nodeId) {
      throw new DataFolderException(
          path
              + " belongs to node "
              + identity.nodeId()
              + ", but node.id is "
              + nodeId
              + ": correct node.id or log.dirs");
    }
    cleanShutdown = RunMarks.wasClean(path);
    machineRestarted = RunMarks.machineRestarted(path);
    keptPageCache = RunMarks.keptPageCache(path);
    for (Path entry : Disk.list(path)) {
      if (entry.toString().endsWith(DELETED)) {
        deleteFolder(entry);
      }
    }
    if (!cleanShutdown) {
      listPartitions(path).forEach(stored -> unrecovered.add(stored.path()));
    }
    if (unrecovered.isEmpty()) {
      noteBoot();
    }
    RunMarks.begin(path);
  }

  /**
   * Locks a folder, formatting it first if it is empty or missing.
   *
   * @throws DataFolderException if it is in use, another node's, too new, or not Penstock's
   */
  public static DataFolder open(Path folder, int nodeId) {
    Path path = folder.toAbsolutePath().normalize();
    try {
      Files.createDirectories(path);
      requireOursOrEmpty(path);
      FolderLock lock = FolderLock.acquire(path, false);
      try {
        return new DataFolder(path, nodeId, lock);
      } catch (IOException | RuntimeException e) {
        lock.close();
        throw e;
      }
    } catch (IOException e) {
      throw unusable(path, e);
    }
  }

  public Path path() {
    return path;
  }

  /** Where the cluster's metadata may be kept. Storage does not create or touch it. */
  public Path metadataPath() {
    return path.resolve(METADATA);
  }

  public int nodeId() {
    return identity.nodeId();
  }

  /** Random, and new whenever a folder is formatted: it shows that a node has lost its disk. */
  public Uuid folderId() {
    return identity.folderId();
  }

  public Optional<String> clusterId() {
    return Optional.ofNullable(identity.clusterId());
  }

  /** Records the folder's cluster, or throws {@link DataFolderException} if it has another. */
  public synchronized void bindCluster(String clusterId) {
    String bound = identity.clusterId();
    if (clusterId.equals(bound)) {
      return;
    }
    if (bound != null) {
      throw new DataFolderException(
          path
              + " belongs to cluster "
              + bound
              + ", not to "
              + clusterId
              + ": correct controller.quorum.voters or log.dirs");
    }
    FolderIdentity joined = new FolderIdentity(nodeId(), folderId(), clusterId);
    try {
      joined.write(path);
    } catch (IOException e) {
      throw unusable(path, e);
    }
    identity = joined;
  }

  /** Whether the folder was empty when it was opened. */
  public boolean wasFormatted() {
    return formatted;
  }

  /** Whether the last run ended with every record on disk. False for a new folder. */
  public boolean wasCleanShutdown() {
    return cleanShutdown;
  }

  /** Whether the machine is known to have run ever since the logs were written or recovered. */
  public boolean keptPageCache() {
    return keptPageCache;
  }

  public List<StoredPartition> partitions() {
    return listPartitions(path);
  }

  /**
   * Recovers a partition's log, or creates it.
   *
   * @throws LogDamagedException if more is wrong than a torn tail; nothing is changed then
   */
  public Log openLog(String topic, int partition, Uuid topicId, LogConfig config) {
    return openLog(StoredPartition.of(path, topic, partition, topicId).path(), config, false);
  }

  /**
   * Like {@link #openLog}, but reads the whole log and discards all from the first damage on, for a
   * replica to fetch again.
   */
  public Log openLogDiscardingDamage(String topic, int partition, Uuid topicId, LogConfig config) {
    return openLog(StoredPartition.of(path, topic, partition, topicId).path(), config, true);
  }

  /** The files of a log that is not open, as they are now. */
  public ClosedLog closedLog(String topic, int partition, Uuid topicId, LogConfig config) {
    return new ClosedLog(StoredPartition.of(path, topic, partition, topicId).path(), disk, config);
  }

  /** Deletes a partition, open or not, whose writer has stopped. Does nothing if it is absent. */
  public void deleteLog(String topic, int partition, Uuid topicId) {
    Path folder = StoredPartition.of(path, topic, partition, topicId).path();
    SegmentedLog log = forget(folder);
    try {
      if (log != null) {
        log.abandon();
        // Without its checkpoint, what a crash leaves of the log is a shorter log, not damage.
        Files.deleteIfExists(folder.resolve(Checkpoint.FILE));
        log.deleteSegments();
      }
      if (Files.exists(folder)) {
        deleteFolder(Files.move(folder, path.resolve(Uuid.randomUuid() + DELETED)));
      }
    } catch (IOException e) {
      throw new KafkaStorageException("Cannot delete " + folder + ": " + e, e);
    }
  }

  /** Grows whenever a reader of any log comes across new damage. */
  public long damageFinds() {
    return disk.damageFinds();
  }

  public Room room() {
    return disk.room();
  }

  /** Moves a partition that is not open to {@link #setAside}, and returns where it now is. */
  public Path setLogAside(String topic, int partition, Uuid topicId) {
    Path folder = StoredPartition.of(path, topic, partition, topicId).path();
    Path kept = setAside().add(folder);
    forget(folder);
    return kept;
  }

  public SetAside setAside() {
    return new SetAside(path);
  }

  public long totalBytes() {
    return path.toFile().getTotalSpace();
  }

  public long usableBytes() {
    return path.toFile().getUsableSpace();
  }

  /** Closes the logs, whose writers have stopped, and marks the shutdown clean if all went well. */
  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    try (lock;
        reclaimer) {
      boolean clean = unrecovered.isEmpty();
      for (SegmentedLog log : logs.values()) {
        try {
          log.close();
        } catch (KafkaStorageException e) {
          LOG.warn("{}", e.getMessage());
        }
        clean &= log.closedCleanly();
      }
      if (clean) {
        RunMarks.endCleanly(path);
      }
    } catch (IOException e) {
      LOG.warn("Cannot mark the shutdown of {} as clean: {}", path, e.toString());
    }
  }

  static List<StoredPartition> listPartitions(Path path) {
    try {
      return Disk.list(path).stream()
          .filter(Files::isDirectory)
          .flatMap(entry -> StoredPartition.parse(entry).stream())
          .toList();
    } catch (IOException e) {
      throw unusable(path, e);
    }
  }

  static DataFolderException unusable(Path path, IOException cause) {
    return new DataFolderException(
        "Cannot use the data folder "
            + path
            + " ("
            + cause
            + "): check that it is a folder, its permissions and its free space",
        cause);
  }

  private Log openLog(Path folder, LogConfig config, boolean discardDamage) {
    boolean mayBeTorn;
    synchronized (this) {
      SegmentedLog previous = logs.get(folder);
      if (closed || (previous != null && !previous.isClosed())) {
        throw new IllegalStateException(folder + " is open already, or its data folder is closed");
      }
      mayBeTorn = machineRestarted && unrecovered.contains(folder);
    }
    SegmentedLog log = LogRecovery.open(folder, disk, config, mayBeTorn, discardDamage);
    synchronized (this) {
      logs.put(folder, log);
      noteRecovered(folder);
    }
    return log;
  }

  private synchronized @Nullable SegmentedLog forget(Path folder) {
    noteRecovered(folder);
    return logs.remove(folder);
  }

  private void noteRecovered(Path folder) {
    if (unrecovered.remove(folder) && unrecovered.isEmpty()) {
      noteBoot();
    }
  }

  /** Does not fail, because a broker must be able to start on a full disk. */
  private void noteBoot() {
    try {
      RunMarks.noteBoot(path);
    } catch (IOException e) {
      LOG.warn("Cannot note the machine's boot in {}: {}", path, e.toString());
    }
  }

  private void deleteFolder(Path folder) throws IOException {
    for (Path file : Disk.list(folder)) {
      if (SegmentName.parse(folder, file).isPresent()) {
        SegmentFile.delete(disk, file);
      } else {
        Files.delete(file);
      }
    }
    Files.delete(folder);
  }

  private static void requireOursOrEmpty(Path path) throws IOException {
    if (Files.exists(path.resolve(FolderIdentity.FILE))) {
      return;
    }
    if (Files.exists(path.resolve("meta.properties"))) {
      throw new DataFolderException(
          path
              + " is Apache Kafka's data folder: set log.dirs to an empty one, and copy topics with MirrorMaker");
    }
    for (Path entry : Disk.list(path)) {
      if (!HARMLESS.contains(String.valueOf(entry.getFileName()))) {
        throw new DataFolderException(
            path
                + " holds "
                + entry.getFileName()
                + " but no "
                + FolderIdentity.FILE
                + ", so it is not Penstock's: set log.dirs to an empty folder");
      }
    }
  }
}
