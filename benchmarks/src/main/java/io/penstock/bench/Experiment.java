package io.penstock.bench;

import static io.penstock.bench.Subject.AERON;
import static io.penstock.bench.Subject.AERON_ARCHIVE;
import static io.penstock.bench.Subject.INTERFACES;
import static io.penstock.bench.Subject.KAFKA;
import static io.penstock.bench.Subject.PERFTEST;
import static io.penstock.bench.Subject.READ_LATENCY;
import static io.penstock.bench.Subject.SPINNING;
import static io.penstock.bench.Subject.STOCK;
import static io.penstock.bench.Subject.ZERO_COPY;
import static io.penstock.bench.load.Job.Workload.BACKLOG;
import static io.penstock.bench.load.Job.Workload.COMMIT;
import static io.penstock.bench.load.Job.Workload.TRANSACTIONS;
import static io.penstock.bench.load.Shape.everyday;

import io.penstock.bench.load.Job.Workload;
import io.penstock.bench.load.Shape;
import java.util.List;

/** What the benchmark can measure. Each compares its subjects with the first. */
public enum Experiment {
  EVERYDAY_64("The everyday load on 64 partitions", BACKLOG, everyday(64)),
  EVERYDAY_1000("The everyday load on 1,000 partitions", BACKLOG, everyday(1000)),
  PING_64("Send to receipt on 64 partitions", Workload.PING, everyday(64)),
  PING_1000("Send to receipt on 1,000 partitions", Workload.PING, everyday(1000)),
  COMPRESSED(
      "The everyday load on 64 partitions, with lz4", BACKLOG, everyday(64).compressedBy("lz4")),
  THREADS("The everyday load on 64 partitions, from 4 threads", BACKLOG, everyday(64).sentBy(4)),
  EVERYDAY_1("The everyday load on one partition", BACKLOG, everyday(1)),
  QUIET(
      "Send to receipt at 100 records/s, between two threads",
      Workload.QUIET,
      everyday(1),
      1,
      KAFKA,
      STOCK,
      INTERFACES,
      ZERO_COPY,
      SPINNING),
  TRANSACTIONS_1("Transactions of ten records on one partition", TRANSACTIONS, everyday(1)),
  TRANSACTIONS_64("Transactions of ten records on 64 partitions", TRANSACTIONS, everyday(64)),
  COMMIT_1("Commit to receipt of ten records on one partition", COMMIT, everyday(1)),
  COMMIT_64("Commit to receipt of ten records on 64 partitions", COMMIT, everyday(64)),
  JOBS_1("A work queue of one partition, with four workers", Workload.JOBS, 1),
  JOBS_16("A work queue of 16 partitions, with four workers", Workload.JOBS, 16),
  JOB_PING("Send to receipt by one of four workers", Workload.JOB_PING, 1),
  STREAMS("A Kafka Streams job on 16 partitions", Workload.STREAMS, Shape.STREAMS),
  SMALL("A backlog of 100-byte records", BACKLOG, Shape.SMALL),
  LARGE("A backlog of 1 KiB records", BACKLOG, Shape.LARGE),
  PING("Send to receipt, one record at a time", Workload.PING, Shape.SMALL),
  PACED("Send to receipt at 5,000 records/s", Workload.PACED, Shape.SMALL),
  DUPLEX(
      "Producing and consuming at once, 100 bytes",
      Workload.DUPLEX,
      Shape.SMALL,
      1,
      AERON_ARCHIVE,
      AERON,
      ZERO_COPY),
  REPLICATED("Three replicas, 100-byte records", BACKLOG, Shape.SMALL, 3, KAFKA, ZERO_COPY),
  REPLICATED_PING(
      "Three replicas, send to receipt", Workload.PING, Shape.SMALL, 3, KAFKA, ZERO_COPY),
  BANDWIDTH(
      "Writing and reading a backlog of 1 KiB records by RDMA",
      Workload.BANDWIDTH,
      Shape.LARGE,
      1,
      PERFTEST,
      ZERO_COPY),
  LATENCY(
      "Send to receipt by RDMA, beside a single read",
      Workload.PING,
      Shape.SMALL,
      1,
      READ_LATENCY,
      ZERO_COPY),
  FAN_OUT("32 consumers reading a backlog", Workload.FAN_OUT, Shape.LARGE, 1, KAFKA, ZERO_COPY),
  IDLE("100 idle consumers", Workload.IDLE, Shape.LARGE, 1, KAFKA, INTERFACES),
  START("Starting an empty broker", Workload.IDLE, Shape.LARGE, 1, KAFKA, STOCK),
  FAILOVER("Losing one of three brokers", Workload.IDLE, Shape.SMALL, 3, KAFKA, STOCK),
  SCALE("Ten times the usual size", Workload.TEN_TIMES_THE_SIZE, Shape.LARGE, 1, INTERFACES);

  private final String title;
  private final Workload workload;

  @SuppressWarnings("ImmutableEnumChecker") // A record of plain values.
  private final Shape shape;

  private final int replicas;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<Subject> subjects;

  /** One replica, and every client. The zero-copy API has a reader and a writer per partition. */
  Experiment(String title, Workload workload, Shape shape) {
    this(
        title,
        workload,
        shape,
        1,
        shape.partitions() == 1
            ? new Subject[] {KAFKA, STOCK, INTERFACES, ZERO_COPY}
            : new Subject[] {KAFKA, STOCK, INTERFACES});
  }

  /** A work queue, which the zero-copy API can't be part of. */
  Experiment(String title, Workload workload, int partitions) {
    this(title, workload, Shape.jobs(partitions), 1, KAFKA, STOCK, INTERFACES);
  }

  Experiment(String title, Workload workload, Shape shape, int replicas, Subject... subjects) {
    this.title = title;
    this.workload = workload;
    this.shape = shape;
    this.replicas = replicas;
    this.subjects = List.of(subjects);
  }

  /** Whether it needs no more than a cluster's address. The others watch or kill its processes. */
  public boolean suitsAnyCluster() {
    return !List.of(FAN_OUT, IDLE, START, FAILOVER, SCALE).contains(this);
  }

  /** Whether it measures beside perftest, and so only on rdma. */
  public boolean needsRdma() {
    return subjects.get(0).isPerftest();
  }

  /** Whether its figures are those of Penstock's own clients, whose Java can be varied. */
  public boolean comparesJavas() {
    return this != SCALE && !ownClients().isEmpty();
  }

  List<Subject> ownClients() {
    return subjects.stream().filter(each -> each == INTERFACES || each == ZERO_COPY).toList();
  }

  String title() {
    return title;
  }

  Workload workload() {
    return workload;
  }

  Shape shape() {
    return shape;
  }

  int replicas() {
    return replicas;
  }

  List<Subject> subjects() {
    return subjects;
  }
}
