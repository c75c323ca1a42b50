package io.penstock.cli.demo;

import java.util.Locale;

/** What the demo measured. Latency is from a record's send to its receipt, one at a time. */
record DemoResult(
    String transport,
    long records,
    int recordBytes,
    long writtenPerSecond,
    long readPerSecond,
    long medianLatencyNs,
    long p99LatencyNs) {

  String render() {
    return String.format(
        Locale.ROOT,
        """
        transport  %s
        verified   %,d records of %d bytes
        write      %s
        read       %s
        latency    median %,.1f µs, p99 %,.1f µs from send to receipt
        """,
        transport,
        records,
        recordBytes,
        rate(writtenPerSecond),
        rate(readPerSecond),
        medianLatencyNs / 1e3,
        p99LatencyNs / 1e3);
  }

  private String rate(long perSecond) {
    return String.format(
        Locale.ROOT, "%,d records/s (%,.1f MB/s)", perSecond, perSecond / 1e6 * recordBytes);
  }
}
