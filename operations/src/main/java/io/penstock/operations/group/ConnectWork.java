package io.penstock.operations.group;

import io.penstock.link.wire.WireReader;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * What a Kafka Connect worker runs, read from its bytes in the group. Connect's own classes would
 * bring its whole runtime.
 *
 * <pre>
 * metadata     version, url, config offset; from version 1 the assignment that the worker held
 * assignment   version, error, leader, leader's url, config offset, jobs; from 1 the jobs revoked
 * jobs         for each connector its name and its task numbers, where -1 is the connector itself
 * </pre>
 *
 * @param leader the member id of the worker that assigns
 */
record ConnectWork(String url, String leader, List<String> connectors, List<String> tasks) {
  static final String PROTOCOL = "connect";

  private static final int CONNECTOR = -1;

  private record Job(String connector, int task) {}

  private record Assignment(String leader, Set<Job> assigned, Set<Job> revoked) {}

  /** Empty during a rebalance, when the coordinator shows no bytes, or if they aren't Connect's. */
  static Optional<ConnectWork> read(byte[] metadata, byte[] assignment) {
    try {
      WireReader in = new WireReader(ByteBuffer.wrap(metadata));
      short version = in.int16();
      String url = in.legacyString();
      in.int64();
      Assignment change = assignment(new WireReader(ByteBuffer.wrap(assignment)));
      Set<Job> jobs = change.assigned();
      // A cooperative rebalance sends only the change, so the rest is what the worker came with.
      if (version >= 1 && in.int32() > 0) {
        Set<Job> kept = assignment(in).assigned();
        kept.removeAll(change.revoked());
        jobs.addAll(kept);
      }
      return Optional.of(
          new ConnectWork(
              url,
              change.leader(),
              jobs.stream().filter(job -> job.task() == CONNECTOR).map(Job::connector).toList(),
              jobs.stream()
                  .filter(job -> job.task() != CONNECTOR)
                  .map(job -> job.connector() + "-" + job.task())
                  .toList()));
    } catch (BufferUnderflowException _) {
      return Optional.empty();
    }
  }

  private static Assignment assignment(WireReader in) {
    short version = in.int16();
    in.int16();
    String leader = in.legacyString();
    in.legacyString();
    in.int64();
    return new Assignment(leader, jobs(in), version >= 1 ? jobs(in) : Set.of());
  }

  private static Set<Job> jobs(WireReader in) {
    Set<Job> jobs = new TreeSet<>(Comparator.comparing(Job::connector).thenComparingInt(Job::task));
    for (int connectors = in.int32(); connectors > 0; connectors--) {
      String connector = in.legacyString();
      for (int tasks = in.int32(); tasks > 0; tasks--) {
        jobs.add(new Job(connector, in.int32()));
      }
    }
    return jobs;
  }
}
