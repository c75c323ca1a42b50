package io.penstock.broker.api;

import io.penstock.broker.group.GroupConfigs;
import io.penstock.broker.metadata.TopicAdmin;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.ResourceType;
import org.jspecify.annotations.Nullable;

/** Replaces or edits the configs of topics and groups. A broker's are fixed when it starts. */
final class AlterConfigsHandler {
  private final TopicAdmin metadata;
  private final GroupConfigs groups;
  private final Authorizer authorizer;

  AlterConfigsHandler(TopicAdmin metadata, GroupConfigs groups, Authorizer authorizer) {
    this.groups = groups;
    this.metadata = metadata;
    this.authorizer = authorizer;
  }

  CompletableFuture<AlterConfigsResponseData> replace(Request<AlterConfigsRequestData> request) {
    var resources = request.body().resources();
    Outcomes.checkChangeCount(resources.size());
    var repeated = Outcomes.repeated(resources, r -> resource(r.resourceType(), r.resourceName()));
    var response = new AlterConfigsResponseData();
    List<CompletableFuture<?>> work = new ArrayList<>();
    for (var resource : resources) {
      var result =
          new AlterConfigsResponseData.AlterConfigsResourceResponse()
              .setResourceType(resource.resourceType())
              .setResourceName(resource.resourceName());
      response.responses().add(result);
      Supplier<CompletableFuture<?>> change =
          () -> {
            check(request, resource(resource.resourceType(), resource.resourceName()), repeated);
            checkKeys(Outcomes.repeated(resource.configs(), config -> config.name()));
            Map<String, String> configs = new HashMap<>();
            resource.configs().forEach(c -> configs.put(c.name(), valueOf(c.name(), c.value())));
            if (resource.resourceType() == ConfigResource.Type.GROUP.id()) {
              List<AlterConfigOp> all = new ArrayList<>();
              configs.forEach(
                  (name, value) ->
                      all.add(
                          new AlterConfigOp(
                              new ConfigEntry(name, value), AlterConfigOp.OpType.SET)));
              return groups.alter(
                  resource.resourceName(), true, all, request.body().validateOnly());
            }
            return metadata.replaceConfigs(
                resource.resourceName(), configs, request.body().validateOnly());
          };
      work.add(Outcomes.attempt(change, result::setErrorCode, result::setErrorMessage));
    }
    return Outcomes.after(work, response);
  }

  CompletableFuture<IncrementalAlterConfigsResponseData> edit(
      Request<IncrementalAlterConfigsRequestData> request) {
    var resources = request.body().resources();
    Outcomes.checkChangeCount(resources.size());
    var repeated = Outcomes.repeated(resources, r -> resource(r.resourceType(), r.resourceName()));
    var response = new IncrementalAlterConfigsResponseData();
    List<CompletableFuture<?>> work = new ArrayList<>();
    for (var resource : resources) {
      var result =
          new IncrementalAlterConfigsResponseData.AlterConfigsResourceResponse()
              .setResourceType(resource.resourceType())
              .setResourceName(resource.resourceName());
      response.responses().add(result);
      Supplier<CompletableFuture<?>> change =
          () -> {
            check(request, resource(resource.resourceType(), resource.resourceName()), repeated);
            checkKeys(Outcomes.repeated(resource.configs(), config -> config.name()));
            var changes =
                resource.configs().stream().map(AlterConfigsHandler::operationOf).toList();
            boolean validateOnly = request.body().validateOnly();
            return resource.resourceType() == ConfigResource.Type.GROUP.id()
                ? groups.alter(resource.resourceName(), false, changes, validateOnly)
                : metadata.alterConfigs(resource.resourceName(), changes, validateOnly);
          };
      work.add(Outcomes.attempt(change, result::setErrorCode, result::setErrorMessage));
    }
    return Outcomes.after(work, response);
  }

  private void check(Request<?> request, ConfigResource resource, Set<ConfigResource> repeated) {
    if (repeated.contains(resource)) {
      throw new InvalidRequestException("The request names this resource more than once");
    }
    Connection connection = request.connection();
    if (resource.type() == ConfigResource.Type.GROUP) {
      if (!authorizer.authorize(
          connection, AclOperation.ALTER_CONFIGS, ResourceType.GROUP, resource.name())) {
        throw Errors.GROUP_AUTHORIZATION_FAILED.exception();
      }
      return;
    }
    if (resource.type() != ConfigResource.Type.TOPIC) {
      throw authorizer.authorizeCluster(connection, AclOperation.ALTER_CONFIGS)
          ? new InvalidRequestException(
              "Only topic and group configs can be altered; change a broker's settings and restart it")
          : Errors.CLUSTER_AUTHORIZATION_FAILED.exception();
    }
    if (!authorizer.authorizeTopic(connection, AclOperation.ALTER_CONFIGS, resource.name())) {
      throw Errors.TOPIC_AUTHORIZATION_FAILED.exception();
    }
  }

  private static void checkKeys(Set<String> repeated) {
    if (!repeated.isEmpty()) {
      throw new InvalidRequestException(
          "The request sets " + repeated.iterator().next() + " more than once");
    }
  }

  private static AlterConfigOp operationOf(
      IncrementalAlterConfigsRequestData.AlterableConfig config) {
    AlterConfigOp.OpType type = AlterConfigOp.OpType.forId(config.configOperation());
    if (type == null) {
      throw new InvalidRequestException("Unknown config operation " + config.configOperation());
    }
    String value =
        type == AlterConfigOp.OpType.DELETE ? "" : valueOf(config.name(), config.value());
    return new AlterConfigOp(new ConfigEntry(config.name(), value), type);
  }

  private static String valueOf(String name, @Nullable String value) {
    if (value == null) {
      throw new InvalidRequestException("Config " + name + " needs a value");
    }
    return value;
  }

  private static ConfigResource resource(byte type, String name) {
    return new ConfigResource(ConfigResource.Type.forId(type), name);
  }
}
