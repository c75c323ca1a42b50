package io.penstock.bench.load;

import java.util.List;
import java.util.Map;

/**
 * One measurement, as the load process is told it.
 *
 * @param settings the client's; for Aeron, only {@code aeron.dir}
 * @param runs how many times to measure, after warming up
 * @param effort scales the number of records and the length of each run; 1 is the full size
 * @param brokerPids the processes whose processor time is the broker's
 */
public record Job(
    Workload workload,
    Shape shape,
    Api api,
    Map<String, String> settings,
    int replicas,
    int runs,
    double effort,
    List<Long> brokerPids) {

  /** The client under test. */
  public enum Api {
    /** Kafka's own clients. */
    STOCK,
    /** {@code PenstockProducer} and its two consumers. */
    INTERFACES,
    /** {@code PartitionWriter} and {@code PartitionReader}. */
    ZERO_COPY,
    AERON,
    AERON_ARCHIVE
  }

  /** What the client does. */
  public enum Workload {
    /** Produces a backlog, then consumes it. */
    BACKLOG,
    /** Sends one record, waits to receive it, and repeats. */
    PING,
    /** Sends at a fixed rate, and times each record from when it was due. */
    PACED,
    /** Sends 100 records a second to another thread. */
    QUIET,
    /** Commits transactions of ten records, one after another. */
    TRANSACTIONS,
    /** Commits ten records, waits to receive them under {@code read_committed}, and repeats. */
    COMMIT,
    /** Produces a backlog, which the workers of a share group then take and acknowledge. */
    JOBS,
    /** Sends one job, waits until a worker of a share group has it, and repeats. */
    JOB_PING,
    /** Produces a backlog, which a Kafka Streams job then regroups and adds up. */
    STREAMS,
    /** Produces and consumes at once. */
    DUPLEX,
    /** Reads a backlog over rdma, and counts work requests. */
    BANDWIDTH,
    /** Has 32 consumers read one backlog. */
    FAN_OUT,
    /** Leaves 100 consumers waiting. */
    IDLE,
    /** Writes and reads 2 GB in 200 partitions over 50 connections. */
    USUAL_SIZE,
    /** The same, ten times over in every respect. */
    TEN_TIMES_THE_SIZE
  }
}
