package io.penstock.broker.raft;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import java.util.List;

/** The records that take the image from one version to the next. A log entry is a list of these. */
record Change(long baseVersion, List<MetadataRecord> records) {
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
