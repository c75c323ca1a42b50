package io.penstock.broker.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.metadata.AccessAdmin;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import io.penstock.broker.security.SecuritySettings;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.SecurityDisabledException;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.CreateAclsRequestData.AclCreation;
import org.apache.kafka.common.message.CreateAclsResponseData;
import org.apache.kafka.common.message.CreateAclsResponseData.AclCreationResult;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DeleteAclsRequestData.DeleteAclsFilter;
import org.apache.kafka.common.message.DeleteAclsResponseData;
import org.apache.kafka.common.message.DeleteAclsResponseData.DeleteAclsFilterResult;
import org.apache.kafka.common.message.DescribeAclsRequestData;
import org.apache.kafka.common.message.DescribeAclsResponseData;
import org.apache.kafka.common.requests.ApiError;
import org.apache.kafka.common.requests.CreateAclsRequest;
import org.apache.kafka.common.requests.DeleteAclsResponse;
import org.apache.kafka.common.requests.DescribeAclsResponse;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.Resource;
import org.apache.kafka.common.resource.ResourcePatternFilter;
import org.apache.kafka.common.resource.ResourceType;

/** Creates, describes and deletes ACLs. */
final class AclsHandler {
  private final AccessAdmin metadata;
  private final Authorizer authorizer;
  private final boolean enabled;

  AclsHandler(AccessAdmin metadata, Authorizer authorizer, boolean enabled) {
    this.metadata = metadata;
    this.authorizer = authorizer;
    this.enabled = enabled;
  }

  CompletableFuture<DescribeAclsResponseData> describe(Request<DescribeAclsRequestData> request) {
    check(request, AclOperation.DESCRIBE);
    DescribeAclsRequestData body = request.body();
    var filter =
        new AclBindingFilter(
            new ResourcePatternFilter(
                ResourceType.fromCode(body.resourceTypeFilter()),
                body.resourceNameFilter(),
                PatternType.fromCode(body.patternTypeFilter())),
            new AccessControlEntryFilter(
                body.principalFilter(),
                body.hostFilter(),
                AclOperation.fromCode(body.operation()),
                AclPermissionType.fromCode(body.permissionType())));
    List<AclBinding> matching = metadata.image().acls().stream().filter(filter::matches).toList();
    return completedFuture(
        new DescribeAclsResponseData().setResources(DescribeAclsResponse.aclsResources(matching)));
  }

  CompletableFuture<CreateAclsResponseData> create(Request<CreateAclsRequestData> request) {
    check(request, AclOperation.ALTER);
    Outcomes.checkChangeCount(request.body().creations().size());
    var response = new CreateAclsResponseData();
    List<CompletableFuture<?>> work = new ArrayList<>();
    for (AclCreation creation : request.body().creations()) {
      var result = new AclCreationResult();
      response.results().add(result);
      work.add(
          Outcomes.attempt(
              () -> metadata.createAcl(bindingOf(creation)),
              result::setErrorCode,
              result::setErrorMessage));
    }
    return Outcomes.after(work, response);
  }

  CompletableFuture<DeleteAclsResponseData> delete(Request<DeleteAclsRequestData> request) {
    check(request, AclOperation.ALTER);
    Outcomes.checkChangeCount(request.body().filters().size());
    var response = new DeleteAclsResponseData();
    List<CompletableFuture<?>> work = new ArrayList<>();
    for (DeleteAclsFilter filter : request.body().filters()) {
      var result = new DeleteAclsFilterResult();
      response.filterResults().add(result);
      work.add(
          Outcomes.attempt(
              () -> delete(filter, result), result::setErrorCode, result::setErrorMessage));
    }
    return Outcomes.after(work, response);
  }

  private CompletableFuture<?> delete(DeleteAclsFilter filter, DeleteAclsFilterResult result) {
    var matching =
        new AclBindingFilter(
            new ResourcePatternFilter(
                ResourceType.fromCode(filter.resourceTypeFilter()),
                filter.resourceNameFilter(),
                PatternType.fromCode(filter.patternTypeFilter())),
            new AccessControlEntryFilter(
                filter.principalFilter(),
                filter.hostFilter(),
                AclOperation.fromCode(filter.operation()),
                AclPermissionType.fromCode(filter.permissionType())));
    return metadata
        .deleteAcls(matching)
        .thenAccept(
            deleted ->
                result.setMatchingAcls(
                    deleted.stream()
                        .map(acl -> DeleteAclsResponse.matchingAcl(acl, ApiError.NONE))
                        .toList()));
  }

  private void check(Request<?> request, AclOperation operation) {
    if (!enabled) {
      throw new SecurityDisabledException(
          "ACLs are off; set " + SecuritySettings.ACLS_ENABLED + " on the brokers");
    }
    authorizer.requireCluster(request.connection(), operation);
  }

  private static AclBinding bindingOf(AclCreation creation) {
    if (creation.resourceName().isEmpty()) {
      throw new InvalidRequestException("An ACL needs a resource name");
    }
    if (creation.resourceType() == ResourceType.CLUSTER.code()
        && !creation.resourceName().equals(Resource.CLUSTER_NAME)) {
      throw new InvalidRequestException("The cluster resource is named " + Resource.CLUSTER_NAME);
    }
    if (creation.principal().indexOf(':') <= 0) {
      throw new InvalidRequestException("A principal is written as User:NAME");
    }
    if (creation.host().contains("/")) {
      // It would match no client, so a denial would silently deny nothing.
      throw new InvalidRequestException("An ACL's host is one address or *, not a range");
    }
    try {
      return CreateAclsRequest.aclBinding(creation);
    } catch (IllegalArgumentException e) {
      throw new InvalidRequestException(e.getMessage(), e);
    }
  }
}
