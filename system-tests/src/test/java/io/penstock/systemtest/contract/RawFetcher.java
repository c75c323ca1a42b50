package io.penstock.systemtest.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;

/** The client's side of a fetch session on one topic. It builds one request at a time. */
final class RawFetcher {
  private final RawClient client;
  private final String topic;
  private final Uuid topicId;
  private final int version;
  private FetchRequestData next = new FetchRequestData().setMinBytes(1);
  int sessionId;
  int epoch;

  RawFetcher(RawClient client, String topic, Uuid topicId, int version) {
    this.client = client;
    this.topic = topic;
    this.topicId = topicId;
    this.version = version;
  }

  /** Names partitions in the next request. */
  RawFetcher at(long offset, int... partitions) {
    var named = new FetchTopic().setTopic(topic).setTopicId(topicId);
    for (int partition : partitions) {
      var wanted = new FetchPartition().setPartition(partition).setFetchOffset(offset);
      named.partitions().add(wanted.setPartitionMaxBytes(1 << 20));
    }
    next.topics().add(named);
    return this;
  }

  RawFetcher forget(Integer... partitions) {
    var forgotten = new ForgottenTopic().setTopic(topic).setTopicId(topicId);
    next.forgottenTopicsData().add(forgotten.setPartitions(List.of(partitions)));
    return this;
  }

  RawFetcher maxBytes(int bytes) {
    next.setMaxBytes(bytes);
    return this;
  }

  RawFetcher waitFor(int minBytes) {
    next.setMinBytes(minBytes).setMaxWaitMs(FetchWireContract.FOR_EVER_MS);
    return this;
  }

  void send() {
    client.send(next.setSessionId(sessionId).setSessionEpoch(epoch), version);
    next = new FetchRequestData().setMinBytes(1);
  }

  /** The partitions of the next response, in its order. */
  Map<Integer, PartitionData> receive() {
    FetchResponseData response = client.receive(FetchResponseData.class);
    assertThat(Errors.forCode(response.errorCode())).isEqualTo(Errors.NONE);
    sessionId = response.sessionId();
    epoch = sessionId == 0 ? 0 : epoch + 1;
    Map<Integer, PartitionData> partitions = new LinkedHashMap<>();
    response.responses().stream()
        .flatMap(ofTopic -> ofTopic.partitions().stream())
        .forEach(partition -> partitions.put(partition.partitionIndex(), partition));
    return partitions;
  }

  Map<Integer, PartitionData> fetch() {
    send();
    return receive();
  }

  /** Sends a request that must be refused as a whole, and says why it was. */
  Errors refusal() {
    send();
    FetchResponseData response = client.receive(FetchResponseData.class);
    assertThat(response.responses()).isEmpty();
    assertThat(response.sessionId()).isZero();
    return Errors.forCode(response.errorCode());
  }
}
