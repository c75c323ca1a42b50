package io.penstock.bench.report;

/** Something that is measured. */
public enum Metric {
  PRODUCE("produce", "M records/s", true),
  CONSUME("consume", "M records/s", true),
  PRODUCE_GARBAGE("allocated to produce", "B/record", false),
  CONSUME_GARBAGE("allocated to consume", "B/record", false),
  THROUGH("end to end", "M records/s", true),
  TRANSACTIONS("commit", "transactions/s", true),
  WRITE_BANDWIDTH("write", "MB/s", true),
  READ_BANDWIDTH("read", "MB/s", true),
  WRITE_REQUESTS("work requests to write", "per batch", false),
  READ_REQUESTS("work requests to read", "per batch", false),
  MEDIAN("median", "µs", false),
  P99("p99", "µs", false),
  BROKER_CPU_PER_BYTE("broker CPU", "ms/GB", false),
  BROKER_CPU_ONCE_CONNECTED("broker CPU once connected", "ms/GB", false),
  BROKER_CPU("broker CPU", "% of a core", false),
  FIRST_REQUEST("first request", "s", false),
  RESIDENT("resident memory", "MiB", false),
  PRIVATE_MEMORY("private memory", "MiB", false),
  KILLED("pause when a broker is killed", "s", false),
  LEADER_KILLED("pause when the metadata leader is killed", "s", false),
  FROZEN("pause when a broker freezes", "s", false),
  LEADER_FROZEN("pause when the metadata leader freezes", "s", false),
  RECOVERY("recovery from kill -9", "s", false),
  FLUSHED_RECOVERY("recovery from kill -9 once flushed", "s", false);

  private final String label;
  private final String unit;
  private final boolean moreIsBetter;

  Metric(String label, String unit, boolean moreIsBetter) {
    this.label = label;
    this.unit = unit;
    this.moreIsBetter = moreIsBetter;
  }

  String label() {
    return label;
  }

  String unit() {
    return unit;
  }

  boolean moreIsBetter() {
    return moreIsBetter;
  }
}
