package io.penstock.broker.controller;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataRecord;
import io.penstock.broker.metadata.ScramCredential;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.ResourceNotFoundException;

/** Keeps ACLs, SCRAM credentials and quotas. What they permit is decided elsewhere. */
final class AccessRules {
  private static final int MAX_ACLS = 20_000;
  private static final int MAX_CREDENTIALS = 20_000;
  private static final int MAX_QUOTA_ENTITIES = 20_000;

  private AccessRules() {}

  static Decision createAcl(ClusterImage image, AclBinding acl) {
    if (acl.isUnknown()) {
      throw new InvalidRequestException(
          "The ACL has an unknown resource type, pattern type, operation or permission");
    }
    if (acl.pattern().name().isEmpty()) {
      throw new InvalidRequestException("The ACL's resource name is empty");
    }
    if (acl.entry().principal().indexOf(':') <= 0) {
      throw new InvalidRequestException("The ACL's principal must look like User:NAME");
    }
    if (image.acls().contains(acl)) {
      return Decision.nothing();
    }
    if (image.acls().size() >= MAX_ACLS) {
      throw new PolicyViolationException(
          "The cluster has its limit of " + MAX_ACLS + " ACLs; use prefixed patterns");
    }
    return Decision.commit(new MetadataRecord.PutAcl(acl));
  }

  static Decision deleteAcls(ClusterImage image, AclBindingFilter filter) {
    if (filter.isUnknown()) {
      throw new InvalidRequestException(
          "The filter has an unknown resource type, pattern type, operation or permission");
    }
    return Decision.commitAndReply(
        image.acls().stream()
            .filter(filter::matches)
            .<MetadataRecord>map(MetadataRecord.RemoveAcl::new)
            .toList());
  }

  static Decision alterQuotas(ClusterImage image, Command.AlterQuotas command) {
    Map<String, Double> old = image.quotas().getOrDefault(command.entity(), Map.of());
    Map<String, Double> rates = new TreeMap<>(old);
    command.unset().forEach(rates::remove);
    rates.putAll(command.set());
    if (rates.equals(old)) {
      return Decision.nothing();
    } else if (old.isEmpty() && image.quotas().size() >= MAX_QUOTA_ENTITIES) {
      throw new PolicyViolationException(
          "The cluster has its limit of "
              + MAX_QUOTA_ENTITIES
              + " entities with quotas; use defaults");
    }
    return Decision.commit(new MetadataRecord.PutQuotas(command.entity(), rates));
  }

  static Decision putCredential(ClusterImage image, ScramCredential credential) {
    if (image.credentials().size() >= MAX_CREDENTIALS
        && !image.credentials().containsKey(credential.key())) {
      throw new PolicyViolationException(
          "The cluster has its limit of " + MAX_CREDENTIALS + " credentials");
    }
    return Decision.commit(new MetadataRecord.PutCredential(credential));
  }

  static Decision deleteCredential(ClusterImage image, ScramCredential.Key key) {
    if (!image.credentials().containsKey(key)) {
      throw new ResourceNotFoundException(
          "User " + key.user() + " has no " + key.mechanism().mechanismName() + " credential");
    }
    return Decision.commit(new MetadataRecord.RemoveCredential(key));
  }
}
