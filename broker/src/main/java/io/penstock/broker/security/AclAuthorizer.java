package io.penstock.broker.security;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.network.Connection;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Authorizes by the ACLs in the latest metadata, under the rules of Kafka's own authorizer. */
final class AclAuthorizer implements Authorizer {
  private static final Logger LOG = LoggerFactory.getLogger(AclAuthorizer.class);

  private record Indexed(ClusterImage image, AclIndex index) {}

  private final Supplier<ClusterImage> images;
  private final Set<String> superUsers;
  private final boolean allowUncovered;
  private volatile Indexed indexed = new Indexed(ClusterImage.EMPTY, new AclIndex(List.of()));

  AclAuthorizer(Settings settings, Supplier<ClusterImage> images) {
    this.images = images;
    this.superUsers = settings.get(SecuritySettings.SUPER_USERS);
    this.allowUncovered = settings.get(SecuritySettings.ALLOW_IF_NO_ACL);
  }

  @Override
  public boolean authorize(
      Connection connection, AclOperation operation, ResourceType type, String name) {
    return authorize(connection.principal().toString(), hostOf(connection), operation, type, name);
  }

  boolean authorize(
      String principal, String host, AclOperation operation, ResourceType type, String name) {
    if (superUsers.contains(principal)) {
      return true;
    }
    AclIndex.Verdict verdict = index().check(principal, host, operation, type, name);
    if (verdict == AclIndex.Verdict.ALLOWED
        || (verdict == AclIndex.Verdict.UNCOVERED && allowUncovered)) {
      return true;
    }
    if (LOG.isDebugEnabled()) {
      LOG.debug("{} may not {} {} {}", printable(principal), operation, type, printable(name));
    }
    return false;
  }

  @Override
  public boolean authorizeAny(Connection connection, AclOperation operation, ResourceType type) {
    return authorize(connection, operation, type, ResourcePattern.WILDCARD_RESOURCE)
        || index()
            .allowsAny(connection.principal().toString(), hostOf(connection), operation, type);
  }

  /** Follows the image rather than a listener, so that other listeners see an ACL's removal. */
  private AclIndex index() {
    ClusterImage image = images.get();
    Indexed known = indexed;
    if (!known.image().sharesAclsWith(image)) {
      known = new Indexed(image, new AclIndex(image.acls()));
      indexed = known;
    }
    return known.index();
  }

  private static String hostOf(Connection connection) {
    return connection.remoteAddress().getAddress().getHostAddress();
  }

  static String printable(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?");
  }
}
