package io.penstock.broker.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.broker.network.WireClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.ClassicGroupState;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData.TopicPartitions;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.io.TempDir;

/** Offset slots that hold a commit which nobody has swept, and every way in which they end. */
class CommitSourcesTest {
  private static final long UNSWEPT = 99;
  private static final int LONG_SESSION_MS = 600_000;

  private static Site site;
  private static MemberCommits commits;
  private static List<TopicIdPartition> orders;

  private String group;

  private static final class Slot implements MemberCommits.Source {
    final List<TopicIdPartition> partitions;
    final AtomicInteger sweeps = new AtomicInteger();
    final CompletableFuture<Errors> reason = new CompletableFuture<>();
    volatile CompletableFuture<Void> stored;

    Slot(List<TopicIdPartition> partitions) {
      this.partitions = partitions;
    }

    @Override
    public List<TopicIdPartition> partitions() {
      return partitions;
    }

    @Override
    public List<PartitionOffset> lastCommits() {
      sweeps.incrementAndGet();
      return at(UNSWEPT);
    }

    @Override
    public void ended(CompletableFuture<Void> stored, ApiException why) {
      this.stored = stored;
      reason.complete(Errors.forException(why));
    }

    List<PartitionOffset> at(long offset) {
      return partitions.stream().map(each -> new PartitionOffset(each, offset, 1)).toList();
    }
  }

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    site = new Site(folder, Map.of());
    commits = site.part(MemberCommits.class);
    orders = site.topic("orders", 2);
  }

  @AfterAll
  static void stop() throws IOException {
    site.close();
  }

  @BeforeEach
  void nameTheGroup(TestInfo test) {
    group = test.getTestMethod().orElseThrow().getName();
  }

  @Test
  void expiredMemberGetsALastChanceAndNoMore() throws IOException {
    MemberIdentity member = form("a", 2000);
    Slot slot = attach(member);

    assertSweptOnce(slot, Errors.UNKNOWN_MEMBER_ID);
    assertThat(errorOf(commits.commit(member, slot, slot.at(100))))
        .isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    assertThat(site.offsets(group).values()).containsOnly(UNSWEPT);
  }

  @Test
  void memberThatLeavesGetsALastChance() throws IOException {
    MemberIdentity member = form(null, LONG_SESSION_MS);
    Slot slot = attach(member);

    site.connect()
        .call(
            new LeaveGroupRequestData().setGroupId(group).setMemberId(member.memberId()),
            2,
            LeaveGroupResponseData.class);

    assertSweptOnce(slot, Errors.UNKNOWN_MEMBER_ID);
  }

  @Test
  void sourceLastsUntilTheGenerationMovesOn() throws IOException {
    MemberIdentity member = form("a", LONG_SESSION_MS);
    Slot slot = attach(member);
    site.connect().send(join("", "b", LONG_SESSION_MS), 5);
    await().until(() -> stateOfTheGroup() == ClassicGroupState.PREPARING_REBALANCE);
    assertThat(errorOf(commits.commit(member, slot, slot.at(5)))).isEqualTo(Errors.NONE);
    assertThat(slot.sweeps).hasValue(0);

    site.connect()
        .call(join(member.memberId(), "a", LONG_SESSION_MS), 5, JoinGroupResponseData.class);

    assertThat(site.offsets(group).values()).as("what a successor finds").containsOnly(UNSWEPT);
    assertSweptOnce(slot, Errors.ILLEGAL_GENERATION);
    assertThat(errorOf(commits.commit(member, slot, slot.at(100))))
        .isEqualTo(Errors.ILLEGAL_GENERATION);
  }

  @Test
  void restartedStaticMemberStartsFromItsFormerSelfsLastCommit() throws IOException {
    Slot slot = attach(form("a", LONG_SESSION_MS));

    form("a", LONG_SESSION_MS);

    assertThat(site.offsets(group).values()).containsOnly(UNSWEPT);
    assertSweptOnce(slot, Errors.FENCED_INSTANCE_ID);
  }

  @Test
  void detachingSweepsOnce() throws IOException {
    MemberIdentity member = form("a", LONG_SESSION_MS);
    Slot slot = attach(member);

    commits.detach(member, slot);
    commits.detach(member, slot);

    assertSweptOnce(slot, Errors.UNKNOWN_MEMBER_ID);
  }

  @Test
  void newSourceEndsTheMembersEarlierOneAndItsCommitsInFlight() throws IOException {
    MemberIdentity member = form("a", LONG_SESSION_MS);
    Slot slot = attach(member);

    attach(member);

    assertThat(errorOf(commits.commit(member, slot, slot.at(5))))
        .isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    assertSweptOnce(slot, Errors.UNKNOWN_MEMBER_ID);
  }

  @Test
  void consumersThatAssignTheirOwnPartitionsKeepASourceEachUntilAMemberJoins() throws IOException {
    MemberIdentity outsider = new MemberIdentity(group, "", null, -1);
    List<Slot> slots = List.of(attach(outsider), attach(outsider));
    assertThat(slots.getFirst().sweeps).hasValue(0);

    form("a", LONG_SESSION_MS);

    slots.forEach(slot -> assertSweptOnce(slot, Errors.UNKNOWN_MEMBER_ID));
  }

  @Test
  void strangerCannotAttach() throws IOException {
    var stranger =
        new MemberIdentity(group, "stranger", null, form("a", LONG_SESSION_MS).generation());

    assertThat(errorOf(commits.attach(stranger, new Slot(orders))))
        .isEqualTo(Errors.UNKNOWN_MEMBER_ID);
  }

  @Test
  void sourceOutlastsEpochsUntilItsMemberLetsAPartitionGo() throws IOException {
    MemberIdentity member = joinConsumers("a", "orders");
    Slot slot = attach(member);
    joinConsumers("bystander", "other");
    int later = awaitEpochAfter(member);
    assertThat(errorOf(commits.commit(member, slot, slot.at(5)))).isEqualTo(Errors.NONE);

    joinConsumers("b", "orders");
    List<Integer> kept =
        await()
            .until(
                () -> heartbeat("a", later, "orders", List.of(0, 1)),
                reply -> reply.assignment().topicPartitions().getFirst().partitions().size() == 1)
            .assignment()
            .topicPartitions()
            .getFirst()
            .partitions();
    assertThat(slot.sweeps).as("during the revocation").hasValue(0);
    heartbeat("a", later, "orders", kept);

    assertSweptOnce(slot, Errors.STALE_MEMBER_EPOCH);
    assertThat(errorOf(commits.attach(member, new Slot(orders))))
        .isEqualTo(Errors.STALE_MEMBER_EPOCH);
  }

  @Test
  void commitByRequestIsNotUndoneByTheSlotsOfAnEarlierEpoch() throws IOException {
    MemberIdentity member = joinConsumers("a", "orders");
    Slot slot = attach(member);
    joinConsumers("bystander", "other");
    var later = new MemberIdentity(group, "a", null, awaitEpochAfter(member));

    assertThat(site.commit(later, orders.getFirst(), 200, -1)).isEqualTo(Errors.NONE);
    commits.detach(member, slot);

    assertThat(site.offsets(group)).containsEntry(orders.getFirst().topicPartition(), 200L);
    assertThat(slot.sweeps).hasValue(1);
  }

  @Test
  void coordinatorThatGoesEndsTheSourceWithoutStoring(@TempDir Path folder) throws Exception {
    Slot slot;
    try (Site other = new Site(folder, Map.of())) {
      slot = new Slot(other.topic("orders", 1));
      other.part(MemberCommits.class).attach(new MemberIdentity(group, "", null, -1), slot).join();
    }

    assertThat(slot.sweeps).hasValue(0);
    assertThat(errorOf(slot.stored)).isEqualTo(Errors.NOT_COORDINATOR);
  }

  private static Slot attach(MemberIdentity member) {
    Slot slot = new Slot(orders);
    commits.attach(member, slot).join();
    return slot;
  }

  private static Errors errorOf(CompletableFuture<?> outcome) {
    return outcome.handle((_, e) -> e == null ? Errors.NONE : Errors.forException(e)).join();
  }

  private void assertSweptOnce(Slot slot, Errors reason) {
    assertThat(slot.reason.join()).isEqualTo(reason);
    slot.stored.join();
    assertThat(site.offsets(group).values()).containsExactly(UNSWEPT, UNSWEPT);
    assertThat(slot.sweeps).hasValue(1);
  }

  private ClassicGroupState stateOfTheGroup() {
    return Site.get(site.admin().describeClassicGroups(List.of(group)).all()).get(group).state();
  }

  /** Makes a classic group of one. */
  private MemberIdentity form(String instanceId, int sessionMs) throws IOException {
    WireClient client = site.connect();
    var joined =
        client.call(
            join("", instanceId, sessionMs),
            instanceId == null ? 3 : 5,
            JoinGroupResponseData.class);
    var sync =
        new SyncGroupRequestData()
            .setGroupId(group)
            .setMemberId(joined.memberId())
            .setGenerationId(joined.generationId());
    assertThat(client.call(sync, 3, SyncGroupResponseData.class).errorCode()).isZero();
    return new MemberIdentity(group, joined.memberId(), instanceId, joined.generationId());
  }

  private JoinGroupRequestData join(String memberId, String instanceId, int sessionMs) {
    var request =
        new JoinGroupRequestData()
            .setGroupId(group)
            .setMemberId(memberId)
            .setGroupInstanceId(instanceId)
            .setProtocolType("raw")
            .setSessionTimeoutMs(sessionMs)
            .setRebalanceTimeoutMs(LONG_SESSION_MS);
    request.protocols().add(new JoinGroupRequestData.JoinGroupRequestProtocol().setName("only"));
    return request;
  }

  /** Joins, and waits for the coordinator's first assignment, which it may compute aside. */
  private MemberIdentity joinConsumers(String memberId, String topic) throws IOException {
    boolean first = memberId.equals("a");
    int epoch =
        await()
            .until(
                () -> heartbeat(memberId, 0, topic, List.of()),
                reply -> !first || !reply.assignment().topicPartitions().isEmpty())
            .memberEpoch();
    return new MemberIdentity(group, memberId, null, epoch);
  }

  private int awaitEpochAfter(MemberIdentity member) {
    return await()
        .until(
            () ->
                heartbeat(member.memberId(), member.generation(), "orders", List.of(0, 1))
                    .memberEpoch(),
            epoch -> epoch > member.generation());
  }

  private ConsumerGroupHeartbeatResponseData heartbeat(
      String memberId, int epoch, String topic, List<Integer> owned) throws IOException {
    var partitions =
        new TopicPartitions().setTopicId(orders.getFirst().topicId()).setPartitions(owned);
    var request =
        new ConsumerGroupHeartbeatRequestData()
            .setGroupId(group)
            .setMemberId(memberId)
            .setMemberEpoch(epoch)
            .setRebalanceTimeoutMs(LONG_SESSION_MS)
            .setSubscribedTopicNames(List.of(topic))
            .setTopicPartitions(owned.isEmpty() ? List.of() : List.of(partitions));
    var reply = site.connect().call(request, 1, ConsumerGroupHeartbeatResponseData.class);
    assertThat(reply.errorCode()).isZero();
    return reply;
  }
}
