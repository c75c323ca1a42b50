package io.penstock.broker.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.network.ApiHandler;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.EndpointType;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.MismatchedEndpointTypeException;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.DescribeClusterResponseData.DescribeClusterBroker;
import org.apache.kafka.common.resource.Resource;
import org.apache.kafka.common.resource.ResourceType;

/** Lists the brokers. */
final class DescribeClusterHandler implements ApiHandler<DescribeClusterRequestData> {
  private final MetadataView metadata;
  private final Authorizer authorizer;

  DescribeClusterHandler(MetadataView metadata, Authorizer authorizer) {
    this.metadata = metadata;
    this.authorizer = authorizer;
  }

  @Override
  public CompletableFuture<DescribeClusterResponseData> handle(
      Request<DescribeClusterRequestData> request) {
    if (request.body().endpointType() != EndpointType.BROKER.id()) {
      throw new MismatchedEndpointTypeException(
          "Penstock has no controller endpoints; use bootstrap.servers");
    }
    AdvertisedCluster view = AdvertisedCluster.of(metadata, request);
    var response =
        new DescribeClusterResponseData()
            .setClusterId(metadata.clusterId())
            .setControllerId(view.controllerId(metadata.brokerId()));
    boolean withFenced = request.body().includeFencedBrokers();
    for (Node node : withFenced ? view.registeredNodes() : view.liveNodes()) {
      response
          .brokers()
          .add(
              new DescribeClusterBroker()
                  .setBrokerId(node.id())
                  .setHost(node.host())
                  .setPort(node.port())
                  .setRack(node.rack())
                  .setIsFenced(node.isFenced()));
    }
    if (request.body().includeClusterAuthorizedOperations()) {
      Connection connection = request.connection();
      response.setClusterAuthorizedOperations(
          authorizer.authorizeCluster(connection, AclOperation.DESCRIBE)
              ? authorizer.authorizedOperations(
                  connection, ResourceType.CLUSTER, Resource.CLUSTER_NAME)
              : 0);
    }
    return completedFuture(response);
  }
}
