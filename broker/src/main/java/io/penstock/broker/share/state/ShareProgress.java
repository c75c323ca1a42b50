package io.penstock.broker.share.state;

import org.apache.kafka.common.protocol.Errors;

/**
 * How a group stands in a partition, for operators. What is not known is {@link #UNKNOWN}.
 *
 * @param error why the rest is not known, or NONE if only the group has not begun there
 * @param lag the records that are not finished, those in flight among them
 * @param inFlight the records that workers hold
 */
public record ShareProgress(
    Errors error, long startOffset, int leaderEpoch, long lag, long inFlight) {
  public static final int UNKNOWN = -1;

  public static ShareProgress unknown(Errors error) {
    return new ShareProgress(error, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN);
  }
}
