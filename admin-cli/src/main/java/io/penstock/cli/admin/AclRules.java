package io.penstock.cli.admin;

import io.penstock.cli.console.CommandException;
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
import picocli.CommandLine.Option;

/** The options that spell out a set of ACLs. */
final class AclRules {
  @Option(
      names = "--principal",
      required = true,
      paramLabel = "NAME",
      description = "Whom the rules are for: alice, or in full User:alice.")
  String principal = "";

  @Option(names = "--topic", paramLabel = "NAME", description = "A topic, or * for all.")
  List<String> topics = new ArrayList<>();

  @Option(names = "--group", paramLabel = "NAME", description = "A group, or * for all.")
  List<String> groups = new ArrayList<>();

  @Option(
      names = "--transactional-id",
      paramLabel = "NAME",
      description = "A transactional id, or * for all.")
  List<String> transactionalIds = new ArrayList<>();

  @Option(names = "--cluster", description = "The cluster itself.")
  boolean cluster;

  @Option(names = "--prefix", description = "Match every name that starts with NAME.")
  boolean prefix;

  @Option(
      names = "--operation",
      split = ",",
      paramLabel = "OPERATION",
      description = "One of ${COMPLETION-CANDIDATES}.")
  List<Operation> operations = new ArrayList<>();

  @Option(
      names = "--producer",
      description = "Write and describe the topics and transactional ids.")
  boolean producer;

  @Option(names = "--consumer", description = "Read and describe the topics, and read the groups.")
  boolean consumer;

  @Option(names = "--deny", description = "Forbid rather than allow.")
  boolean deny;

  @Option(names = "--host", paramLabel = "ADDRESS", description = "Only from this IP address.")
  String host = "*";

  /** The {@link AclOperation}s that a rule can name. */
  enum Operation {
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
  static String qualify(String principal) {
    return principal.matches("(?s)\\w+:.*") ? principal : "User:" + principal;
  }

  List<AclBinding> bindings() {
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
