package io.penstock.client.read;

import io.penstock.client.runtime.PublicTypes;
import io.penstock.link.ReadLink;
import io.penstock.link.Route;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** A broker that leads some of an engine's partitions, and the route to it. */
final class Source {
  private final Route<ReadLink> route;
  private final Set<PartitionCursor> cursors = new HashSet<>();
  private @Nullable ReadLink link;

  Source(Route<ReadLink> route) {
    this.route = route;
  }

  @Nullable ReadLink link() {
    return link;
  }

  @Nullable KafkaException lastFailure() {
    KafkaException cause = route.lastFailure();
    return cause == null ? null : PublicTypes.failure(cause);
  }

  void add(PartitionCursor cursor) {
    cursors.add(cursor);
  }

  void remove(PartitionCursor cursor) {
    cursors.remove(cursor);
  }

  boolean isUnused() {
    return cursors.isEmpty();
  }

  /** Takes up a new link if the route has one. */
  void connect() {
    ReadLink current;
    try {
      current = route.link();
    } catch (KafkaException refusal) {
      throw PublicTypes.failure(refusal);
    }
    if (!Objects.equals(current, link)) {
      dropLink();
      link = current;
    }
  }

  void poll() {
    if (link != null) {
      try {
        link.poll();
      } catch (KafkaException e) {
        fail(e);
      }
    }
  }

  /** False if the caller must not sleep. */
  boolean armWakeup(Runnable wakeup) {
    try {
      return link == null || link.armWakeup(wakeup);
    } catch (KafkaException e) {
      fail(e);
      return false;
    }
  }

  void fail(KafkaException cause) {
    dropLink();
    try {
      route.fail(cause);
    } catch (KafkaException refusal) {
      throw PublicTypes.failure(refusal);
    }
  }

  private void dropLink() {
    link = null;
    cursors.forEach(PartitionCursor::dropFeed);
  }

  void close() {
    dropLink();
    route.close();
  }
}
