package io.penstock.broker.metadata;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;

/** Changes ACLs, credentials and quotas. See {@link MetadataService} for what its futures mean. */
public interface AccessAdmin extends MetadataView {
  CompletableFuture<Void> createAcl(AclBinding acl);

  /** Deletes the ACLs that match, and returns them. */
  CompletableFuture<List<AclBinding>> deleteAcls(AclBindingFilter filter);

  CompletableFuture<Void> putCredential(ScramCredential credential);

  CompletableFuture<Void> deleteCredential(ScramCredential.Key key);

  /** Sets some of an entity's quotas and removes others. From {@link MetadataLevel#SECOND} on. */
  CompletableFuture<Void> alterQuotas(
      QuotaEntity entity, Map<String, Double> set, List<String> unset);
}
