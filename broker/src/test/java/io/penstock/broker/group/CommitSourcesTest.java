package io.penstock.broker.group;

import static io.penstock.broker.group.Scenario.GROUP;
import static io.penstock.broker.group.Scenario.ORDERS;
import static io.penstock.broker.group.Scenario.SESSION_MS;
import static io.penstock.broker.group.Scenario.errorOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.group.Scenario.Client;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CommitSourcesTest {
  private static final long UNSWEPT = 99;

  private final Scenario scenario = new Scenario();
  private final Client member = scenario.staticClient("a");
  private final Slot slot = new Slot();

  private static final class Slot implements MemberCommits.Source {
    int sweeps;
    CompletableFuture<Void> stored;
    Errors reason;

    @Override
    public List<PartitionOffset> lastCommits() {
      sweeps++;
      return List.of(new PartitionOffset(ORDERS, UNSWEPT, 1));
    }

    @Override
    public void ended(CompletableFuture<Void> stored, ApiException reason) {
      this.stored = stored;
      this.reason = Errors.forException(reason);
    }
  }

  @BeforeEach
  void attach() {
    scenario.form(member);
    assertThat(scenario.run((shard, step) -> shard.attach(step, member.identity(), slot)))
        .isCompleted();
  }

  @Test
  void expiredMemberGetsALastChanceAndNoMore() {
    scenario.pass(SESSION_MS);
    assertSweptOnce(Errors.UNKNOWN_MEMBER_ID);
    assertThat(errorOf(commit(member.identity(), 100))).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    assertThat(scenario.offset(ORDERS)).isEqualTo(UNSWEPT);
  }

  @Test
  void sourceLastsUntilTheGenerationMovesOn() {
    MemberIdentity before = member.identity();
    var _ = scenario.client().join();
    assertThat(commit(before, 5)).isCompleted();
    assertThat(slot.sweeps).isZero();
    var _ = member.join();
    assertSweptOnce(Errors.ILLEGAL_GENERATION);
    assertThat(errorOf(commit(before, 100))).isEqualTo(Errors.ILLEGAL_GENERATION);
  }

  @Test
  void successorJoinsOnlyOnceTheLastCommitsAreReplicated() {
    scenario.slowReplicas = true;
    var successor = scenario.staticClient("a").join();
    assertThat(successor).isNotDone();
    assertThat(slot.stored).isNotDone();
    scenario.unacknowledged.removeFirst().complete(null);
    scenario.settle();
    assertThat(successor).isCompleted();
    assertSweptOnce(Errors.FENCED_INSTANCE_ID);
  }

  @Test
  void detachingSweepsOnce() {
    for (int i = 0; i < 2; i++) {
      var _ = scenario.run((shard, step) -> shard.detach(step, member.identity(), slot));
    }
    member.leave();
    assertSweptOnce(Errors.UNKNOWN_MEMBER_ID);
  }

  @Test
  void newSourceEndsTheMembersEarlierOne() {
    var _ = scenario.run((shard, step) -> shard.attach(step, member.identity(), new Slot()));
    assertSweptOnce(Errors.UNKNOWN_MEMBER_ID);
  }

  @Test
  void consumersThatAssignTheirOwnPartitionsKeepASourceEach() {
    MemberIdentity outsider = new MemberIdentity("unmanaged", "", null, -1);
    Slot first = new Slot();
    for (Slot source : List.of(first, new Slot())) {
      assertThat(scenario.run((shard, step) -> shard.attach(step, outsider, source))).isCompleted();
    }
    assertThat(first.sweeps).isZero();
  }

  @Test
  void failoverEndsTheSourceWithoutStoring() {
    scenario.failOver();
    assertThat(slot.sweeps).isZero();
    assertThat(errorOf(slot.stored)).isEqualTo(Errors.NOT_COORDINATOR);
  }

  @Test
  void strangerCannotAttach() {
    MemberIdentity stranger = new MemberIdentity(GROUP, "stranger", null, member.generation);
    assertThat(errorOf(scenario.run((shard, step) -> shard.attach(step, stranger, new Slot()))))
        .isEqualTo(Errors.UNKNOWN_MEMBER_ID);
  }

  private CompletableFuture<?> commit(MemberIdentity identity, long offset) {
    return scenario.run(
        (shard, step) ->
            shard.commit(step, identity, List.of(new PartitionOffset(ORDERS, offset, 1))));
  }

  private void assertSweptOnce(Errors reason) {
    assertThat(slot.sweeps).isOne();
    assertThat(slot.reason).isEqualTo(reason);
    assertThat(slot.stored).isCompleted();
    assertThat(scenario.offset(ORDERS)).isEqualTo(UNSWEPT);
  }
}
