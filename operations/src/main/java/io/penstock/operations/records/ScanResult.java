package io.penstock.operations.records;

import java.util.List;

/**
 * What a scan has found, and how far it got.
 *
 * @param origin where it started
 * @param reached where to go on, so that no record is shown twice or missed
 * @param offsetsPassed between those two
 * @param offsetsLeft from there on, in the partitions that answered
 * @param offsetsBehind on the other side of the origin
 * @param bytesRead fetched, plus what that was decompressed to
 * @param silent the partitions that have no leader, or whose leader didn't answer
 */
public record ScanResult(
    List<StoredRecord> records,
    State state,
    OffsetVector origin,
    OffsetVector reached,
    long offsetsPassed,
    long offsetsLeft,
    long offsetsBehind,
    long bytesRead,
    List<Integer> silent) {

  public enum State {
    RUNNING,
    /** It has as many records as were asked for, or there are no more. */
    DONE,
    OUT_OF_BYTES,
    OUT_OF_TIME
  }
}
