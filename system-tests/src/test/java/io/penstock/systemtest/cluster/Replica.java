package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.RecordCursor;
import io.penstock.storage.folder.FolderInspector;
import io.penstock.storage.folder.StoredPartition;
import io.penstock.systemtest.cluster.History.Value;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** One broker's copy of a partition whose log starts at offset zero. */
record Replica(String name, int partition, List<Entry> entries) {
  /** A record, with the fields of its batch that every copy must share. */
  record Entry(Value value, int leaderEpoch, int batchCrc) {}

  /** Reads every partition of a topic from a stopped broker's folder. */
  static List<Replica> readAll(Path dataFolder, String topic) {
    try (FolderInspector folder = FolderInspector.open(dataFolder)) {
      return folder.partitions().stream()
          .filter(stored -> stored.topic().equals(topic))
          .map(stored -> read(folder, stored))
          .toList();
    }
  }

  private static Replica read(FolderInspector folder, StoredPartition stored) {
    List<Entry> entries = new ArrayList<>();
    RecordCursor cursor = new RecordCursor();
    FolderInspector.Report report =
        folder.walk(
            stored,
            (file, _, batch) -> {
              assertThat(Batch.baseOffset(batch, 0)).as("in %s", file).isEqualTo(entries.size());
              cursor.wrap(batch, 0);
              while (cursor.next()) {
                Value value = Value.read(cursor.buffer(), cursor.valuePosition());
                entries.add(
                    new Entry(value, Batch.leaderEpoch(batch, 0), Batch.storedCrc(batch, 0)));
              }
            });
    assertThat(report.damage()).isEmpty();
    return new Replica(stored.path().toString(), stored.partition(), entries);
  }
}
