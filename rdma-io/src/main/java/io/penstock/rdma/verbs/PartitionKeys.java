package io.penstock.rdma.verbs;

import io.penstock.rdma.RdmaSettings;
import io.penstock.rdma.TransportException;
import io.penstock.rdma.TransportException.Reason;

/** InfiniBand's partition keys. The top bit marks a full member, and the rest is the partition. */
final class PartitionKeys {
  /** The partition that every port starts in, and the only one on RoCE. */
  static final int DEFAULT_KEY = 0xFFFF;

  private static final int FULL_MEMBER = 0x8000;

  private PartitionKeys() {}

  static boolean areSame(int key, int other) {
    return (key | FULL_MEMBER) == (other | FULL_MEMBER);
  }

  /** Finds a partition in a port's table, as a full member if it can: limited ones cannot talk. */
  static int indexOf(int key, DeviceContext context, Port port) {
    if (!port.isInfiniBand() && key == DEFAULT_KEY) {
      return 0;
    }
    int limited = -1;
    for (int index = 0; index <= 0xFFFF; index++) {
      int found = context.partitionKey(port.device().port(), index);
      if (found < 0) {
        break;
      } else if (found == (key | FULL_MEMBER)) {
        return index;
      } else if (areSame(found, key)) {
        limited = index;
      }
    }
    if (limited >= 0) {
      return limited;
    }
    String fix = port.isInfiniBand() ? "have the subnet manager add it" : "RoCE has no partitions";
    throw new TransportException(
        Reason.UNAVAILABLE,
        "%s is not in partition 0x%04x (%s): %s"
            .formatted(port.name(), key, RdmaSettings.Key.PARTITION_KEY, fix));
  }
}
