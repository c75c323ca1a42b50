package io.penstock.broker.raft;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.FieldReader;
import io.penstock.broker.metadata.FieldWriter;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.RecordFormat;
import java.util.List;

/**
 * The records that take the image from one version to the next.
 *
 * <pre>
 * log entry   int8 version = 1 | list of changes
 * change      struct(int64 base version, list of records)
 * </pre>
 */
record Change(long baseVersion, List<MetadataRecord> records) {
  private static final int VERSION = 1;

  static byte[] encode(List<Change> changes) {
    return new FieldWriter()
        .int8(VERSION)
        .list(
            changes,
            (out, change) ->
                out.struct(
                    s -> s.int64(change.baseVersion).list(change.records, RecordFormat::write)))
        .toBytes();
  }

  static List<Change> decode(byte[] entry) {
    return new FieldReader(entry)
        .version(VERSION, "A metadata log entry")
        .list(
            reader -> {
              FieldReader in = reader.struct();
              return new Change(in.int64(), in.list(RecordFormat::read));
            });
  }

  /** Applies all of the changes, or throws {@link IllegalStateException} if any is out of date. */
  static ClusterImage apply(ClusterImage base, List<Change> changes) {
    ClusterImage image = base;
    for (Change change : changes) {
      if (change.baseVersion != image.version()) {
        throw new IllegalStateException(
            "A change decided at version "
                + change.baseVersion
                + " arrived at version "
                + image.version());
      }
      image = image.apply(change.records);
    }
    return image;
  }
}
