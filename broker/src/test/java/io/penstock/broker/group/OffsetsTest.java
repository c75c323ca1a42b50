package io.penstock.broker.group;

import static io.penstock.broker.group.Scenario.GROUP;
import static io.penstock.broker.group.Scenario.ORDERS;
import static io.penstock.broker.group.Scenario.REFUNDS;
import static io.penstock.broker.group.Scenario.RETENTION_MS;
import static io.penstock.broker.group.Scenario.errorOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.group.Scenario.Client;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class OffsetsTest {
  private final Scenario scenario = new Scenario();
  private final Client member = scenario.client();
  private final Client outsider = scenario.client();

  @Test
  void offsetSurvivesFailoverWithItsEpochAndMetadata() {
    assertThat(outsider.commit(ORDERS, 42, "note", Offsets.DEFAULT_RETENTION))
        .isCompletedWithValue(Errors.NONE);
    scenario.failOver();
    var stored = scenario.offsets().get(ORDERS.topicPartition());
    assertThat(List.of(stored.offset(), stored.leaderEpoch(), stored.metadata()))
        .isEqualTo(List.of(42L, 7, "note"));
    assertThat(scenario.state()).isEqualTo("Empty");
  }

  @Test
  void onlyTheCurrentGenerationMayCommit() {
    scenario.form(member);
    assertThat(outsider.commit(ORDERS, 1)).isCompletedWithValue(Errors.UNKNOWN_MEMBER_ID);
    var _ = outsider.join();
    assertThat(member.commit(ORDERS, 2))
        .as("while giving up partitions")
        .isCompletedWithValue(Errors.NONE);
    var _ = member.join();
    assertThat(member.commit(ORDERS, 3)).isCompletedWithValue(Errors.REBALANCE_IN_PROGRESS);
    member.generation--;
    assertThat(member.commit(ORDERS, 4)).isCompletedWithValue(Errors.ILLEGAL_GENERATION);
    assertThat(scenario.offset(ORDERS)).isEqualTo(2);
  }

  @Test
  void longMetadataIsRefused() {
    assertThat(outsider.commit(ORDERS, 1, "x".repeat(17), Offsets.DEFAULT_RETENTION))
        .isCompletedWithValue(Errors.OFFSET_METADATA_TOO_LARGE);
    assertThat(scenario.offsets()).isEmpty();
  }

  @Test
  void repliesWaitForTheReplicasAndCommitsShareABatch() {
    scenario.slowReplicas = true;
    var commits =
        List.of(outsider.commit(ORDERS, 1), outsider.commit(ORDERS, 2), outsider.commit(ORDERS, 3));
    var fetch = scenario.call((shard, _) -> shard.offsets.fetch(GROUP, null));
    assertThat(commits).noneMatch(CompletableFuture::isDone);

    scenario.unacknowledged.removeFirst().complete(null);
    scenario.settle();
    assertThat(commits).extracting(CompletableFuture::isDone).containsExactly(true, false, false);
    assertThat(fetch).isNotDone();

    scenario.unacknowledged.removeFirst().complete(null);
    scenario.settle();
    assertThat(commits).allMatch(CompletableFuture::isDone);
    assertThat(fetch.resultNow().get(ORDERS.topicPartition()).offset()).isEqualTo(3);
  }

  @Test
  void failedWriteIsNeverServed() {
    var _ = outsider.commit(ORDERS, 1);
    scenario.slowReplicas = true;
    var refused = outsider.commit(ORDERS, 2);
    scenario.log.removeLast();
    scenario
        .unacknowledged
        .removeFirst()
        .completeExceptionally(new NotEnoughReplicasException("alone"));
    scenario.settle();
    assertThat(refused).isCompletedWithValue(Errors.COORDINATOR_NOT_AVAILABLE);
    var duringLoad = scenario.call((shard, _) -> shard.offsets.fetch(GROUP, null));
    assertThat(duringLoad).isNotDone();
    scenario.pass(1000);
    assertThat(duringLoad.resultNow().get(ORDERS.topicPartition()).offset()).isOne();
    assertThat(scenario.offset(ORDERS)).isEqualTo(1);
  }

  @Test
  void commitGivesUpOnSilentReplicas() {
    scenario.slowReplicas = true;
    var commit = outsider.commit(ORDERS, 1);
    scenario.pass(Scenario.WRITE_TIMEOUT_MS);
    assertThat(commit).isCompletedWithValue(Errors.COORDINATOR_NOT_AVAILABLE);
  }

  @Test
  void unreadableLogServesNothing() {
    var _ = outsider.commit(ORDERS, 1);
    scenario.log.getLast().value().putShort(0, (short) 99);
    scenario.failOver();
    var commit = outsider.commit(ORDERS, 2);
    scenario.pass(ShardRunner.LOAD_PATIENCE_MS);
    assertThat(commit).isCompletedWithValue(Errors.COORDINATOR_LOAD_IN_PROGRESS);
  }

  @Test
  void offsetsExpireOnlyOnceNoMemberReadsTheirTopic() {
    scenario.form(member);
    var _ = member.commit(ORDERS, 1);
    var _ = member.commit(REFUNDS, 2);
    scenario.pass(RETENTION_MS, member);
    assertThat(scenario.offsets()).containsOnlyKeys(ORDERS.topicPartition());

    member.leave();
    scenario.failOver();
    scenario.pass(RETENTION_MS - 1);
    assertThat(scenario.offset(ORDERS)).isEqualTo(1);
    scenario.pass(1);
    scenario.failOver();
    assertThat(scenario.offsets()).isEmpty();
    assertThat(scenario.state()).isEqualTo("Dead");
  }

  @Test
  void oldClientsChooseTheirOwnRetention() {
    var _ = outsider.commit(ORDERS, 1, "", 5000);
    var _ = outsider.commit(REFUNDS, 1, "", Long.MAX_VALUE);
    scenario.failOver();
    scenario.pass(5000);
    assertThat(scenario.offsets()).containsOnlyKeys(REFUNDS.topicPartition());
  }

  @Test
  void offsetsOfATopicDeletedWhileNobodyLedAreRemoved() {
    var _ = outsider.commit(ORDERS, 1);
    scenario.topics.remove(ORDERS.topicId());
    scenario.failOver();
    assertThat(GroupRecordFormat.decode(scenario.log.getLast()))
        .isEqualTo(new GroupRecord.Offset(GROUP, ORDERS.topicPartition(), null));
    assertThat(outsider.commit(ORDERS, 2)).isCompletedWithValue(Errors.UNKNOWN_TOPIC_OR_PARTITION);
  }

  @Test
  void whatIsInUseCannotBeDeleted() {
    scenario.form(member);
    var _ = member.commit(ORDERS, 1);
    var _ = member.commit(REFUNDS, 2);
    assertThat(
            scenario.call(
                (shard, step) ->
                    shard.offsets.delete(
                        step, GROUP, Set.of(ORDERS.topicPartition(), REFUNDS.topicPartition()))))
        .isCompletedWithValue(Map.of(ORDERS.topicPartition(), Errors.GROUP_SUBSCRIBED_TO_TOPIC));
    assertThat(scenario.offsets()).containsOnlyKeys(ORDERS.topicPartition());
    assertThat(errorOf(scenario.run((shard, step) -> shard.delete(step, GROUP))))
        .isEqualTo(Errors.NON_EMPTY_GROUP);

    member.leave();
    assertThat(scenario.run((shard, step) -> shard.delete(step, GROUP))).isCompleted();
    scenario.failOver();
    assertThat(scenario.offsets()).isEmpty();
    assertThat(scenario.state()).isEqualTo("Dead");
  }
}
