package io.penstock.link.tcp;

import static io.penstock.link.Acknowledgement.ACCEPT;
import static io.penstock.link.Acknowledgement.RELEASE;
import static io.penstock.link.Acknowledgement.RENEW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.link.Acknowledgement;
import io.penstock.link.Acknowledgement.Run;
import io.penstock.link.Delivery;
import io.penstock.link.Delivery.Range;
import io.penstock.link.Delivery.Step;
import io.penstock.link.ShareLink;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.wire.Generated;
import io.penstock.link.wire.ShareApis;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData.ShareAcknowledgeTopicResponse;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.message.ShareFetchResponseData.AcquiredRecords;
import org.apache.kafka.common.message.ShareFetchResponseData.PartitionData;
import org.apache.kafka.common.message.ShareFetchResponseData.ShareFetchableTopicResponse;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;

/**
 * What each request names. It is shown as {@code epoch partition first-last[type] -[forgotten]}.
 */
class TcpShareLinkTest implements ShareLink.Listener {
  private static final Uuid TOPIC = new Uuid(1, 2);
  private static final ShareLink.Worker WORKER = new ShareLink.Worker("group", "member", true);

  private final ScriptedBroker broker = new ScriptedBroker();
  private final TcpShareLink link =
      new TcpShareLink(
          broker, new ClientSettings(Map.of("bootstrap.servers", "127.0.0.1:1")), WORKER);
  private final List<String> heard = new ArrayList<>();

  @Test
  void aFetchCarriesTheLimitsAndItsReplyTheDelivery() {
    link.assign(List.of(partition(0)));
    ask();

    var request = (ShareFetchRequestData) broker.request();
    assertThat(request.duplicate().setTopics(new ShareFetchRequestData().topics()))
        .isEqualTo(
            new ShareFetchRequestData()
                .setGroupId("group")
                .setMemberId("member")
                .setMaxWaitMs(40)
                .setMinBytes(1)
                .setMaxBytes(50 << 20)
                .setMaxRecords(7)
                .setBatchSize(7)
                .setShareAcquireMode((byte) 1));
    assertThat(link.armWakeup(() -> heard.add("woken"))).isTrue();
    answerFetch(dealt(0));

    Delivery delivery = link.delivery();
    assertThat(heard).containsExactly("woken");
    assertThat(link.isAsking()).isFalse();
    assertThat(link.lockTimeoutMs()).isEqualTo(1234);
    assertThat(delivery.ranges()).containsExactly(new Range(5, 6, (short) 2));
    assertThat(List.of(delivery.next(), delivery.next())).containsExactly(Step.BATCH, Step.END);
    delivery.close();
    assertThat(link.delivery()).isNull();
  }

  @Test
  void aBatchThatWasCutShortIsNoGap() {
    link.assign(List.of(partition(0)));
    ask();
    PartitionData cut = dealt(0);
    var bytes = ((MemoryRecords) cut.records()).buffer();
    answerFetch(cut.setRecords(MemoryRecords.readableRecords(bytes.limit(bytes.limit() - 1))));

    assertThat(link.delivery().next()).isEqualTo(Step.LOST);
  }

  @Test
  void onlyChangesToTheSessionAreNamed() {
    open(0, 1, 2);
    assertThat(ask()).isEqualTo("fetch 1");
    answerFetch(
        new PartitionData()
            .setRecords(MemoryRecords.EMPTY)
            .setErrorCode(Errors.NOT_LEADER_OR_FOLLOWER.code()));
    assertThat(heard).containsExactly("refused 0: 6");
    assertThat(ask()).isEqualTo("fetch 2 -[0]");
    answerFetch();

    link.assign(List.of(partition(0), partition(1)));
    acknowledge(2, 5, 6, ACCEPT);
    acknowledge(3, 1, 1, ACCEPT);

    assertThat(ask()).isEqualTo("fetch 3 2 5-6[1] 3 1-1[1] 0 -[2, 3]");
  }

  @Test
  void whatIsFlushedBehindARequestFollowsItWithNoPoll() {
    open(0);
    acknowledge(0, 1, 1, ACCEPT);
    link.flush();
    acknowledge(0, 2, 3, ACCEPT);
    acknowledge(0, 4, 4, RELEASE);
    acknowledge(0, 0, 0, ACCEPT);
    assertThat(ask()).isEqualTo("acknowledge 1 0 1-1[1]");

    answerAcknowledge(Errors.NONE);
    assertThat(shown()).isEqualTo("acknowledge 2 0 2-3[1] 4-4[2]");
    answerAcknowledge(Errors.INVALID_RECORD_STATE);
    assertThat(shown()).isEqualTo("fetch 3 0 0-0[1]");
    answerFetch();

    assertThat(heard).containsExactly("1: 0", "2: 121", "4: 121", "0: 121");
  }

  @Test
  void aRenewalGoesAlone() {
    open(0);
    acknowledge(0, 1, 1, RENEW);

    assertThat(ask()).isEqualTo("renew 1 0 1-1[4]");
    answerAcknowledge(Errors.NONE);
    assertThat(shown()).isEqualTo("fetch 2");
  }

  @Test
  void aSessionEndsOnceItsFetchHasReturned() {
    open(0);
    ask();
    assertThat(link.finish()).isFalse();
    answerFetch();

    assertThat(link.finish()).isFalse();
    assertThat(shown()).isEqualTo("acknowledge -1");
    answerAcknowledge(Errors.NONE);
    link.poll(this);
    assertThat(link.finish()).isTrue();
  }

  @Test
  void aLostSessionFailsTheLinkAsTheNetworkWould() {
    open(0);
    ask();
    broker.answer(new ShareFetchResponseData().setErrorCode(Errors.SHARE_SESSION_NOT_FOUND.code()));

    assertThatThrownBy(() -> link.poll(this)).isInstanceOf(NetworkException.class);
  }

  @Test
  void aHeartbeatMatchesKafkasClasses() {
    var request =
        new ShareGroupHeartbeatRequestData()
            .setGroupId("group")
            .setMemberId("member")
            .setMemberEpoch(3);
    assertThat(Generated.request(ShareApis.heartbeat(WORKER, 3, null, null))).isEqualTo(request);
    var call = ShareApis.heartbeat(WORKER, 3, "rack", List.of("t"));
    assertThat(Generated.request(call))
        .isEqualTo(request.setRackId("rack").setSubscribedTopicNames(List.of("t")));

    var reply = new ShareGroupHeartbeatResponseData().setMemberEpoch(4).setHeartbeatIntervalMs(50);
    assertThat(Generated.answer(call, reply)).isEqualTo(new ShareApis.Standing(4, 50, null));
    var topic =
        new ShareGroupHeartbeatResponseData.TopicPartitions()
            .setTopicId(TOPIC)
            .setPartitions(List.of(2, 5));
    reply.setAssignment(
        new ShareGroupHeartbeatResponseData.Assignment().setTopicPartitions(List.of(topic)));
    assertThat(Generated.answer(call, reply).assignment()).isEqualTo(Map.of(TOPIC, List.of(2, 5)));
  }

  @Test
  void aBrokerWithoutRenewalsDoesNotServe() {
    var reply = new ApiVersionsResponseData();
    assertThat(Generated.answer(ShareApis.areServed(), reply)).isFalse();
    var fetch = new ApiVersionsResponseData.ApiVersion().setApiKey(ApiKeys.SHARE_FETCH.id);
    reply.apiKeys().add(fetch.setMaxVersion((short) 1));
    assertThat(Generated.answer(ShareApis.areServed(), reply)).isFalse();
    fetch.setMaxVersion((short) 3);
    assertThat(Generated.answer(ShareApis.areServed(), reply)).isTrue();
  }

  @Override
  public void onConfirmed(Acknowledgement acknowledgement, short errorCode, String message) {
    heard.add(acknowledgement.runs().getFirst().firstOffset() + ": " + errorCode);
  }

  @Override
  public void onRefused(TopicIdPartition partition, short errorCode, String message) {
    heard.add("refused " + partition.partition() + ": " + errorCode);
  }

  private void open(Integer... indexes) {
    link.assign(List.of(indexes).stream().map(TcpShareLinkTest::partition).toList());
    ask();
    answerFetch();
  }

  private String ask() {
    link.ask(7, 40);
    link.flush();
    return shown();
  }

  private void acknowledge(int index, long first, long last, byte type) {
    link.acknowledge(new Acknowledgement(partition(index), List.of(new Run(first, last, type))));
  }

  private String shown() {
    var text = new StringBuilder();
    String run = " %d-%d%s";
    if (broker.request() instanceof ShareFetchRequestData fetch) {
      text.append("fetch ").append(fetch.shareSessionEpoch());
      for (var named : fetch.topics().stream().flatMap(t -> t.partitions().stream()).toList()) {
        text.append(' ').append(named.partitionIndex());
        named
            .acknowledgementBatches()
            .forEach(
                b ->
                    text.append(
                        run.formatted(b.firstOffset(), b.lastOffset(), b.acknowledgeTypes())));
      }
      fetch.forgottenTopicsData().forEach(topic -> text.append(" -").append(topic.partitions()));
    } else if (broker.request() instanceof ShareAcknowledgeRequestData answers) {
      text.append(answers.isRenewAck() ? "renew " : "acknowledge ")
          .append(answers.shareSessionEpoch());
      for (var named : answers.topics().stream().flatMap(t -> t.partitions().stream()).toList()) {
        text.append(' ').append(named.partitionIndex());
        named
            .acknowledgementBatches()
            .forEach(
                b ->
                    text.append(
                        run.formatted(b.firstOffset(), b.lastOffset(), b.acknowledgeTypes())));
      }
    }
    return text.toString();
  }

  private void answerFetch(PartitionData... partitions) {
    var reply = new ShareFetchResponseData().setAcquisitionLockTimeoutMs(1234);
    reply
        .responses()
        .add(
            new ShareFetchableTopicResponse().setTopicId(TOPIC).setPartitions(List.of(partitions)));
    broker.answer(reply);
    link.poll(this);
  }

  private void answerAcknowledge(Errors error) {
    var partition = new ShareAcknowledgeResponseData.PartitionData().setErrorCode(error.code());
    var reply = new ShareAcknowledgeResponseData();
    reply
        .responses()
        .add(
            new ShareAcknowledgeTopicResponse()
                .setTopicId(TOPIC)
                .setPartitions(List.of(partition)));
    broker.answer(reply);
  }

  private static PartitionData dealt(int index) {
    var range =
        new AcquiredRecords().setFirstOffset(5).setLastOffset(6).setDeliveryCount((short) 2);
    return new PartitionData()
        .setPartitionIndex(index)
        .setRecords(MemoryRecords.withRecords(5, Compression.NONE, new SimpleRecord(new byte[9])))
        .setAcquiredRecords(List.of(range));
  }

  private static TopicIdPartition partition(int index) {
    return new TopicIdPartition(TOPIC, index, "t");
  }
}
