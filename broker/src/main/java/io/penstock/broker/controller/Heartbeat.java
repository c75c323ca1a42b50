package io.penstock.broker.controller;

import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.LogEnd;
import io.penstock.broker.metadata.MetadataLevel;
import java.util.List;

/**
 * A broker's sign of life. It is never written to the log.
 *
 * @param imageVersion the version that the broker and its listeners have reached
 * @param wanted the state that the broker asks for
 * @param logEnds one for each of its partitions that has no leader
 * @param level the highest {@link MetadataLevel} that it reads
 */
public record Heartbeat(
    int brokerId,
    long brokerEpoch,
    long imageVersion,
    BrokerInfo.State wanted,
    List<LogEnd> logEnds,
    int level) {

  /** From a broker of this release. */
  public Heartbeat(
      int brokerId,
      long brokerEpoch,
      long imageVersion,
      BrokerInfo.State wanted,
      List<LogEnd> logEnds) {
    this(brokerId, brokerEpoch, imageVersion, wanted, logEnds, MetadataLevel.NEWEST);
  }
}
