package io.penstock.broker.metadata;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Changes the settings of single groups. See {@link MetadataService} for what its futures mean. */
public interface GroupAdmin extends MetadataView {
  /** Sets some of a group's configs and removes others. From {@link MetadataLevel#SECOND} on. */
  CompletableFuture<Void> alterGroupConfigs(
      String groupId, Map<String, String> set, List<String> unset);
}
