package io.penstock.client.share;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.cluster.Leader;
import io.penstock.link.Route;
import io.penstock.link.ShareLink;
import java.util.List;
import java.util.function.Function;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** A broker that leads some of a worker's partitions, or did, and the session with it. */
final class Station {
  private final Node broker;
  private final Route<ShareLink> route;
  private final Function<ShareLink, WorkSession> sessions;
  private List<TopicIdPartition> partitions = List.of();
  private @Nullable WorkSession session;

  Station(Node broker, Route<ShareLink> route, Function<ShareLink, WorkSession> sessions) {
    this.broker = broker;
    this.route = route;
    this.sessions = sessions;
  }

  Node broker() {
    return broker;
  }

  @Nullable WorkSession session() {
    return session;
  }

  /** The session, if it may be asked for records. One that a faster link will replace runs dry. */
  @Nullable WorkSession askable() {
    return session != null && session.mayAsk() && !route.hasFasterLink() ? session : null;
  }

  void assign(List<TopicIdPartition> assigned) {
    partitions = assigned;
    if (session != null) {
      session.assign(assigned);
    }
  }

  /** Takes up a new link if the route has one. Throws as {@link Route#link} does. */
  void connect() {
    boolean maySwitch =
        session != null
            && route.hasFasterLink()
            && session.holdsNothing()
            && !session.link().isAsking();
    ShareLink link = route.link(maySwitch);
    if (link != null && (session == null || !link.equals(session.link()))) {
      end(new NetworkException("The session with broker " + broker.id() + " was replaced"));
      session = sessions.apply(link);
      session.assign(partitions);
    }
  }

  boolean isUnreachable() {
    return session == null && route.lastFailure() != null;
  }

  /** Whether nothing more is to be expected of the broker. */
  boolean isSpent(ClusterView view, long nowNs) {
    if (!partitions.isEmpty()) {
      return false;
    } else if (session == null) {
      return true;
    } else if (!session.isOverdue(nowNs)) {
      return session.holdsNothing() && !session.link().isAsking();
    }
    // A frozen broker would be waited for until the link timed out, though its locks are void.
    return session.holdsNothing()
        || (!session.isConfirmed()
            && session.awaited().stream().allMatch(partition -> hasMoved(partition, view)));
  }

  private boolean hasMoved(TopicIdPartition partition, ClusterView view) {
    Leader leader = view.leader(partition.topicPartition());
    return leader != null && !leader.broker().equals(broker);
  }

  /** For a link that has thrown. Throws as {@link Route#fail} does. */
  void fail(KafkaException cause) {
    end(
        cause instanceof RetriableException
            ? cause
            : new NetworkException("The session with broker " + broker.id() + " ended", cause));
    route.fail(cause);
  }

  void retire() {
    close(new NotLeaderOrFollowerException("Broker " + broker.id() + " no longer leads"));
  }

  void close(KafkaException cause) {
    end(cause);
    route.close();
  }

  private void end(KafkaException cause) {
    if (session != null) {
      session.end(cause);
      session = null;
    }
  }
}
