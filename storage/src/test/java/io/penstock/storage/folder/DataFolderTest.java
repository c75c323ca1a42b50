package io.penstock.storage.folder;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.Compression;
import io.penstock.storage.DataFolderException;
import io.penstock.storage.LogConfig;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.disk.Disk;
import io.penstock.storage.log.Log;
import io.penstock.storage.log.LogFixture;
import io.penstock.storage.segment.LogSlice;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DataFolderTest {
  private static final Uuid TOPIC_ID = new Uuid(1, 2);

  @TempDir Path path;

  @Test
  void keepsItsIdentityAndItsLogs() {
    Uuid folderId;
    try (DataFolder folder = DataFolder.open(path, 1)) {
      assertThat(folder.wasFormatted()).isTrue();
      folderId = folder.folderId();
      folder.bindCluster("one");
      write(folder, "t".repeat(249));
      assertThatThrownBy(() -> DataFolder.open(path, 1)).hasMessageContaining("in use");
    }
    assertThatThrownBy(() -> DataFolder.open(path, 2)).hasMessageContaining("belongs to node 1");
    try (DataFolder folder = DataFolder.open(path, 1)) {
      assertThat(folder.wasCleanShutdown()).isTrue();
      assertThat(folder.folderId()).isEqualTo(folderId);
      assertThatThrownBy(() -> folder.bindCluster("two"))
          .hasMessageContaining("belongs to cluster one");
      assertThat(folder.partitions())
          .extracting(StoredPartition::topicId)
          .containsExactly(TOPIC_ID);
      assertThat(folder.openLog("t".repeat(249), 0, TOPIC_ID, LogConfig.DEFAULT).endOffset())
          .isEqualTo(1);
      assertThat(folder.openLog("t".repeat(249), 0, new Uuid(3, 4), LogConfig.DEFAULT).endOffset())
          .isZero();
    }
  }

  @Test
  void vouchesForThePageCacheOnlyByAMatchingBootId() throws IOException {
    DataFolder.open(path, 1).close();
    assertKeptPageCache(true);

    Files.writeString(path.resolve("boot-id"), "an earlier boot");
    assertKeptPageCache(false);

    Files.delete(path.resolve("boot-id"));
    assertKeptPageCache(false);
  }

  private void assertKeptPageCache(boolean expected) {
    try (DataFolder folder = DataFolder.open(path, 1)) {
      assertThat(folder.keptPageCache()).isEqualTo(expected);
    }
  }

  @Test
  void refusesForeignAndNewerFoldersWithoutTouchingThem() throws IOException {
    Path stranger = Files.writeString(path.resolve("notes.txt"), "mine");
    assertThatThrownBy(() -> DataFolder.open(path, 1))
        .isInstanceOf(DataFolderException.class)
        .hasMessageContaining("notes.txt");
    assertThat(Disk.list(path)).containsExactly(stranger);
    Files.writeString(path.resolve(FolderIdentity.FILE), "version=2\n");
    assertThatThrownBy(() -> DataFolder.open(path, 1)).hasMessageContaining("format version 2");
  }

  @Test
  void aDeletedLogStillServesAnOpenSlice() {
    try (DataFolder folder = DataFolder.open(path, 1);
        LogSlice slice = write(folder, "t").read(0, 1, 1000, true)) {
      folder.deleteLog("t", 0, TOPIC_ID);
      assertThat(folder.partitions()).isEmpty();
      assertThat(Batch.isIntact(slice.toBuffer(), 0, slice.sizeBytes(), new CRC32C())).isTrue();
    }
  }

  @Test
  void theInspectorWalksBatchesAndFindsDamage() throws IOException {
    try (DataFolder folder = DataFolder.open(path, 1)) {
      write(folder, "t");
    }
    try (FolderInspector inspector = FolderInspector.open(path)) {
      StoredPartition partition = inspector.partitions().getFirst();
      List<Path> files = new ArrayList<>();
      assertThat(inspector.walk(partition, (file, _, _) -> files.add(file)).damage()).isEmpty();
      assertThat(files).hasSize(1);
      LogFixture.flipBit(files.getFirst(), 62);
      assertThat(inspector.walk(partition, (_, _, _) -> {}).damage().map(LogDamagedException::file))
          .contains(files.getFirst());
    }
  }

  private static Log write(DataFolder folder, String topic) {
    Log log = folder.openLog(topic, 0, TOPIC_ID, LogConfig.DEFAULT);
    log.appendAsLeader(LogFixture.batch(Compression.NONE, 1, "a=1"), 0, 0, 1);
    return log;
  }
}
