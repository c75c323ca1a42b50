package io.penstock.broker.security;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.KafkaPrincipal;

/** A set of ACLs, arranged to find those that cover a resource. Immutable. */
final class AclIndex {
  private static final String ANY_USER = KafkaPrincipal.USER_TYPE + ":*";
  private static final String ANY_HOST = "*";

  /** What the ACLs say of one action. */
  enum Verdict {
    ALLOWED,
    DENIED,
    /** No ACL covers the resource, for any principal. */
    UNCOVERED
  }

  private final Map<ResourcePattern, List<AccessControlEntry>> entries = new HashMap<>();
  private final NavigableSet<Integer> prefixLengths = new TreeSet<>();

  AclIndex(Collection<AclBinding> acls) {
    for (AclBinding acl : acls) {
      entries.computeIfAbsent(acl.pattern(), _ -> new ArrayList<>()).add(acl.entry());
      if (acl.pattern().patternType() == PatternType.PREFIXED) {
        prefixLengths.add(acl.pattern().name().length());
      }
    }
  }

  /** As in Kafka, an action needs an ACL that allows it and none that denies it. */
  Verdict check(
      String principal, String host, AclOperation operation, ResourceType type, String name) {
    Verdict verdict = Verdict.UNCOVERED;
    for (ResourcePattern pattern : patternsCovering(type, name)) {
      for (AccessControlEntry entry : entries.getOrDefault(pattern, List.of())) {
        if (applies(entry, principal, host, operation)) {
          if (entry.permissionType() == AclPermissionType.DENY) {
            return Verdict.DENIED;
          }
          verdict = Verdict.ALLOWED;
        } else if (verdict == Verdict.UNCOVERED) {
          verdict = Verdict.DENIED;
        }
      }
    }
    return verdict;
  }

  /** Whether the ACLs allow the operation on some resource of the type. */
  boolean allowsAny(String principal, String host, AclOperation operation, ResourceType type) {
    for (var pattern : entries.entrySet()) {
      if (pattern.getKey().resourceType() != type
          || pattern.getValue().stream().noneMatch(e -> applies(e, principal, host, operation))) {
        continue;
      }
      // No topic has a NUL in its name, so this stands for one that has the prefix and no ACL of
      // its own.
      boolean prefixed = pattern.getKey().patternType() == PatternType.PREFIXED;
      String example = pattern.getKey().name() + (prefixed ? "\0" : "");
      if (check(principal, host, operation, type, example) == Verdict.ALLOWED) {
        return true;
      }
    }
    return false;
  }

  private List<ResourcePattern> patternsCovering(ResourceType type, String name) {
    List<ResourcePattern> patterns = new ArrayList<>();
    patterns.add(new ResourcePattern(type, name, PatternType.LITERAL));
    patterns.add(new ResourcePattern(type, ResourcePattern.WILDCARD_RESOURCE, PatternType.LITERAL));
    for (int length : prefixLengths.headSet(name.length(), true)) {
      patterns.add(new ResourcePattern(type, name.substring(0, length), PatternType.PREFIXED));
    }
    return patterns;
  }

  private static boolean applies(
      AccessControlEntry entry, String principal, String host, AclOperation operation) {
    return (entry.principal().equals(principal) || entry.principal().equals(ANY_USER))
        && (entry.host().equals(host) || entry.host().equals(ANY_HOST))
        && (entry.operation() == operation
            || entry.operation() == AclOperation.ALL
            || (entry.permissionType() == AclPermissionType.ALLOW
                && implies(entry.operation(), operation)));
  }

  private static boolean implies(AclOperation allowed, AclOperation wanted) {
    return switch (allowed) {
      case READ, WRITE, DELETE, ALTER -> wanted == AclOperation.DESCRIBE;
      case ALTER_CONFIGS -> wanted == AclOperation.DESCRIBE_CONFIGS;
      default -> false;
    };
  }
}
