package io.penstock.console.records;

import io.penstock.operations.records.ScanResult;
import java.time.Duration;
import java.util.Arrays;

/**
 * What a search has spent. It is a series of requests, each one bounded scan, and this goes from
 * one to the next in the address. So the search stops when the browser stops asking.
 */
public record SearchEffort(int found, long offsets, long bytes, long elapsedMs) {
  static final int PAGE_RECORDS = 50;
  static final long SCAN_BYTES = 64 << 20;
  static final Duration SCAN_TIME = Duration.ofSeconds(2);
  static final long SEARCH_BYTES = 1 << 30;
  static final Duration SEARCH_TIME = Duration.ofSeconds(30);

  static SearchEffort parse(String text) {
    if (!text.matches("\\d{1,2}(-\\d{1,18}){3}")) {
      return new SearchEffort(0, 0, 0, 0);
    }
    long[] parts = Arrays.stream(text.split("-", -1)).mapToLong(Long::parseLong).toArray();
    return new SearchEffort(
        Math.clamp(parts[0], 0, PAGE_RECORDS - 1), parts[1], parts[2], parts[3]);
  }

  SearchEffort plus(ScanResult scan, Duration took) {
    return new SearchEffort(
        found + scan.records().size(),
        offsets + scan.offsetsPassed(),
        bytes + scan.bytesRead(),
        elapsedMs + took.toMillis());
  }

  boolean allowsMore() {
    return found < PAGE_RECORDS && bytes < SEARCH_BYTES && elapsedMs < SEARCH_TIME.toMillis();
  }

  @Override
  public String toString() {
    return found + "-" + offsets + "-" + bytes + "-" + elapsedMs;
  }
}
