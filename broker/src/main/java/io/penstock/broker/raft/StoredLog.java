package io.penstock.broker.raft;

import io.penstock.broker.metadata.ClusterImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.RaftServerConfigKeys.Log.CorruptionPolicy;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.server.storage.RaftStorageMetadata;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;
import org.apache.ratis.util.MD5FileUtil;
import org.apache.ratis.util.SizeInBytes;

/**
 * The Raft log of a stopped broker, as the image that it leads to.
 *
 * @param term that of its last entry
 * @param index that of its last entry
 */
record StoredLog(ClusterImage image, long term, long index) {
  static UUID nameOf(Uuid groupId) {
    return new UUID(groupId.getMostSignificantBits(), groupId.getLeastSignificantBits());
  }

  static Path folder(Path dir, Uuid groupId) {
    return dir.resolve(nameOf(groupId).toString());
  }

  /**
   * Applies every entry, as this voter would on winning an election: it need not have heard that
   * its last ones were committed. Changes no file.
   */
  static StoredLog read(Path folder) throws IOException {
    StoredLog log = latestSnapshot(folder.resolve("sm"));
    List<LogEntryProto> entries = new ArrayList<>();
    LogDamage.read(folder.resolve("current"), entries::add);
    for (LogEntryProto entry : entries) {
      if (entry.getIndex() > log.index + 1) {
        throw new IOException(
            "%s lacks entry %d; restore it from a copy, or recover from another voter"
                .formatted(folder, log.index + 1));
      }
      if (entry.getIndex() > log.index) {
        log = new StoredLog(apply(log.image, entry), entry.getTerm(), entry.getIndex());
      }
    }
    return log;
  }

  /** Makes the storage of a new group, which begins with this image as its snapshot. */
  void write(Path folder) throws IOException {
    try (RaftStorage storage =
        RaftStorage.newBuilder()
            .setDirectory(folder.toFile())
            .setOption(RaftStorage.StartupOption.FORMAT)
            .setLogCorruptionPolicy(CorruptionPolicy.EXCEPTION)
            .setStorageFreeSpaceMin(SizeInBytes.ZERO)
            .build()) {
      storage.initialize();
      storage.getMetadataFile().persist(RaftStorageMetadata.valueOf(term, null));
      SimpleStateMachineStorage snapshots = new SimpleStateMachineStorage();
      snapshots.init(storage);
      Path snapshot = snapshots.getSnapshotFile(term, index).toPath();
      MetadataFile.write(snapshot, MetadataFormats.SNAPSHOT, image);
      MD5FileUtil.computeAndSaveMd5ForFile(snapshot.toFile());
    }
    // Ratis forces its files, but not the folders that name them.
    for (Path made :
        List.of(folder.resolve("current"), folder.resolve("sm"), folder, folder.resolve(".."))) {
      MetadataFile.force(made);
    }
  }

  private static ClusterImage apply(ClusterImage image, LogEntryProto entry) throws IOException {
    if (!entry.hasStateMachineLogEntry()) {
      return image;
    }
    try {
      byte[] bytes = entry.getStateMachineLogEntry().getLogData().toByteArray();
      return Change.apply(image, MetadataFormats.LOG_ENTRY.decode(bytes));
    } catch (IllegalStateException _) {
      return image; // Out of date, so every state machine has passed over it too.
    } catch (IllegalArgumentException e) {
      throw new IOException(
          "Can't read metadata entry " + entry.getIndex() + ": " + e.getMessage(), e);
    }
  }

  private static StoredLog latestSnapshot(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      Path latest =
          files
              .filter(
                  file ->
                      SimpleStateMachineStorage.SNAPSHOT_REGEX
                          .matcher(file.toFile().getName())
                          .matches())
              .max(Comparator.comparingLong(file -> placeOf(file).getIndex()))
              .orElse(null);
      if (latest == null) {
        return new StoredLog(ClusterImage.EMPTY, 0, -1);
      }
      TermIndex place = placeOf(latest);
      return new StoredLog(
          MetadataFile.read(latest, MetadataFormats.SNAPSHOT), place.getTerm(), place.getIndex());
    }
  }

  private static TermIndex placeOf(Path snapshot) {
    return SimpleStateMachineStorage.getTermIndexFromSnapshotFile(snapshot.toFile());
  }
}
