package io.penstock.broker.api;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.penstock.broker.metadata.AccessAdmin;
import io.penstock.broker.metadata.ScramCredential;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import io.penstock.broker.security.ScramUsers;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.DuplicateResourceException;
import org.apache.kafka.common.errors.UnacceptableCredentialException;
import org.apache.kafka.common.errors.UnsupportedSaslMechanismException;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData.ScramCredentialUpsertion;
import org.apache.kafka.common.message.AlterUserScramCredentialsResponseData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData.UserName;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData.CredentialInfo;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData.DescribeUserScramCredentialsResult;
import org.apache.kafka.common.protocol.Errors;

/** Describes, sets and deletes the passwords of SCRAM users. */
final class ScramCredentialsHandler {
  private final AccessAdmin metadata;
  private final Authorizer authorizer;

  ScramCredentialsHandler(AccessAdmin metadata, Authorizer authorizer) {
    this.metadata = metadata;
    this.authorizer = authorizer;
  }

  CompletableFuture<DescribeUserScramCredentialsResponseData> describe(
      Request<DescribeUserScramCredentialsRequestData> request) {
    authorizer.requireCluster(request.connection(), AclOperation.DESCRIBE);
    Map<String, List<CredentialInfo>> known = new TreeMap<>();
    for (ScramCredential credential : metadata.image().credentials().values()) {
      known
          .computeIfAbsent(credential.key().user(), _ -> new ArrayList<>())
          .add(
              new CredentialInfo()
                  .setMechanism(credential.key().mechanism().type())
                  .setIterations(credential.iterations()));
    }
    List<UserName> asked = requireNonNullElse(request.body().users(), List.of());
    Set<String> repeated = Outcomes.repeated(asked, UserName::name);
    Collection<String> users =
        asked.isEmpty() ? known.keySet() : asked.stream().map(UserName::name).distinct().toList();
    var response = new DescribeUserScramCredentialsResponseData();
    for (String user : users) {
      var result = new DescribeUserScramCredentialsResult().setUser(user);
      if (repeated.contains(user)) {
        result
            .setErrorCode(Errors.DUPLICATE_RESOURCE.code())
            .setErrorMessage("The request names this user more than once");
      } else if (!known.containsKey(user)) {
        result
            .setErrorCode(Errors.RESOURCE_NOT_FOUND.code())
            .setErrorMessage("This user has no SCRAM credential");
      } else {
        result.setCredentialInfos(known.get(user));
      }
      response.results().add(result);
    }
    return completedFuture(response);
  }

  CompletableFuture<AlterUserScramCredentialsResponseData> alter(
      Request<AlterUserScramCredentialsRequestData> request) {
    authorizer.requireCluster(request.connection(), AclOperation.ALTER);
    Outcomes.checkChangeCount(
        request.body().deletions().size() + request.body().upsertions().size());
    Map<String, Supplier<CompletableFuture<?>>> changes = new LinkedHashMap<>();
    for (var deletion : request.body().deletions()) {
      changes.merge(
          deletion.name(),
          () -> metadata.deleteCredential(keyOf(deletion.name(), deletion.mechanism())),
          (_, _) -> ScramCredentialsHandler::refuseRepeat);
    }
    for (var upsertion : request.body().upsertions()) {
      changes.merge(
          upsertion.name(), () -> put(upsertion), (_, _) -> ScramCredentialsHandler::refuseRepeat);
    }
    var response = new AlterUserScramCredentialsResponseData();
    List<CompletableFuture<?>> work = new ArrayList<>();
    changes.forEach(
        (user, change) -> {
          var result =
              new AlterUserScramCredentialsResponseData.AlterUserScramCredentialsResult()
                  .setUser(user);
          response.results().add(result);
          work.add(Outcomes.attempt(change, result::setErrorCode, result::setErrorMessage));
        });
    return Outcomes.after(work, response);
  }

  private CompletableFuture<?> put(ScramCredentialUpsertion upsertion) {
    return metadata.putCredential(
        ScramUsers.credentialOf(
            keyOf(upsertion.name(), upsertion.mechanism()),
            upsertion.iterations(),
            upsertion.salt(),
            upsertion.saltedPassword()));
  }

  private static CompletableFuture<?> refuseRepeat() {
    return failedFuture(new DuplicateResourceException("Alter a user at most once in a request"));
  }

  private static ScramCredential.Key keyOf(String user, byte mechanismCode) {
    if (user.isEmpty()) {
      throw new UnacceptableCredentialException("A user needs a name");
    }
    ScramMechanism mechanism = ScramMechanism.fromType(mechanismCode);
    if (mechanism == ScramMechanism.UNKNOWN) {
      throw new UnsupportedSaslMechanismException("Use SCRAM-SHA-256 or SCRAM-SHA-512");
    }
    return new ScramCredential.Key(user, mechanism);
  }
}
