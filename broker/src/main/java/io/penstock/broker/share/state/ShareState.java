package io.penstock.broker.share.state;

import java.util.List;

/**
 * How far a group has come in a partition. Locks are not stored, so after a failover every record
 * that is not finished is available.
 *
 * @param stateEpoch changes whenever an operator resets the state, or it is deleted and made again;
 *     compare it only for equality
 * @param startOffset every record before it is finished; {@link #NO_START} until the leader has
 *     written where the group begins
 * @param ranges from the start offset on, ascending and disjoint. A record that none covers is
 *     available, and was never delivered.
 */
public record ShareState(int stateEpoch, long startOffset, List<Range> ranges) {
  public static final long NO_START = -1;

  /**
   * Records with the same fate.
   *
   * @param lastOffset inclusive
   * @param finished accepted, rejected or given up, so never to be delivered again
   * @param deliveryCount how often they have been delivered; not kept once they are finished
   */
  public record Range(long firstOffset, long lastOffset, boolean finished, int deliveryCount) {}
}
