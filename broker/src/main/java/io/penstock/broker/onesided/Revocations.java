package io.penstock.broker.onesided;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataListener;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.Partitions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;

/**
 * Ends access when an ACL goes. Ending a session is enough on rdma. A mapping cannot be taken back,
 * even from a client that has long disconnected, so the topic also moves on to new segments. A new
 * quota only ends sessions, so a client that keeps its mapping can read that segment to its end.
 */
final class Revocations implements MetadataListener {
  private final Executor sessionAgent;
  private final Sessions sessions;
  private final Partitions partitions;

  Revocations(Executor sessionAgent, Sessions sessions, Partitions partitions) {
    this.sessionAgent = sessionAgent;
    this.sessions = sessions;
    this.partitions = partitions;
  }

  /** Returns once access has ended, so that the call which changed the ACL may rely on that. */
  @Override
  public void onImage(ClusterImage previous, ClusterImage current) {
    if (!current.sharesQuotasWith(previous)) {
      CompletableFuture.runAsync(sessions::endUnmetered, sessionAgent).join();
    }
    if (current.sharesAclsWith(previous)) {
      return;
    }
    // Adding an ACL can take access away too: a denial, or a topic's first ACL.
    List<ResourcePattern> changed =
        Stream.concat(only(previous.acls(), current.acls()), only(current.acls(), previous.acls()))
            .toList();
    List<Partition> affected =
        partitions.all().stream()
            .filter(p -> changed.stream().anyMatch(acl -> guards(acl, p.topicPartition().topic())))
            .toList();
    CompletableFuture.runAsync(sessions::endUnauthorized, sessionAgent).join();
    affected.forEach(partition -> partition.log().rollBeforeNextAppend());
  }

  private static Stream<ResourcePattern> only(Set<AclBinding> these, Set<AclBinding> notThose) {
    return these.stream().filter(acl -> !notThose.contains(acl)).map(AclBinding::pattern);
  }

  private static boolean guards(ResourcePattern pattern, String topic) {
    return switch (pattern.resourceType()) {
      case CLUSTER -> true; // A follower reads every topic under an ACL on the cluster.
      case TOPIC ->
          pattern.patternType() == PatternType.PREFIXED
              ? topic.startsWith(pattern.name())
              : pattern.name().equals(topic)
                  || pattern.name().equals(ResourcePattern.WILDCARD_RESOURCE);
      default -> false;
    };
  }
}
