package io.penstock.broker.group;

import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.common.Endpoint;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.apache.kafka.server.authorizer.AclCreateResult;
import org.apache.kafka.server.authorizer.AclDeleteResult;
import org.apache.kafka.server.authorizer.Action;
import org.apache.kafka.server.authorizer.AuthorizableRequestContext;
import org.apache.kafka.server.authorizer.AuthorizationResult;
import org.apache.kafka.server.authorizer.AuthorizerServerInfo;

/** Who sent a request, as Kafka's coordinator wants to know it. */
record Caller(Request<?> request) implements AuthorizableRequestContext {
  /** A classic member's id begins with its client's, and must fit in a stored string. */
  private static final int MAX_CLIENT_ID_CHARS = 1000;

  @Override
  public String listenerName() {
    return request.connection().listenerName();
  }

  @Override
  public SecurityProtocol securityProtocol() {
    return request.connection().securityProtocol();
  }

  @Override
  public KafkaPrincipal principal() {
    return request.connection().principal();
  }

  @Override
  public InetAddress clientAddress() {
    return request.connection().remoteAddress().getAddress();
  }

  @Override
  public int requestType() {
    return request.body().apiKey();
  }

  @Override
  public int requestVersion() {
    return request.version();
  }

  @Override
  public String clientId() {
    String id = request.clientId();
    return id.substring(0, Math.min(id.length(), MAX_CLIENT_ID_CHARS));
  }

  @Override
  public int correlationId() {
    return -1;
  }

  /** Keeps the topics that a caller may not describe out of what its regular expression matches. */
  record Permissions(Authorizer acls) implements org.apache.kafka.server.authorizer.Authorizer {
    @Override
    public List<AuthorizationResult> authorize(
        AuthorizableRequestContext caller, List<Action> actions) {
      Connection connection = ((Caller) caller).request().connection();
      return actions.stream()
          .map(
              action ->
                  acls.authorize(
                          connection,
                          action.operation(),
                          action.resourcePattern().resourceType(),
                          action.resourcePattern().name())
                      ? AuthorizationResult.ALLOWED
                      : AuthorizationResult.DENIED)
          .toList();
    }

    @Override
    public Map<Endpoint, CompletionStage<Void>> start(AuthorizerServerInfo server) {
      return Map.of();
    }

    @Override
    public List<CompletionStage<AclCreateResult>> createAcls(
        AuthorizableRequestContext caller, List<AclBinding> bindings) {
      throw new UnsupportedOperationException();
    }

    @Override
    public List<CompletionStage<AclDeleteResult>> deleteAcls(
        AuthorizableRequestContext caller, List<AclBindingFilter> filters) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Iterable<AclBinding> acls(AclBindingFilter filter) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }
}
