package io.penstock.bench;

import io.penstock.bench.load.Job.Api;

/** A client and the server that it talks to. */
enum Subject {
  KAFKA("Apache Kafka", Api.STOCK),
  AERON_ARCHIVE("Aeron IPC with Archive", Api.AERON_ARCHIVE),
  AERON("Aeron IPC", Api.AERON),
  PERFTEST("ib_write_bw and ib_read_bw", Api.STOCK),
  READ_LATENCY("ib_read_lat", Api.STOCK),
  STOCK("Penstock, stock clients on tcp", Api.STOCK),
  INTERFACES("Penstock, Kafka's interfaces on %s", Api.INTERFACES),
  ZERO_COPY("Penstock, zero-copy API on %s", Api.ZERO_COPY);

  private final String label;
  private final Api api;

  Subject(String label, Api api) {
    this.label = label;
    this.api = api;
  }

  String label(String transport) {
    return label.formatted(transport);
  }

  Api api() {
    return api;
  }

  boolean isPerftest() {
    return this == PERFTEST || this == READ_LATENCY;
  }

  boolean isAeron() {
    return this == AERON || this == AERON_ARCHIVE;
  }

  boolean isPenstock() {
    return this == STOCK || this == INTERFACES || this == ZERO_COPY;
  }
}
