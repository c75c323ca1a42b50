package io.penstock.broker.api;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.live.BrokerLoggers;
import io.penstock.broker.live.LiveSettings;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.internals.Topic;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResult;
import org.apache.kafka.common.message.ListConfigResourcesRequestData;
import org.apache.kafka.common.message.ListConfigResourcesResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.ResourceType;

/**
 * Describes the configs of topics, groups, this broker and its loggers, and lists what has configs.
 */
final class DescribeConfigsHandler {
  private static final List<ConfigResource.Type> TYPES =
      List.of(
          ConfigResource.Type.TOPIC,
          ConfigResource.Type.BROKER,
          ConfigResource.Type.BROKER_LOGGER,
          ConfigResource.Type.GROUP);

  private final MetadataView metadata;
  private final Authorizer authorizer;
  private final LiveSettings live;

  DescribeConfigsHandler(MetadataView metadata, Authorizer authorizer, LiveSettings live) {
    this.metadata = metadata;
    this.authorizer = authorizer;
    this.live = live;
  }

  CompletableFuture<DescribeConfigsResponseData> describe(
      Request<DescribeConfigsRequestData> request) {
    var response = new DescribeConfigsResponseData();
    // Answering each repetition would let a small request ask for a huge response.
    Set<Map.Entry<Byte, String>> seen = new HashSet<>();
    for (DescribeConfigsResource resource : request.body().resources()) {
      if (!seen.add(Map.entry(resource.resourceType(), resource.resourceName()))) {
        continue;
      }
      var result =
          new DescribeConfigsResult()
              .setResourceType(resource.resourceType())
              .setResourceName(resource.resourceName())
              .setErrorMessage(null);
      try {
        result.setConfigs(
            select(request.body(), resource, configsOf(request.connection(), resource)));
      } catch (ApiException e) {
        result.setErrorCode(Errors.forException(e).code()).setErrorMessage(e.getMessage());
      }
      response.results().add(result);
    }
    return completedFuture(response);
  }

  CompletableFuture<ListConfigResourcesResponseData> list(
      Request<ListConfigResourcesRequestData> request) {
    authorizer.requireCluster(request.connection(), AclOperation.DESCRIBE_CONFIGS);
    var response = new ListConfigResourcesResponseData();
    List<Byte> wanted = request.body().resourceTypes();
    for (ConfigResource.Type type : TYPES) {
      // Version 0 asks only for subscriptions to client metrics.
      if (request.version() > 0 && (wanted.isEmpty() || wanted.contains(type.id()))) {
        for (String name : namesOf(type)) {
          response
              .configResources()
              .add(
                  new ListConfigResourcesResponseData.ConfigResource()
                      .setResourceType(type.id())
                      .setResourceName(name));
        }
      }
    }
    return completedFuture(response);
  }

  private List<String> namesOf(ConfigResource.Type type) {
    ClusterImage image = metadata.image();
    return switch (type) {
      case TOPIC -> image.topics().stream().map(TopicInfo::name).toList();
      case GROUP -> List.copyOf(image.groupConfigs().keySet());
      default -> image.brokers().stream().map(broker -> Integer.toString(broker.id())).toList();
    };
  }

  private List<DescribeConfigsResourceResult> configsOf(
      Connection connection, DescribeConfigsResource resource) {
    ConfigResource.Type type = ConfigResource.Type.forId(resource.resourceType());
    return switch (type) {
      case TOPIC -> topicConfigs(connection, resource.resourceName());
      case GROUP -> groupConfigs(connection, resource.resourceName());
      case BROKER -> brokerConfigs(connection, resource.resourceName());
      case BROKER_LOGGER -> logLevels(connection, resource.resourceName());
      default -> throw unserved(type);
    };
  }

  private List<DescribeConfigsResourceResult> topicConfigs(Connection connection, String name) {
    if (!authorizer.authorizeTopic(connection, AclOperation.DESCRIBE_CONFIGS, name)) {
      throw Errors.TOPIC_AUTHORIZATION_FAILED.exception();
    }
    Topic.validate(name);
    TopicInfo topic = metadata.image().topic(name);
    if (topic == null) {
      throw new UnknownTopicOrPartitionException("Topic " + name + " does not exist");
    }
    return ConfigDescriptions.ofTopic(topic, metadata.topicDefaults());
  }

  private List<DescribeConfigsResourceResult> groupConfigs(Connection connection, String id) {
    if (!authorizer.authorize(connection, AclOperation.DESCRIBE_CONFIGS, ResourceType.GROUP, id)) {
      throw Errors.GROUP_AUTHORIZATION_FAILED.exception();
    } else if (id.isEmpty()) {
      throw new InvalidRequestException("The group's name is empty");
    }
    return ConfigDescriptions.ofGroup(
        metadata.image().groupConfigs().getOrDefault(id, Map.of()), live.layers().file());
  }

  private List<DescribeConfigsResourceResult> brokerConfigs(Connection connection, String name) {
    authorizer.requireCluster(connection, AclOperation.DESCRIBE_CONFIGS);
    if (name.isEmpty()) {
      return ConfigDescriptions.ofCluster(live);
    }
    requireThisBroker(metadata, name);
    return ConfigDescriptions.ofBroker(live);
  }

  private List<DescribeConfigsResourceResult> logLevels(Connection connection, String name) {
    authorizer.requireCluster(connection, AclOperation.DESCRIBE_CONFIGS);
    requireThisBroker(metadata, name);
    return ConfigDescriptions.ofLoggers(BrokerLoggers.describe());
  }

  /** Only a broker itself knows its file, its key stores and its loggers. */
  static void requireThisBroker(MetadataView metadata, String name) {
    if (!name.equals(Integer.toString(metadata.brokerId()))) {
      throw new InvalidRequestException(
          "This is broker " + metadata.brokerId() + ", not '" + name + "'");
    }
  }

  /** Why a resource of any further type has no configs. */
  static InvalidRequestException unserved(ConfigResource.Type type) {
    return new InvalidRequestException(
        type == ConfigResource.Type.CLIENT_METRICS
            ? "Penstock collects no metrics from clients, so it has no subscriptions to them"
            : "Only topics, groups, brokers and their loggers have configs");
  }

  private static List<DescribeConfigsResourceResult> select(
      DescribeConfigsRequestData request,
      DescribeConfigsResource resource,
      List<DescribeConfigsResourceResult> configs) {
    Set<String> keys = Set.copyOf(requireNonNullElse(resource.configurationKeys(), List.of()));
    List<DescribeConfigsResourceResult> selected = new ArrayList<>();
    for (DescribeConfigsResourceResult config : configs) {
      if (keys.isEmpty() || keys.contains(config.name())) {
        selected.add(
            config
                .setSynonyms(request.includeSynonyms() ? config.synonyms() : List.of())
                .setDocumentation(request.includeDocumentation() ? config.documentation() : null));
      }
    }
    return selected;
  }
}
