package io.penstock.storage;

import java.util.List;

/**
 * What a reader of committed records must skip, from its offset on.
 *
 * @param throughOffset every aborted record below this offset is in one of the ranges
 * @param abortCount if the ranges are all that there are, the log's count of aborts; otherwise -1
 * @param generation the log's, or -1 if it changed during the look-up, which is then of no use
 */
public record AbortListing(
    List<AbortedRange> ranges, long throughOffset, long abortCount, long generation) {}
