package io.penstock.bench;

import io.penstock.bench.load.Job.Api;
import java.util.Map;

/** A client and the server that it talks to. */
enum Subject {
  KAFKA("Apache Kafka", Api.STOCK),
  AERON_ARCHIVE("Aeron IPC with Archive", Api.AERON_ARCHIVE),
  AERON("Aeron IPC", Api.AERON),
  PERFTEST("ib_write_bw and ib_read_bw", Api.STOCK),
  READ_LATENCY("ib_read_lat", Api.STOCK),
  STOCK("Penstock, stock clients on tcp", Api.STOCK),
  INTERFACES("Penstock, Kafka's interfaces on %s", Api.INTERFACES),
  ZERO_COPY("Penstock, zero-copy API on %s", Api.ZERO_COPY),
  SPINNING("Penstock, Kafka's interfaces on %s, spinning", Api.INTERFACES);

  /** Longer than any pause of a load. */
  private static final String SPIN_US = "1000000";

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

  /** What the broker has in place of its defaults. */
  Map<String, String> brokerSettings() {
    return this == SPINNING ? Map.of("agent.spin.us", SPIN_US) : Map.of();
  }

  Map<String, String> clientSettings() {
    return this == SPINNING ? Map.of("penstock.spin.us", SPIN_US) : Map.of();
  }

  boolean isPerftest() {
    return this == PERFTEST || this == READ_LATENCY;
  }

  boolean isAeron() {
    return this == AERON || this == AERON_ARCHIVE;
  }

  boolean isPenstock() {
    return this == STOCK || this == INTERFACES || this == ZERO_COPY || this == SPINNING;
  }
}
