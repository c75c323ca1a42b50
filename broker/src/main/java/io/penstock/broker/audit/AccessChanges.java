package io.penstock.broker.audit;

import static io.penstock.broker.audit.ClientText.quote;

import io.penstock.broker.network.Request;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.AlterUserScramCredentialsResponseData;
import org.apache.kafka.common.message.CreateAclsRequestData;
import org.apache.kafka.common.message.CreateAclsResponseData;
import org.apache.kafka.common.message.DeleteAclsRequestData;
import org.apache.kafka.common.message.DeleteAclsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.CreateAclsRequest;
import org.apache.kafka.common.requests.DeleteAclsResponse;

/** The lines for ACLs and users. Nothing of a password is ever read here. */
final class AccessChanges {
  private AccessChanges() {}

  static void addTo(ChangeLog log) {
    log.add(ApiKeys.CREATE_ACLS, AccessChanges::onAdd);
    log.add(ApiKeys.DELETE_ACLS, AccessChanges::onRemove);
    log.add(ApiKeys.ALTER_USER_SCRAM_CREDENTIALS, AccessChanges::onUsers);
  }

  private static void onAdd(
      Request<CreateAclsRequestData> request, CreateAclsResponseData response, Lines lines) {
    for (int i = 0; i < response.results().size(); i++) {
      short errorCode = response.results().get(i).errorCode();
      if (Lines.counts(errorCode)) {
        AclBinding acl = CreateAclsRequest.aclBinding(request.body().creations().get(i));
        lines.add(errorCode, "Added the ACL " + describe(acl));
      }
    }
  }

  private static void onRemove(
      Request<DeleteAclsRequestData> request, DeleteAclsResponseData response, Lines lines) {
    for (int i = 0; i < response.filterResults().size(); i++) {
      var result = response.filterResults().get(i);
      for (var removed : result.matchingAcls()) {
        lines.add(
            removed.errorCode(),
            "Removed the ACL " + describe(DeleteAclsResponse.aclBinding(removed)));
      }
      if (result.errorCode() != 0) {
        var filter = request.body().filters().get(i);
        lines.add(
            result.errorCode(),
            "Removed ACLs of %s on %s"
                .formatted(quote(filter.principalFilter()), quote(filter.resourceNameFilter())));
      }
    }
  }

  private static void onUsers(
      Request<AlterUserScramCredentialsRequestData> request,
      AlterUserScramCredentialsResponseData response,
      Lines lines) {
    // A user that is named twice gets an error, and so no line.
    Map<String, String> changes = new HashMap<>();
    for (var each : request.body().deletions()) {
      changes.put(each.name(), "Deleted the " + mechanism(each.mechanism()));
    }
    for (var each : request.body().upsertions()) {
      changes.put(each.name(), "Set the " + mechanism(each.mechanism()));
    }
    for (var result : response.results()) {
      lines.add(
          result.errorCode(),
          changes.get(result.user()) + " password of user " + quote(result.user()));
    }
  }

  private static String mechanism(byte type) {
    return ScramMechanism.fromType(type).mechanismName();
  }

  private static String describe(AclBinding acl) {
    return "%s %s on %s %s %s to %s from %s"
        .formatted(
            acl.entry().permissionType(),
            acl.entry().operation(),
            acl.pattern().patternType(),
            acl.pattern().resourceType(),
            quote(acl.pattern().name()),
            quote(acl.entry().principal()),
            quote(acl.entry().host()));
  }
}
