package io.penstock.broker.security;

import io.penstock.broker.network.Connection;
import java.util.List;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.resource.Resource;
import org.apache.kafka.common.resource.ResourceType;

/** Decides what a connection may do. Safe on any thread, and never blocks. */
@FunctionalInterface
public interface Authorizer {
  /** The authorizer of a broker that has no ACLs. */
  Authorizer ALLOW_ALL = (connection, operation, type, name) -> true;

  /** Whether the connection may perform the operation on the named resource, as of now. */
  boolean authorize(Connection connection, AclOperation operation, ResourceType type, String name);

  /** Whether anything can be refused at all. */
  default boolean hasAcls() {
    return !equals(ALLOW_ALL);
  }

  /** Whether the connection may perform the operation on at least one resource of the type. */
  default boolean authorizeAny(Connection connection, AclOperation operation, ResourceType type) {
    return authorize(connection, operation, type, "*");
  }

  /** Whether the connection may perform the operation on the cluster. */
  default boolean authorizeCluster(Connection connection, AclOperation operation) {
    return authorize(connection, operation, ResourceType.CLUSTER, Resource.CLUSTER_NAME);
  }

  /** Throws Kafka's refusal unless the connection may perform the operation on the cluster. */
  default void requireCluster(Connection connection, AclOperation operation) {
    if (!authorizeCluster(connection, operation)) {
      throw new ClusterAuthorizationException("Cluster authorization failed.");
    }
  }

  /** Whether the connection may perform the operation on the topic. */
  default boolean authorizeTopic(Connection connection, AclOperation operation, String topic) {
    return authorize(connection, operation, ResourceType.TOPIC, topic);
  }

  /** The "authorized operations" field of Kafka's responses: one bit for each operation's code. */
  default int authorizedOperations(Connection connection, ResourceType type, String name) {
    int bits = 0;
    for (AclOperation operation : operationsOn(type)) {
      if (authorize(connection, operation, type, name)) {
        bits |= 1 << operation.code();
      }
    }
    return bits;
  }

  private static List<AclOperation> operationsOn(ResourceType type) {
    return switch (type) {
      case TOPIC ->
          List.of(
              AclOperation.READ,
              AclOperation.WRITE,
              AclOperation.CREATE,
              AclOperation.DESCRIBE,
              AclOperation.DELETE,
              AclOperation.ALTER,
              AclOperation.DESCRIBE_CONFIGS,
              AclOperation.ALTER_CONFIGS);
      case GROUP ->
          List.of(
              AclOperation.READ,
              AclOperation.DESCRIBE,
              AclOperation.DELETE,
              AclOperation.DESCRIBE_CONFIGS,
              AclOperation.ALTER_CONFIGS);
      case CLUSTER ->
          List.of(
              AclOperation.CREATE,
              AclOperation.CLUSTER_ACTION,
              AclOperation.DESCRIBE_CONFIGS,
              AclOperation.ALTER_CONFIGS,
              AclOperation.IDEMPOTENT_WRITE,
              AclOperation.ALTER,
              AclOperation.DESCRIBE);
      default -> List.of();
    };
  }
}
