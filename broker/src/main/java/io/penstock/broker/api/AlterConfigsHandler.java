package io.penstock.broker.api;

import io.penstock.broker.group.GroupConfigs;
import io.penstock.broker.live.BrokerLoggers;
import io.penstock.broker.live.LiveSettings;
import io.penstock.broker.metadata.BrokerAdmin;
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

/** Replaces or edits the configs of topics, groups, brokers and their loggers. */
final class AlterConfigsHandler {
  private final TopicAdmin metadata;
  private final GroupConfigs groups;
  private final LiveSettings live;
  private final Authorizer authorizer;

  AlterConfigsHandler(
      TopicAdmin metadata, GroupConfigs groups, LiveSettings live, Authorizer authorizer) {
    this.groups = groups;
    this.live = live;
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
            var target = resource(resource.resourceType(), resource.resourceName());
            check(request, target, repeated);
            checkKeys(Outcomes.repeated(resource.configs(), config -> config.name()));
            List<AlterConfigOp> all =
                resource.configs().stream().map(AlterConfigsHandler::operationOf).toList();
            return alter(target, /* replace= */ true, all, request.body().validateOnly());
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
            var target = resource(resource.resourceType(), resource.resourceName());
            check(request, target, repeated);
            checkKeys(Outcomes.repeated(resource.configs(), config -> config.name()));
            var changes =
                resource.configs().stream().map(AlterConfigsHandler::operationOf).toList();
            return alter(target, /* replace= */ false, changes, request.body().validateOnly());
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
    switch (resource.type()) {
      case GROUP -> {
        if (!authorizer.authorize(
            connection, AclOperation.ALTER_CONFIGS, ResourceType.GROUP, resource.name())) {
          throw Errors.GROUP_AUTHORIZATION_FAILED.exception();
        }
      }
      case TOPIC -> {
        if (!authorizer.authorizeTopic(connection, AclOperation.ALTER_CONFIGS, resource.name())) {
          throw Errors.TOPIC_AUTHORIZATION_FAILED.exception();
        }
      }
      default -> authorizer.requireCluster(connection, AclOperation.ALTER_CONFIGS);
    }
  }

  private CompletableFuture<?> alter(
      ConfigResource resource, boolean replace, List<AlterConfigOp> changes, boolean validateOnly) {
    String name = resource.name();
    return switch (resource.type()) {
      case TOPIC ->
          replace
              ? metadata.replaceConfigs(name, valuesOf(changes), validateOnly)
              : metadata.alterConfigs(name, changes, validateOnly);
      case GROUP -> groups.alter(name, replace, changes, validateOnly);
      case BROKER -> {
        if (name.isEmpty()) {
          yield live.alter(BrokerAdmin.EVERY_BROKER, replace, changes, validateOnly);
        }
        DescribeConfigsHandler.requireThisBroker(metadata, name);
        yield live.alter(metadata.brokerId(), replace, changes, validateOnly);
      }
      case BROKER_LOGGER -> {
        if (replace) {
          throw new InvalidRequestException("Log levels change only by IncrementalAlterConfigs");
        }
        DescribeConfigsHandler.requireThisBroker(metadata, name);
        BrokerLoggers.alter(changes, validateOnly);
        yield CompletableFuture.completedFuture(null);
      }
      default -> throw DescribeConfigsHandler.unserved(resource.type());
    };
  }

  private static Map<String, String> valuesOf(List<AlterConfigOp> changes) {
    Map<String, String> values = new HashMap<>();
    changes.forEach(
        change -> values.put(change.configEntry().name(), change.configEntry().value()));
    return values;
  }

  private static AlterConfigOp operationOf(AlterConfigsRequestData.AlterableConfig config) {
    var entry = new ConfigEntry(config.name(), valueOf(config.name(), config.value()));
    return new AlterConfigOp(entry, AlterConfigOp.OpType.SET);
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
