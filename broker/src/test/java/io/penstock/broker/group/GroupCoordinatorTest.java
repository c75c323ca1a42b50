package io.penstock.broker.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.partition.Acks;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.Partitions;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupCurrentMemberAssignmentKey;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupCurrentMemberAssignmentValue;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupMemberMetadataKey;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupMetadataKey;
import org.apache.kafka.coordinator.group.generated.ConsumerGroupMetadataValue;
import org.apache.kafka.coordinator.group.generated.GroupMetadataKey;
import org.apache.kafka.coordinator.group.generated.GroupMetadataValue;
import org.apache.kafka.coordinator.group.generated.OffsetCommitKey;
import org.apache.kafka.coordinator.group.generated.OffsetCommitValue;
import org.apache.kafka.coordinator.group.generated.StreamsGroupMetadataKey;
import org.apache.kafka.coordinator.group.generated.StreamsGroupMetadataValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What Penstock adds to Kafka's coordinator: its start, its limits, and what it makes of a log. */
class GroupCoordinatorTest {
  private static final MemberIdentity OUTSIDER = new MemberIdentity("g", "", null, -1);
  private static final TopicPartition LOG = new TopicPartition(OffsetsTopic.NAME, 0);

  @TempDir Path folder;

  @Test
  void nothingRunsUntilTheFirstGroupOrAfterTheBroker() throws IOException {
    Set<Thread> others = groupThreads();
    try (Site site = new Site(folder, Map.of())) {
      assertThat(Site.get(site.admin().listGroups().all())).isEmpty();
      assertThat(groupThreads()).isSubsetOf(others);

      site.offsets("g");
      assertThat(groupThreads()).anyMatch(thread -> !others.contains(thread));
    }
    await().untilAsserted(() -> assertThat(groupThreads()).isSubsetOf(others));
  }

  @Test
  void settingsThatContradictEachOtherStopTheBrokerAtOnce() {
    assertThatThrownBy(
            () -> new Site(folder, Map.of("group.consumer.heartbeat.interval.ms", "100")))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining("group.consumer.min.heartbeat.interval.ms");
  }

  @Test
  void oneGroupTooManyIsRefused() throws IOException {
    try (Site site = new Site(folder, Map.of("group.max.count", "1"))) {
      TopicIdPartition orders = site.topic("orders", 1).getFirst();

      assertThat(site.commit(OUTSIDER, orders, 1, -1)).isEqualTo(Errors.NONE);
      assertThat(site.commit(new MemberIdentity("h", "", null, -1), orders, 1, -1))
          .isEqualTo(Errors.POLICY_VIOLATION);
      assertThat(site.commit(OUTSIDER, orders, 2, -1)).isEqualTo(Errors.NONE);
    }
  }

  @Test
  void consumerThatMeetsAClassicGroupsFirstRebalanceIsToldToTryAgain() throws IOException {
    try (Site site = new Site(folder, Map.of("group.initial.rebalance.delay.ms", "600000"))) {
      site.offsets("g");
      site.connect().send(classicJoin(0), 3);
      await().until(() -> !Site.get(site.admin().listGroups().all()).isEmpty());

      assertThat(Errors.forCode(joinConsumers(site).errorCode()))
          .isEqualTo(Errors.COORDINATOR_LOAD_IN_PROGRESS);
    }
  }

  @Test
  void classicGroupHoldsOnlySoManyPromisedIdsAndSubscriptionBytes() throws IOException {
    try (Site site = new Site(folder, Map.of("group.max.size", "2"))) {
      site.offsets("g");
      List<Errors> answers = new ArrayList<>();
      for (JoinGroupRequestData join :
          List.of(classicJoin(5 << 20), classicJoin(0), classicJoin(0), classicJoin(0))) {
        answers.add(
            Errors.forCode(site.connect().call(join, 5, JoinGroupResponseData.class).errorCode()));
      }

      assertThat(answers)
          .containsExactly(
              Errors.GROUP_MAX_SIZE_REACHED,
              Errors.MEMBER_ID_REQUIRED,
              Errors.MEMBER_ID_REQUIRED,
              Errors.COORDINATOR_LOAD_IN_PROGRESS);
    }
  }

  @Test
  void oldClientsChooseTheirOwnRetention() throws IOException {
    try (Site site = new Site(folder, Map.of("offsets.retention.check.interval.ms", "50"))) {
      List<TopicIdPartition> orders = site.topic("orders", 2);
      site.commit(OUTSIDER, orders.get(0), 1, 1500);
      site.commit(OUTSIDER, orders.get(1), 2, Long.MAX_VALUE);
      site.restart();

      await().untilAsserted(() -> assertThat(site.offsets("g").values()).containsExactly(2L));
    }
  }

  @Test
  void groupThatEmptiedLongAgoKeepsOnlyItsFreshOffsets() throws Exception {
    try (Site site = new Site(folder, Map.of("offsets.retention.check.interval.ms", "50"))) {
      List<TopicIdPartition> orders = site.topic("orders", 2);
      site.commit(OUTSIDER, orders.get(0), 1, -1);
      var emptied =
          new GroupMetadataValue().setProtocolType("consumer").setCurrentStateTimestamp(1);
      var stale =
          new OffsetCommitValue()
              .setOffset(2)
              .setCommitTimestamp(1)
              .setTopicId(orders.get(1).topicId());
      plant(
          site,
          record(new GroupMetadataKey().setGroup("g"), emptied, 3),
          record(new OffsetCommitKey().setGroup("g").setTopic("orders").setPartition(1), stale, 4));

      await().untilAsserted(() -> assertThat(site.offsets("g").values()).doesNotContain(2L));
      assertThat(site.offsets("g").values()).containsExactly(1L);
    }
  }

  @Test
  void offsetsOfATopicDeletedWhileNobodyLedAreRemoved() throws Exception {
    try (Site site = new Site(folder, Map.of())) {
      TopicIdPartition orders = site.topic("orders", 1).getFirst();
      site.commit(OUTSIDER, orders, 1, -1);
      site.part(GroupCoordinator.class).close();
      Site.get(site.admin().deleteTopics(List.of("orders")).all());
      Site.get(site.admin().createTopics(List.of(new NewTopic("orders", 1, (short) 1))).all());
      site.restart();

      assertThat(site.offsets("g")).isEmpty();
    }
  }

  @Test
  void groupConfigsSurviveARestart() throws IOException {
    try (Site site = new Site(folder, Map.of())) {
      var group = new ConfigResource(ConfigResource.Type.GROUP, "g");
      var interval = new ConfigEntry("consumer.heartbeat.interval.ms", "7000");
      var set = List.of(new AlterConfigOp(interval, AlterConfigOp.OpType.SET));
      Site.get(site.admin().incrementalAlterConfigs(Map.of(group, set)).all());
      site.restart();
      site.offsets("g");

      assertThat(joinConsumers(site).heartbeatIntervalMs()).isEqualTo(7000);
    }
  }

  @Test
  void kindOfRecordThatALaterReleaseAddsIsPassedOver() throws Exception {
    try (Site site = new Site(folder, Map.of())) {
      site.commit(OUTSIDER, site.topic("orders", 1).getFirst(), 1, -1);
      plant(site, record("0063", "0000"));

      assertThat(site.offsets("g").values()).containsExactly(1L);
    }
  }

  @Test
  void groupsLoadWithoutTheTombstonesBetweenTheirProtocols() throws Exception {
    try (Site site = new Site(folder, Map.of())) {
      site.commit(OUTSIDER, site.topic("orders", 1).getFirst(), 1, -1);
      var classic = new GroupMetadataValue().setProtocolType("consumer");
      var consumer = new ConsumerGroupMetadataValue().setEpoch(1);
      var streams = new StreamsGroupMetadataValue().setEpoch(1);
      plant(
          site,
          record(new GroupMetadataKey().setGroup("g"), classic, 3),
          record(new ConsumerGroupMetadataKey().setGroupId("g"), consumer, 0),
          record(new ConsumerGroupMetadataKey().setGroupId("s"), consumer, 0),
          record(new StreamsGroupMetadataKey().setGroupId("s"), streams, 0),
          record(new GroupMetadataKey().setGroup("c"), classic, 3),
          tombstone(new ConsumerGroupMetadataKey().setGroupId("c")));

      assertThat(site.offsets("g").values()).containsExactly(1L);
      assertThat(Site.get(site.admin().listGroups().all()))
          .map(group -> group.groupId() + " " + group.type().orElseThrow())
          .containsExactlyInAnyOrder("g Consumer", "s Streams", "c Classic");
    }
  }

  @Test
  void groupLoadsWithoutTheRecordsThatCompactionTookFromItsMembers() throws Exception {
    try (Site site = new Site(folder, Map.of())) {
      TopicIdPartition orders = site.topic("orders", 1).getFirst();
      site.commit(OUTSIDER, orders, 1, -1);
      var holding =
          new ConsumerGroupCurrentMemberAssignmentValue()
              .setMemberEpoch(2)
              .setAssignedPartitions(
                  List.of(
                      new ConsumerGroupCurrentMemberAssignmentValue.TopicPartitions()
                          .setTopicId(orders.topicId())
                          .setPartitions(List.of(0))));
      var gone = new ConsumerGroupCurrentMemberAssignmentKey().setGroupId("g").setMemberId("gone");
      var heir = new ConsumerGroupCurrentMemberAssignmentKey().setGroupId("g").setMemberId("heir");
      // Neither subscription is left, and the partition seems to have two owners for a while.
      plant(
          site,
          record(gone, holding, 0),
          record(heir, holding.duplicate().setMemberEpoch(3), 0),
          tombstone(gone),
          tombstone(new ConsumerGroupMemberMetadataKey().setGroupId("g").setMemberId("gone")),
          tombstone(new ConsumerGroupMemberMetadataKey().setGroupId("g").setMemberId("unseen")),
          record(
              new ConsumerGroupMetadataKey().setGroupId("g"),
              new ConsumerGroupMetadataValue().setEpoch(3),
              0));

      assertThat(site.offsets("g").values()).containsExactly(1L);
      assertThat(site.commit(new MemberIdentity("g", "heir", null, 3), orders, 2, -1))
          .isEqualTo(Errors.NONE);
      assertThat(site.commit(new MemberIdentity("g", "gone", null, 2), orders, 3, -1))
          .isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    }
  }

  @Test
  void unreadableLogServesNothing() throws Exception {
    try (Site site = new Site(folder, Map.of())) {
      TopicIdPartition orders = site.topic("orders", 1).getFirst();
      site.commit(OUTSIDER, orders, 1, -1);
      plant(site, record("000100016700017400000005", "0063"));

      assertThat(site.commit(OUTSIDER, orders, 2, -1))
          .isEqualTo(Errors.COORDINATOR_LOAD_IN_PROGRESS);
    }
  }

  @Test
  void callsThatWereGivenUpLeaveRoomForOthers() throws Exception {
    try (Site site = new Site(folder, Map.of())) {
      site.offsets("g");
      Field field = GroupCoordinator.class.getDeclaredField("requests");
      field.setAccessible(true);
      var requests = (GroupRequests) field.get(site.part(GroupCoordinator.class));
      var answer = new CompletableFuture<Boolean>();
      while (requests.call("g", _ -> answer).cancel(false)) {
        // Until one is refused at once, for want of room.
      }

      answer.complete(true);
      await().until(() -> requests.call("g", _ -> answer).exceptionally(_ -> false).join());
    }
  }

  @Test
  void theThreadOutlivesAnError() throws Exception {
    try (Site site = new Site(folder, Map.of())) {
      TopicIdPartition orders = site.topic("orders", 1).getFirst();
      var broken =
          (MemberCommits.Source)
              Proxy.newProxyInstance(
                  getClass().getClassLoader(),
                  new Class<?>[] {MemberCommits.Source.class},
                  (_, _, _) -> {
                    throw new StackOverflowError("as the test asked");
                  });
      site.commit(OUTSIDER, orders, 1, -1);

      assertThat(site.part(MemberCommits.class).attach(OUTSIDER, broken))
          .failsWithin(Duration.ofMinutes(1));
      assertThat(site.commit(OUTSIDER, orders, 2, -1)).isEqualTo(Errors.NONE);
    }
  }

  private static JoinGroupRequestData classicJoin(int subscriptionBytes) {
    var classic =
        new JoinGroupRequestData()
            .setGroupId("g")
            .setProtocolType("consumer")
            .setSessionTimeoutMs(600_000)
            .setRebalanceTimeoutMs(600_000);
    classic
        .protocols()
        .add(
            new JoinGroupRequestData.JoinGroupRequestProtocol()
                .setName("range")
                .setMetadata(new byte[subscriptionBytes]));
    return classic;
  }

  private static ConsumerGroupHeartbeatResponseData joinConsumers(Site site) throws IOException {
    var join =
        new ConsumerGroupHeartbeatRequestData()
            .setGroupId("g")
            .setMemberId("m")
            .setRebalanceTimeoutMs(1)
            .setSubscribedTopicNames(List.of("orders"))
            .setTopicPartitions(List.of());
    return site.connect().call(join, 1, ConsumerGroupHeartbeatResponseData.class);
  }

  private static SimpleRecord record(String keyHex, String valueHex) {
    return new SimpleRecord(
        System.currentTimeMillis(),
        HexFormat.of().parseHex(keyHex),
        HexFormat.of().parseHex(valueHex));
  }

  private static SimpleRecord record(ApiMessage key, ApiMessage value, int version) {
    return new SimpleRecord(
        System.currentTimeMillis(),
        MessageUtil.toCoordinatorTypePrefixedBytes(key),
        MessageUtil.toVersionPrefixedBytes((short) version, value));
  }

  private static SimpleRecord tombstone(ApiMessage key) {
    return new SimpleRecord(
        System.currentTimeMillis(), MessageUtil.toCoordinatorTypePrefixedBytes(key), null);
  }

  /** Appends records behind the coordinator's back, and has the log loaded again. */
  private static void plant(Site site, SimpleRecord... records) throws Exception {
    site.part(GroupCoordinator.class).close();
    site.part(Partitions.class)
        .get(LOG)
        .produce(
            MemoryRecords.withRecords(Compression.NONE, records).buffer(),
            Partition.ANY_EPOCH,
            Acks.ALL,
            30_000)
        .join();
    site.restart();
  }

  private static Set<Thread> groupThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().contains("penstock-groups"))
        .collect(Collectors.toSet());
  }
}
