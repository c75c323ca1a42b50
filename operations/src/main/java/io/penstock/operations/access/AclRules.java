package io.penstock.operations.access;

import io.penstock.operations.CommandException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.Resource;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/**
 * A set of ACLs, as people think of it.
 *
 * @param producer adds what a producer needs to {@code operations}
 * @param consumer adds what a consumer needs
 */
public record AclRules(
    String principal,
    List<String> topics,
    List<String> groups,
    List<String> transactionalIds,
    boolean cluster,
    boolean prefix,
    List<Operation> operations,
    boolean producer,
    boolean consumer,
    boolean deny,
    String host) {
  /** The {@link AclOperation}s that a rule can name. */
  public enum Operation {
    ALL,
    READ,
    WRITE,
    CREATE,
    DELETE,
    ALTER,
    DESCRIBE,
    CLUSTER_ACTION,
    DESCRIBE_CONFIGS,
    ALTER_CONFIGS,
    IDEMPOTENT_WRITE
  }

  /** A certificate's name has an "=" before any ":", and so is not taken for a type. */
  public static String qualify(String principal) {
    return principal.matches("(?s)\\w+:.*") ? principal : "User:" + principal;
  }

  public List<AclBinding> bindings() {
    Set<AclOperation> named = EnumSet.noneOf(AclOperation.class);
    operations.forEach(operation -> named.add(AclOperation.valueOf(operation.name())));
    Set<AclOperation> onTopics = EnumSet.copyOf(named);
    Set<AclOperation> onGroups = EnumSet.copyOf(named);
    Set<AclOperation> onIds = EnumSet.copyOf(named);
    if (producer) {
      onIds.addAll(Set.of(AclOperation.WRITE, AclOperation.DESCRIBE));
      onTopics.addAll(Set.of(AclOperation.WRITE, AclOperation.DESCRIBE));
    }
    if (consumer) {
      onTopics.addAll(Set.of(AclOperation.READ, AclOperation.DESCRIBE));
      onGroups.add(AclOperation.READ);
    }
    PatternType pattern = prefix ? PatternType.PREFIXED : PatternType.LITERAL;
    List<AclBinding> bindings = new ArrayList<>();
    topics.forEach(name -> bindings.addAll(bind(ResourceType.TOPIC, name, pattern, onTopics)));
    groups.forEach(name -> bindings.addAll(bind(ResourceType.GROUP, name, pattern, onGroups)));
    transactionalIds.forEach(
        name -> bindings.addAll(bind(ResourceType.TRANSACTIONAL_ID, name, pattern, onIds)));
    if (cluster) {
      bindings.addAll(
          bind(ResourceType.CLUSTER, Resource.CLUSTER_NAME, PatternType.LITERAL, named));
    }
    if (bindings.isEmpty()) {
      throw new CommandException(
          "the rules cover nothing; pass --topic, --group, --transactional-id or --cluster");
    }
    return bindings;
  }

  private List<AclBinding> bind(
      ResourceType type, String name, PatternType pattern, Set<AclOperation> granted) {
    if (granted.isEmpty()) {
      throw new CommandException(
          "no operation applies to '%s'; pass --operation, --producer or --consumer"
              .formatted(name));
    }
    var resource = new ResourcePattern(type, name, pattern);
    var permission = deny ? AclPermissionType.DENY : AclPermissionType.ALLOW;
    return granted.stream()
        .map(operation -> new AccessControlEntry(qualify(principal), host, operation, permission))
        .map(entry -> new AclBinding(resource, entry))
        .toList();
  }
}
