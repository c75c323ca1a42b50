package io.penstock.broker.group;

import static io.penstock.broker.group.Site.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.config.Settings;
import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.network.WireClient;
import io.penstock.broker.raft.RaftMetadataService;
import io.penstock.broker.share.state.ShareCoordinator;
import io.penstock.broker.share.state.ShareKey;
import io.penstock.broker.share.state.ShareRules;
import io.penstock.broker.share.state.ShareState;
import io.penstock.broker.share.state.ShareState.Range;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.SharePartitionOffsetInfo;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.FencedLeaderEpochException;
import org.apache.kafka.common.errors.FencedStateEpochException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The members of share groups, and the states that the coordinators keep for them. */
class ShareGroupsTest {
  private static Site site;

  @BeforeAll
  static void start(@TempDir Path folder) {
    site =
        new Site(
            folder,
            Map.of(
                "group.share.assignment.interval.ms", "0",
                "share.coordinator.state.topic.num.partitions", "1"));
  }

  @AfterAll
  static void stop() throws IOException {
    site.close();
  }

  @Test
  void aMemberIsHurriedUntilItIsAssignedPartitionsThatHaveStates() throws Exception {
    TopicIdPartition partition = site.topic("hurried", 1).getFirst();
    var member = new Member("hurried", "hurried");

    assertThat(member.beat().heartbeatIntervalMs()).isEqualTo(100);
    member.awaitPartitions(1);
    assertThat(member.beat().heartbeatIntervalMs()).isEqualTo(5000);
    assertThat(read(key("hurried", partition), 0).startOffset()).isEqualTo(ShareState.NO_START);
    assertThat(
            get(site.admin().describeShareGroups(List.of("hurried")).all())
                .get("hurried")
                .members())
        .hasSize(1);

    get(site.admin().createPartitions(Map.of("hurried", NewPartitions.increaseTo(2))).all());
    member.awaitPartitions(2);
    assertThat(read(new ShareKey("hurried", partition.topicId(), 1), 0).startOffset()).isZero();
  }

  @Test
  void progressAndTheLeadersEpochOutlastARestart() throws Exception {
    ShareKey key = reset("lasting", site.topic("lasting", 1).getFirst(), 0);
    int epoch = read(key, 3).stateEpoch();
    var progress =
        new ShareState(epoch, 10, List.of(new Range(10, 11, false, 2), new Range(15, 19, true, 0)));
    states().write(key, 3, progress).join();
    states().create(key, 0, 0).join();

    site.restart();

    assertThatThrownBy(() -> read(key, 2)).hasCauseInstanceOf(FencedLeaderEpochException.class);
    assertThat(read(key, 4)).isEqualTo(progress);
    assertThatThrownBy(() -> states().write(key, 3, progress).join())
        .hasCauseInstanceOf(FencedLeaderEpochException.class);
  }

  @Test
  void aLeaderCannotWriteOverAResetOrIntoAGroupThatWasMadeAgain() throws Exception {
    TopicIdPartition partition = site.topic("again", 1).getFirst();
    ShareKey key = reset("again", partition, 0);
    var stale = new ShareState(read(key, 0).stateEpoch(), 1000, List.of());

    reset("again", partition, 5);
    assertFenced(key, stale);
    get(site.admin().deleteShareGroups(List.of("again")).all());
    assertFenced(key, stale);
    assertGone(key);
    reset("again", partition, 7);
    assertFenced(key, stale);
    assertThat(read(key, 0).startOffset()).isEqualTo(7);
  }

  @Test
  void aDeletionOrResetThatArrivesLateUndoesNothing() throws Exception {
    TopicIdPartition partition = site.topic("late", 1).getFirst();
    ShareKey key = reset("late", partition, 3);
    get(site.admin().deleteShareGroups(List.of("late")).all());
    new Member("late", "late").awaitPartitions(1);
    ShareState made = read(key, 0);

    states().delete(key, 1).join();
    states().reset(key, 1, 3).join();

    assertThat(read(key, 0)).isEqualTo(made);
  }

  @Test
  void aNewCoordinatorsDecisionsCountAsLater() throws Exception {
    TopicIdPartition partition = site.topic("later", 1).getFirst();
    reset("later", partition, 1);
    ShareKey key = reset("later", partition, 2);

    site.restart();
    reset("later", partition, 3);

    assertThat(read(key, 0).startOffset()).isEqualTo(3);
  }

  @Test
  void lagLeavesOutWhatIsFinishedOrDeleted() throws Exception {
    TopicIdPartition partition = site.topic("lag", 1).getFirst();
    site.produce(partition.topicPartition(), 20);
    ShareKey key = reset("lag", partition, 2);
    assertThat(offsets("lag").get(partition.topicPartition()).lag()).hasValue(18L);

    var progress = new ShareState(read(key, 0).stateEpoch(), 3, List.of(new Range(8, 11, true, 1)));
    states().write(key, 0, progress).join();
    assertThat(offsets("lag").get(partition.topicPartition()))
        .isEqualTo(new SharePartitionOffsetInfo(3, Optional.of(0), Optional.of(13L)));

    get(
        site.admin()
            .deleteRecords(Map.of(partition.topicPartition(), RecordsToDelete.beforeOffset(10)))
            .all());
    assertThat(states().lags(10_000).join()).containsEntry(key, 8L);
    assertThat(site.part(GroupCoordinator.class).snapshot().join()).doesNotContainKey("lag");
  }

  @Test
  void statesGoWithTheirOffsetsAndTopics() throws Exception {
    ShareKey first = reset("going", site.topic("going-1", 1).getFirst(), 0);
    ShareKey second = reset("going", site.topic("going-2", 1).getFirst(), 0);

    get(site.admin().deleteShareGroupOffsets("going", Set.of("going-1")).all());
    assertGone(first);
    assertThat(offsets("going")).containsOnlyKeys(new TopicPartition("going-2", 0));

    get(site.admin().deleteTopics(List.of("going-2")).all());
    await().untilAsserted(() -> assertGone(second));

    site.topic("going-2", 1);
    var member = new Member("going", "going-2");
    member.awaitPartitions(1);
    assertThat(member.beat().memberEpoch()).isEqualTo(member.beat().memberEpoch());
  }

  @Test
  void aGroupWithMembersIsNeitherResetNorDeleted() throws Exception {
    TopicIdPartition partition = site.topic("busy", 1).getFirst();
    new Member("busy", "busy").awaitPartitions(1);
    Admin admin = site.admin();

    assertThatThrownBy(() -> reset("busy", partition, 0))
        .hasCauseInstanceOf(GroupNotEmptyException.class);
    assertThatThrownBy(() -> get(admin.deleteShareGroupOffsets("busy", Set.of("busy")).all()))
        .hasCauseInstanceOf(GroupNotEmptyException.class);
    assertThatThrownBy(() -> get(admin.deleteShareGroups(List.of("busy")).all()))
        .hasCauseInstanceOf(GroupNotEmptyException.class);
    assertThat(read(key("busy", partition), 0).startOffset()).isEqualTo(ShareState.NO_START);
  }

  @Test
  void aGroupsRulesFollowItsConfigsWithinTheBrokersBounds() throws Exception {
    configure("share.delivery.count.limit", "8");
    configure("share.isolation.level", "read_committed");
    configure("share.auto.offset.reset", "by_duration:PT1H");
    for (String name : List.of("share.delivery.count.limit", "share.auto.offset.reset")) {
      assertThatThrownBy(() -> configure(name, "99"))
          .hasCauseInstanceOf(InvalidConfigurationException.class);
    }
    ClusterImage image = site.part(RaftMetadataService.class).image();

    ShareRules rules = ShareRules.of("ruled", Settings.of(Map.of()), image);
    assertThat(rules.deliveryCountLimit()).isEqualTo(8);
    assertThat(rules.lockDurationMs()).isEqualTo(30_000);
    assertThat(rules.readCommitted()).isTrue();
    assertThat(rules.autoOffsetReset().name()).isEqualTo("by_duration");
    var narrower = Settings.of(Map.of("group.share.max.delivery.count.limit", "6"));
    assertThat(ShareRules.of("ruled", narrower, image).deliveryCountLimit()).isEqualTo(6);
  }

  @Test
  void oneStateTooManyIsRefusedUntilAGroupIsDeleted(@TempDir Path folder) throws Exception {
    var settings =
        Map.of(
            "share.coordinator.state.max.count", "1",
            "share.coordinator.state.topic.num.partitions", "1");
    try (var small = new Site(folder, settings)) {
      var start = Map.of(small.topic("t", 1).getFirst().topicPartition(), 0L);
      get(small.admin().alterShareGroupOffsets("first", start).all());
      assertThatThrownBy(() -> get(small.admin().alterShareGroupOffsets("second", start).all()))
          .hasMessageContaining("share.coordinator.state.max.count");
      get(small.admin().deleteShareGroups(List.of("first")).all());
      get(small.admin().alterShareGroupOffsets("second", start).all());
    }
  }

  private static void configure(String name, String value) {
    var change = new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
    var group = new ConfigResource(ConfigResource.Type.GROUP, "ruled");
    get(site.admin().incrementalAlterConfigs(Map.of(group, List.of(change))).all());
  }

  private static ShareKey key(String group, TopicIdPartition partition) {
    return new ShareKey(group, partition.topicId(), partition.partition());
  }

  private static ShareKey reset(String group, TopicIdPartition partition, long offset) {
    get(
        site.admin()
            .alterShareGroupOffsets(group, Map.of(partition.topicPartition(), offset))
            .all());
    return key(group, partition);
  }

  private static Map<TopicPartition, SharePartitionOffsetInfo> offsets(String group) {
    return get(
        site.admin()
            .listShareGroupOffsets(Map.of(group, new ListShareGroupOffsetsSpec()))
            .partitionsToOffsetInfo(group));
  }

  private static ShareCoordinator states() throws ReflectiveOperationException {
    return site.part(ShareCoordinator.class);
  }

  private static ShareState read(ShareKey key, int leaderEpoch)
      throws ReflectiveOperationException {
    return states().read(key, leaderEpoch, _ -> -1).join();
  }

  private static void assertFenced(ShareKey key, ShareState progress) {
    assertThatThrownBy(() -> states().write(key, 0, progress).join())
        .hasCauseInstanceOf(FencedStateEpochException.class);
  }

  private static void assertGone(ShareKey key) {
    assertThatThrownBy(() -> read(key, 0))
        .hasCauseInstanceOf(UnknownTopicOrPartitionException.class);
  }

  private static final class Member {
    private final WireClient connection = site.connect();
    private final ShareGroupHeartbeatRequestData request;

    Member(String group, String topic) throws IOException {
      request =
          new ShareGroupHeartbeatRequestData()
              .setGroupId(group)
              .setMemberId(Uuid.randomUuid().toString())
              .setSubscribedTopicNames(List.of(topic));
    }

    ShareGroupHeartbeatResponseData beat() throws IOException {
      var reply = connection.call(request, 1, ShareGroupHeartbeatResponseData.class);
      assertThat(Errors.forCode(reply.errorCode())).isEqualTo(Errors.NONE);
      request.setMemberEpoch(reply.memberEpoch());
      return reply;
    }

    void awaitPartitions(int count) {
      await()
          .untilAsserted(
              () ->
                  assertThat(beat().assignment().topicPartitions())
                      .flatExtracting(topic -> topic.partitions())
                      .hasSize(count));
    }
  }
}
