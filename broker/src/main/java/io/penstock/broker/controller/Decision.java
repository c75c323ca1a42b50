package io.penstock.broker.controller;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import java.util.List;
import org.apache.kafka.common.errors.ApiException;
import org.jspecify.annotations.Nullable;

/**
 * What to commit, and what to answer once it is committed.
 *
 * @param records the next version of the image, unless empty. A refusal can have records too.
 * @param reply records that describe the result
 */
public record Decision(
    List<MetadataRecord> records, List<MetadataRecord> reply, @Nullable ApiException error) {
  static Decision commit(List<MetadataRecord> records) {
    return new Decision(records, List.of(), null);
  }

  static Decision commit(MetadataRecord record) {
    return commit(List.of(record));
  }

  static Decision reply(List<MetadataRecord> reply) {
    return new Decision(List.of(), reply, null);
  }

  static Decision commitAndReply(List<MetadataRecord> records) {
    return new Decision(records, records, null);
  }

  static Decision nothing() {
    return commit(List.of());
  }

  /** The image once this decision is committed. */
  public ClusterImage applyTo(ClusterImage image) {
    return records.isEmpty() ? image : image.apply(records);
  }
}
