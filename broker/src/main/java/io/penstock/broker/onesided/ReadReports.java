package io.penstock.broker.onesided;

import io.penstock.broker.network.Connection;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.security.Authorizer;
import io.penstock.protocol.control.ControlReply.Done;
import io.penstock.protocol.control.ControlRequest.BytesRead;
import io.penstock.protocol.control.ControlRequest.ReportReads;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRequestException;

/**
 * Adds what readers say they have read to their partitions' counts, on the network thread. It is a
 * client's word, so only metrics may depend on it.
 */
record ReadReports(Partitions partitions, Authorizer authorizer) {
  /** More than any link carries between two reports. It keeps a count from overflowing at once. */
  private static final long MAX_BYTES = 1L << 42;

  Done add(Connection connection, ReportReads report) {
    if (report.reads().stream().anyMatch(read -> read.bytes() < 0 || read.bytes() > MAX_BYTES)) {
      throw new InvalidRequestException("A reader reports an impossible number of bytes");
    }
    for (BytesRead read : report.reads()) {
      try {
        Partition partition = partitions.get(read.topicId(), read.partition());
        String topic = partition.topicPartition().topic();
        if (read.follower()
            ? authorizer.authorizeCluster(connection, AclOperation.CLUSTER_ACTION)
            : authorizer.authorizeTopic(connection, AclOperation.READ, topic)) {
          partition.traffic().onRead(read.bytes(), read.follower());
        }
      } catch (ApiException _) {
        // The replica has gone since, and its series with it.
      }
    }
    return new Done();
  }
}
