package io.penstock.broker.metadata;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Changes the settings of running brokers. See {@link MetadataService} for what futures mean. */
public interface BrokerAdmin extends MetadataView {
  /** In place of a broker's id, for the settings of the whole cluster. */
  int EVERY_BROKER = -1;

  /** Removes some settings, and then sets others. From {@link MetadataLevel#SECOND} on. */
  CompletableFuture<Void> alterBrokerConfigs(
      int brokerId, Map<String, String> set, List<String> unset);
}
