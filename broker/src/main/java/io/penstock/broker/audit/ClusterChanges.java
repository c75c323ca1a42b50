package io.penstock.broker.audit;

import io.penstock.broker.network.Request;
import org.apache.kafka.common.message.AddRaftVoterRequestData;
import org.apache.kafka.common.message.AddRaftVoterResponseData;
import org.apache.kafka.common.message.RemoveRaftVoterRequestData;
import org.apache.kafka.common.message.RemoveRaftVoterResponseData;
import org.apache.kafka.common.message.UnregisterBrokerRequestData;
import org.apache.kafka.common.message.UnregisterBrokerResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** The lines for voters and brokers. */
final class ClusterChanges {
  private ClusterChanges() {}

  static void addTo(ChangeLog log) {
    log.add(ApiKeys.ADD_RAFT_VOTER, ClusterChanges::onAddVoter);
    log.add(ApiKeys.REMOVE_RAFT_VOTER, ClusterChanges::onRemoveVoter);
    log.add(ApiKeys.UNREGISTER_BROKER, ClusterChanges::onUnregister);
  }

  private static void onAddVoter(
      Request<AddRaftVoterRequestData> request, AddRaftVoterResponseData response, Lines lines) {
    lines.add(response.errorCode(), "Added voter " + request.body().voterId());
  }

  private static void onRemoveVoter(
      Request<RemoveRaftVoterRequestData> request,
      RemoveRaftVoterResponseData response,
      Lines lines) {
    lines.add(response.errorCode(), "Removed voter " + request.body().voterId());
  }

  private static void onUnregister(
      Request<UnregisterBrokerRequestData> request,
      UnregisterBrokerResponseData response,
      Lines lines) {
    lines.add(response.errorCode(), "Unregistered broker " + request.body().brokerId());
  }
}
