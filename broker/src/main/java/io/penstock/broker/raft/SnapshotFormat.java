package io.penstock.broker.raft;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.FieldReader;
import io.penstock.broker.metadata.FieldWriter;
import io.penstock.broker.metadata.RecordFormat;

/**
 * A whole image. On disk it is the content of a {@link CheckedFile}.
 *
 * <pre>
 * int8 version = 1 | int64 image version | list of records
 * </pre>
 */
final class SnapshotFormat {
  private static final int VERSION = 1;

  private SnapshotFormat() {}

  static byte[] encode(ClusterImage image) {
    return new FieldWriter()
        .int8(VERSION)
        .int64(image.version())
        .list(image.toRecords(), RecordFormat::write)
        .toBytes();
  }

  static ClusterImage read(FieldReader in) {
    in.version(VERSION, "A metadata snapshot");
    return ClusterImage.fromRecords(in.int64(), in.list(RecordFormat::read));
  }
}
