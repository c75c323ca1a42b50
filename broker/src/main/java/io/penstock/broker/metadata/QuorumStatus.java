package io.penstock.broker.metadata;

import io.penstock.broker.config.HostPort;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * The metadata quorum, as its leader sees it.
 *
 * @param commitIndex the last entry of the metadata log that a majority has
 */
public record QuorumStatus(int leaderId, long term, long commitIndex, List<Member> members) {
  /**
   * A broker that replicates the metadata log.
   *
   * @param address null on a broker that stands alone
   * @param matchIndex the last entry that it is known to have, or -1
   * @param silenceMs how long ago it last answered the leader
   */
  public record Member(
      int id,
      Uuid folderId,
      @Nullable HostPort address,
      boolean voter,
      long matchIndex,
      long silenceMs) {}
}
