package io.penstock.broker.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Apis;
import io.penstock.broker.network.ControlHandler;
import io.penstock.broker.network.Request;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.message.ApiVersionsResponseData.FinalizedFeatureKey;
import org.apache.kafka.common.message.ApiVersionsResponseData.SupportedFeatureKey;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.types.RawTaggedField;
import org.apache.kafka.common.requests.ApiVersionsRequest;

/** Tells a client which APIs and versions are served. */
final class ApiVersionsHandler implements ApiHandler<ApiVersionsRequestData> {
  private static final short FIRST_TAGGED_VERSION = 3;

  private final Apis apis;
  private final MetadataView metadata;

  ApiVersionsHandler(Apis apis, MetadataView metadata) {
    this.apis = apis;
    this.metadata = metadata;
  }

  @Override
  public CompletableFuture<ApiVersionsResponseData> handle(
      Request<ApiVersionsRequestData> request) {
    var response = new ApiVersionsResponseData();
    if (!ApiKeys.API_VERSIONS.isVersionSupported(request.version())) {
      response.apiKeys().add(versionsOf(ApiKeys.API_VERSIONS));
      return completedFuture(response.setErrorCode(Errors.UNSUPPORTED_VERSION.code()));
    }
    ApiVersionsRequestData body = request.body();
    if (!new ApiVersionsRequest(body, request.version()).isValid()) {
      return completedFuture(response.setErrorCode(Errors.INVALID_REQUEST.code()));
    }
    if (isMisrouted(body)) {
      return completedFuture(response.setErrorCode(Errors.REBOOTSTRAP_REQUIRED.code()));
    }
    apis.served().forEach(key -> response.apiKeys().add(versionsOf(key)));
    if (request.version() >= FIRST_TAGGED_VERSION) {
      describeLevel(response, (short) metadata.image().level());
      apis.control()
          .map(control -> control.advertisement(request.connection()))
          .map(content -> new RawTaggedField(ControlHandler.API_VERSIONS_TAG, content))
          .ifPresent(response.unknownTaggedFields()::add);
    }
    return completedFuture(response);
  }

  /** The level never falls, so it is its own epoch. */
  private static void describeLevel(ApiVersionsResponseData response, short level) {
    response.setFinalizedFeaturesEpoch(level);
    describeFeature(
        response, MetadataLevel.FEATURE, MetadataLevel.FIRST, MetadataLevel.NEWEST, level);
    if (level >= MetadataLevel.SECOND) {
      // It tells a producer that it may use KIP-890. The older requests are served as well.
      describeFeature(response, "transaction.version", 2, 2, 2);
      describeFeature(response, "share.version", 2, 2, 2);
    }
  }

  private static void describeFeature(
      ApiVersionsResponseData response, String name, int oldest, int newest, int current) {
    response
        .supportedFeatures()
        .add(
            new SupportedFeatureKey()
                .setName(name)
                .setMinVersion((short) oldest)
                .setMaxVersion((short) newest));
    response
        .finalizedFeatures()
        .add(
            new FinalizedFeatureKey()
                .setName(name)
                .setMinVersionLevel((short) current)
                .setMaxVersionLevel((short) current));
  }

  /** Whether the client says that it expected another broker at this address. */
  private boolean isMisrouted(ApiVersionsRequestData body) {
    return body.clusterId() != null
        && (!body.clusterId().equals(metadata.clusterId()) || body.nodeId() != metadata.brokerId());
  }

  private static ApiVersion versionsOf(ApiKeys key) {
    // librdkafka compresses only if Produce is advertised from version 0.
    short oldest = key == ApiKeys.PRODUCE ? 0 : key.oldestVersion();
    return new ApiVersion()
        .setApiKey(key.id)
        .setMinVersion(oldest)
        .setMaxVersion(key.latestVersion(false));
  }
}
