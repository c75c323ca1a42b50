package io.penstock.broker.controller;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.PartitionInfo;
import java.util.List;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.NoReassignmentInProgressException;

/** Moves partitions between brokers: new replicas catch up first, and then the old ones go. */
final class Reassignments {
  private Reassignments() {}

  static Decision start(ClusterImage image, Command.Reassign command) {
    PartitionChange change = PartitionChange.of(image, command.partition());
    Placement.checkReplicas(image, command.replicas());
    retarget(change, command.replicas());
    finishIfCaughtUp(image, change);
    return Decision.commit(change.recordIfChanged());
  }

  static Decision cancel(ClusterImage image, Command.CancelReassignment command) {
    PartitionChange change = PartitionChange.of(image, command.partition());
    if (!change.before.isReassigning()) {
      throw new NoReassignmentInProgressException(command.partition() + " is not being moved");
    }
    boolean safe =
        change.candidates().stream().noneMatch(change.adding::contains)
            || change.isr.stream()
                .anyMatch(id -> !change.adding.contains(id) && change.isElectable(image, id));
    if (!safe) {
      throw new InvalidReplicaAssignmentException(
          "Only the new replicas of "
              + command.partition()
              + " are in sync, so cancelling could lose records");
    }
    drop(image, change, change.adding);
    return Decision.commit(change.record());
  }

  static void retarget(PartitionChange change, List<Integer> target) {
    target.stream().filter(id -> !change.replicas.contains(id)).forEach(change.adding::add);
    change.removing.clear();
    change.replicas.stream().filter(id -> !target.contains(id)).forEach(change.removing::add);
    change.replicas.clear();
    change.replicas.addAll(target);
    change.replicas.addAll(change.removing);
  }

  /** Ends a reassignment once that leaves the partition no less safe than it is. */
  static void finishIfCaughtUp(ClusterImage image, PartitionChange change) {
    if (change.adding.isEmpty() && change.removing.isEmpty()) {
      return;
    }
    List<Integer> target =
        change.replicas.stream().filter(id -> !change.removing.contains(id)).toList();
    List<Integer> ready = target.stream().filter(id -> change.isElectable(image, id)).toList();
    boolean caughtUp = target.stream().filter(change.adding::contains).allMatch(ready::contains);
    // An eligible replica is as complete a copy as one in sync, and must be replaced before it
    // goes.
    long copiesBefore =
        change.isr.stream().filter(id -> !change.adding.contains(id)).count()
            + change.eligible.stream().filter(change.removing::contains).count();
    if (caughtUp && !ready.isEmpty() && ready.size() >= Math.min(target.size(), copiesBefore)) {
      drop(image, change, change.removing);
    }
  }

  private static void drop(ClusterImage image, PartitionChange change, List<Integer> leaving) {
    leaving.forEach(change::forget);
    change.replicas.removeAll(leaving);
    change.adding.clear();
    change.removing.clear();
    if (change.leader == PartitionInfo.NO_LEADER) {
      change.leader = change.firstElectable(image);
    }
  }
}
