package io.penstock.broker.api;

import io.penstock.broker.config.HostPort;
import io.penstock.broker.metadata.BrokerInfo;
import io.penstock.broker.metadata.QuorumAdmin;
import io.penstock.broker.metadata.QuorumStatus;
import io.penstock.broker.network.Request;
import io.penstock.broker.security.Authorizer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InconsistentClusterIdException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.VoterNotFoundException;
import org.apache.kafka.common.message.AddRaftVoterRequestData;
import org.apache.kafka.common.message.AddRaftVoterResponseData;
import org.apache.kafka.common.message.DescribeQuorumRequestData;
import org.apache.kafka.common.message.DescribeQuorumResponseData;
import org.apache.kafka.common.message.DescribeQuorumResponseData.Listener;
import org.apache.kafka.common.message.DescribeQuorumResponseData.Node;
import org.apache.kafka.common.message.DescribeQuorumResponseData.PartitionData;
import org.apache.kafka.common.message.DescribeQuorumResponseData.ReplicaState;
import org.apache.kafka.common.message.DescribeQuorumResponseData.TopicData;
import org.apache.kafka.common.message.RemoveRaftVoterRequestData;
import org.apache.kafka.common.message.RemoveRaftVoterResponseData;
import org.apache.kafka.common.message.UnregisterBrokerRequestData;
import org.apache.kafka.common.message.UnregisterBrokerResponseData;
import org.jspecify.annotations.Nullable;

/** Describes the metadata quorum, and changes who is in it and in the cluster. */
final class QuorumHandler {
  /** The name under which Kafka's clients expect the metadata log. */
  private static final String METADATA_TOPIC = "__cluster_metadata";

  private final QuorumAdmin metadata;
  private final Authorizer authorizer;

  QuorumHandler(QuorumAdmin metadata, Authorizer authorizer) {
    this.metadata = metadata;
    this.authorizer = authorizer;
  }

  CompletableFuture<DescribeQuorumResponseData> describe(
      Request<DescribeQuorumRequestData> request) {
    authorizer.requireCluster(request.connection(), AclOperation.DESCRIBE);
    return metadata.describeQuorum().thenApply(status -> describe(status, request.version()));
  }

  CompletableFuture<AddRaftVoterResponseData> addVoter(Request<AddRaftVoterRequestData> request) {
    AddRaftVoterRequestData body = request.body();
    return Outcomes.attempt(
            () -> {
              authorizer.requireCluster(request.connection(), AclOperation.ALTER);
              checkCluster(body.clusterId());
              checkRegistered(body);
              return metadata.addVoter(body.voterId());
            })
        .thenApply(
            error ->
                new AddRaftVoterResponseData()
                    .setErrorCode(error.error().code())
                    .setErrorMessage(error.message()));
  }

  CompletableFuture<RemoveRaftVoterResponseData> removeVoter(
      Request<RemoveRaftVoterRequestData> request) {
    RemoveRaftVoterRequestData body = request.body();
    return Outcomes.attempt(
            () -> {
              authorizer.requireCluster(request.connection(), AclOperation.ALTER);
              checkCluster(body.clusterId());
              return metadata
                  .describeQuorum()
                  .thenCompose(
                      status -> {
                        if (status.members().stream()
                            .noneMatch(
                                member ->
                                    member.id() == body.voterId()
                                        && matches(body.voterDirectoryId(), member.folderId()))) {
                          throw new VoterNotFoundException(
                              "No voter has id " + body.voterId() + " and that data folder");
                        }
                        return metadata.removeVoter(body.voterId());
                      });
            })
        .thenApply(
            error ->
                new RemoveRaftVoterResponseData()
                    .setErrorCode(error.error().code())
                    .setErrorMessage(error.message()));
  }

  CompletableFuture<UnregisterBrokerResponseData> unregister(
      Request<UnregisterBrokerRequestData> request) {
    return Outcomes.attempt(
            () -> {
              authorizer.requireCluster(request.connection(), AclOperation.ALTER);
              return metadata.unregisterBroker(request.body().brokerId());
            })
        .thenApply(
            error ->
                new UnregisterBrokerResponseData()
                    .setErrorCode(error.error().code())
                    .setErrorMessage(error.message()));
  }

  private static DescribeQuorumResponseData describe(QuorumStatus status, short version) {
    var response = new DescribeQuorumResponseData();
    var log =
        new PartitionData()
            .setLeaderId(status.leaderId())
            .setLeaderEpoch((int) status.term())
            .setHighWatermark(status.commitIndex() + 1);
    long nowMs = System.currentTimeMillis();
    for (QuorumStatus.Member member : status.members()) {
      long heardMs = nowMs - member.silenceMs();
      var state =
          new ReplicaState().setReplicaId(member.id()).setLogEndOffset(member.matchIndex() + 1);
      if (version >= 1) {
        state
            .setLastFetchTimestamp(heardMs)
            .setLastCaughtUpTimestamp(member.matchIndex() >= status.commitIndex() ? heardMs : -1);
      }
      if (version >= 2) {
        state.setReplicaDirectoryId(member.folderId());
        HostPort address = member.address();
        if (member.voter() && address != null) {
          Node node = new Node().setNodeId(member.id());
          node.listeners()
              .add(
                  new Listener()
                      .setName("CONTROLLER")
                      .setHost(address.host())
                      .setPort(address.port()));
          response.nodes().add(node);
        }
      }
      (member.voter() ? log.currentVoters() : log.observers()).add(state);
    }
    response.topics().add(new TopicData().setTopicName(METADATA_TOPIC).setPartitions(List.of(log)));
    return response;
  }

  /**
   * The cluster already knows the broker's address and folder, so the request only confirms them.
   */
  private void checkRegistered(AddRaftVoterRequestData request) {
    BrokerInfo broker = metadata.image().broker(request.voterId());
    if (broker == null) {
      return;
    }
    if (!matches(request.voterDirectoryId(), broker.folderId())) {
      throw new InvalidRequestException(
          "Broker " + broker.id() + " runs on data folder " + broker.folderId());
    }
    HostPort address = broker.quorumAddress();
    if (address != null
        && !request.listeners().isEmpty()
        && request.listeners().stream().noneMatch(listener -> listener.port() == address.port())) {
      throw new InvalidRequestException(
          "The metadata port of broker " + broker.id() + " is " + address);
    }
  }

  private void checkCluster(@Nullable String clusterId) {
    if (clusterId != null && !clusterId.equals(metadata.clusterId())) {
      throw new InconsistentClusterIdException("This is cluster " + metadata.clusterId());
    }
  }

  /** A folder id of zero stands for any. */
  private static boolean matches(Uuid asked, Uuid folderId) {
    return asked.equals(Uuid.ZERO_UUID) || asked.equals(folderId);
  }
}
