package io.penstock.broker.metadata;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;

/** Changes ACLs and credentials. See {@link MetadataService} for what its futures mean. */
public interface AccessAdmin extends MetadataView {
  CompletableFuture<Void> createAcl(AclBinding acl);

  /** Deletes the ACLs that match, and returns them. */
  CompletableFuture<List<AclBinding>> deleteAcls(AclBindingFilter filter);

  CompletableFuture<Void> putCredential(ScramCredential credential);

  CompletableFuture<Void> deleteCredential(ScramCredential.Key key);
}
