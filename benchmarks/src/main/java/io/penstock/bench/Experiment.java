package io.penstock.bench;

import static io.penstock.bench.Subject.AERON;
import static io.penstock.bench.Subject.AERON_ARCHIVE;
import static io.penstock.bench.Subject.IB_READ_BW;
import static io.penstock.bench.Subject.INTERFACES;
import static io.penstock.bench.Subject.KAFKA;
import static io.penstock.bench.Subject.STOCK;
import static io.penstock.bench.Subject.ZERO_COPY;

import io.penstock.bench.load.Job.Workload;
import java.util.List;

/** What the benchmark can measure. Each compares its subjects with the first. */
public enum Experiment {
  SMALL("A backlog of 100-byte records", Workload.SMALL, 1, KAFKA, STOCK, INTERFACES, ZERO_COPY),
  LARGE("A backlog of 1 KiB records", Workload.LARGE, 1, KAFKA, STOCK, INTERFACES, ZERO_COPY),
  PING(
      "Send to receipt, one record at a time",
      Workload.PING,
      1,
      KAFKA,
      STOCK,
      INTERFACES,
      ZERO_COPY),
  PACED(
      "Send to receipt at 5,000 records/s", Workload.PACED, 1, KAFKA, STOCK, INTERFACES, ZERO_COPY),
  DUPLEX(
      "Producing and consuming at once, 100 bytes",
      Workload.DUPLEX,
      1,
      AERON_ARCHIVE,
      AERON,
      ZERO_COPY),
  REPLICATED("Three replicas, 100-byte records", Workload.SMALL, 3, KAFKA, ZERO_COPY),
  REPLICATED_PING("Three replicas, send to receipt", Workload.PING, 3, KAFKA, ZERO_COPY),
  BANDWIDTH(
      "Reading a backlog of 1 KiB records by RDMA", Workload.BANDWIDTH, 1, IB_READ_BW, ZERO_COPY),
  FAN_OUT("32 consumers reading a backlog", Workload.FAN_OUT, 1, KAFKA, ZERO_COPY),
  IDLE("100 idle consumers", Workload.IDLE, 1, KAFKA, INTERFACES),
  START("Starting an empty broker", Workload.IDLE, 1, KAFKA, STOCK),
  SCALE("Ten times the usual size", Workload.TEN_TIMES_THE_SIZE, 1, INTERFACES);

  private final String title;
  private final Workload workload;
  private final int replicas;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<Subject> subjects;

  Experiment(String title, Workload workload, int replicas, Subject... subjects) {
    this.title = title;
    this.workload = workload;
    this.replicas = replicas;
    this.subjects = List.of(subjects);
  }

  /** Whether it needs no more than a cluster's address. The others watch or kill its processes. */
  public boolean suitsAnyCluster() {
    return !List.of(FAN_OUT, IDLE, START, SCALE).contains(this);
  }

  String title() {
    return title;
  }

  Workload workload() {
    return workload;
  }

  int replicas() {
    return replicas;
  }

  List<Subject> subjects() {
    return subjects;
  }
}
