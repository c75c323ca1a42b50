package io.penstock.broker.group;

import static io.penstock.broker.group.Scenario.REBALANCE_MS;
import static io.penstock.broker.group.Scenario.SESSION_MS;
import static io.penstock.broker.group.Scenario.errorOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.group.Scenario.Client;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class RebalanceTest {
  private final Scenario scenario = new Scenario();
  private final Client first = scenario.client();
  private final Client second = scenario.client();

  @Test
  void newcomerStartsARebalanceThatEndsWhenAllHaveRejoined() {
    scenario.form(first);
    var joining = second.join();
    assertThat(joining).isNotDone();
    assertThat(first.heartbeat()).isEqualTo(Errors.REBALANCE_IN_PROGRESS);

    assertThat(first.join().resultNow().members()).hasSize(2);
    assertThat(joining.resultNow().members()).isEmpty();
    assertThat(joining.resultNow().leader()).isEqualTo(first.id);
    assertThat(second.generation).isEqualTo(2);

    var syncing = second.sync();
    assertThat(syncing).isNotDone();
    assertThat(first.sync(first, second)).isCompleted();
    assertThat(syncing.resultNow().assignment()).asString(UTF_8).isEqualTo(second.id);
    assertThat(scenario.state()).isEqualTo("Stable");
  }

  @Test
  void firstRebalanceWaitsForAsLongAsMembersArrive() {
    Scenario delayed = new Scenario(3000, 100);
    var joining = delayed.client().join();
    delayed.pass(2000);
    assertThat(delayed.client().join()).isNotDone();
    delayed.pass(3999);
    assertThat(joining).isNotDone();
    delayed.pass(1);
    assertThat(joining.resultNow().members()).hasSize(2);
  }

  @Test
  void silentMemberIsRemovedWhenItsSessionEnds() {
    scenario.form(first, second);
    scenario.pass(SESSION_MS - 1, first);
    assertThat(scenario.state()).isEqualTo("Stable");
    scenario.pass(1, first);
    assertThat(second.heartbeat()).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    assertThat(first.join().resultNow().members()).hasSize(1);
  }

  @Test
  void memberThatSendsHeartbeatsButNeverRejoinsIsRemoved() {
    scenario.form(first);
    var joining = second.join();
    scenario.pass(REBALANCE_MS, first);
    assertThat(joining.resultNow().leader()).isEqualTo(second.id);
    assertThat(first.heartbeat()).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
  }

  @Test
  void leaderThatSendsHeartbeatsButNeverAssignsIsRemoved() {
    scenario.form(first);
    var _ = second.join();
    var _ = first.join();
    var syncing = second.sync();
    scenario.pass(REBALANCE_MS, first);
    assertThat(errorOf(syncing)).isEqualTo(Errors.REBALANCE_IN_PROGRESS);
    assertThat(second.join().resultNow().leader()).isEqualTo(second.id);
  }

  @Test
  void idThatIsNeverUsedHoldsARebalanceUpForOneSessionOnly() {
    scenario.form(first);
    assertThat(second.joinOnce().resultNow().errorCode())
        .isEqualTo(Errors.MEMBER_ID_REQUIRED.code());
    var joining = first.join();
    assertThat(joining).isNotDone();
    scenario.pass(SESSION_MS);
    assertThat(joining.resultNow().members()).hasSize(1);
  }

  @Test
  void followerRebalancesOnlyIfItsSubscriptionChanged() {
    scenario.form(first, second);
    assertThat(second.join().resultNow().generationId()).isEqualTo(first.generation);
    assertThat(scenario.state()).isEqualTo("Stable");
    second.subscription = Scenario.subscriptionTo("refunds");
    assertThat(second.join()).isNotDone();
    assertThat(scenario.state()).isEqualTo("PreparingRebalance");
  }

  @Test
  void protocolIsOneThatAllSupport() {
    first.protocols = List.of("sticky", "range");
    scenario.form(first, second);
    assertThat(scenario.describe().protocolData()).isEqualTo("range");
    Client stranger = scenario.client();
    stranger.protocols = List.of("sticky");
    assertThat(errorOf(stranger.join())).isEqualTo(Errors.INCONSISTENT_GROUP_PROTOCOL);
  }

  @Test
  void lastToLeaveEmptiesTheGroup() {
    scenario.form(first);
    assertThat(first.leave()).isEqualTo(Errors.NONE);
    assertThat(first.leave()).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
    scenario.failOver();
    assertThat(scenario.state()).isEqualTo("Empty");
    assertThat(second.join().resultNow().generationId()).isEqualTo(3);
  }

  @Test
  void restartedStaticMemberTakesItsPlaceAndFencesItsFormerSelf() {
    Client former = scenario.staticClient("a");
    scenario.form(former, second);
    Client restarted = scenario.staticClient("a");
    JoinGroupResponseData joined = restarted.join().resultNow();

    assertThat(joined.generationId()).isEqualTo(former.generation);
    assertThat(joined.leader()).isEqualTo(restarted.id);
    assertThat(joined.skipAssignment()).isTrue();
    scenario.failOver();
    assertThat(restarted.sync().resultNow().assignment()).asString(UTF_8).isEqualTo(former.id);
    assertThat(former.heartbeat()).isEqualTo(Errors.FENCED_INSTANCE_ID);
    assertThat(second.heartbeat()).isEqualTo(Errors.NONE);
  }

  @Test
  void restartedStaticLeaderOfAnOlderVersionIsNotToldThatItLeads() {
    scenario.form(scenario.staticClient("a"));
    Client restarted = scenario.staticClient("a");
    restarted.version = 8;
    JoinGroupResponseData joined = restarted.join().resultNow();
    assertThat(joined.leader()).isNotEqualTo(restarted.id);
    assertThat(joined.members()).isEmpty();
  }

  @Test
  void staticMemberThatRestartsDuringAssignmentRebalancesWithItsNewTimeout() {
    Client former = scenario.staticClient("a");
    assertThat(former.join()).isCompleted();
    Client restarted = scenario.staticClient("a");
    restarted.sessionMs = 2 * SESSION_MS;
    assertThat(restarted.join().resultNow().generationId()).isEqualTo(former.generation + 1);
    assertThat(restarted.sync(restarted)).isCompleted();
    scenario.pass(2 * SESSION_MS - 1);
    assertThat(scenario.state()).isEqualTo("Stable");
    scenario.pass(1);
    assertThat(scenario.describe().members()).isEmpty();
  }

  @Test
  void generationSurvivesFailoverAndWaitingJoinsAreSentAway() {
    scenario.form(first, second);
    var joining = scenario.client().join();
    scenario.failOver();
    assertThat(errorOf(joining)).isEqualTo(Errors.NOT_COORDINATOR);
    assertThat(second.sync().resultNow().assignment()).asString(UTF_8).isEqualTo(second.id);
    scenario.pass(SESSION_MS, first);
    assertThat(second.heartbeat()).isEqualTo(Errors.UNKNOWN_MEMBER_ID);
  }

  @Test
  void refusesWhatIsPastALimit() {
    Scenario small = new Scenario(0, 2);
    small.form(small.client(), small.client());
    assertThat(errorOf(small.client().join())).isEqualTo(Errors.GROUP_MAX_SIZE_REACHED);
    assertThat(small.state()).isEqualTo("Stable");

    scenario.hasRoomForGroup = false;
    assertThat(errorOf(first.join())).isEqualTo(Errors.POLICY_VIOLATION);
    scenario.hasRoomForGroup = true;
    first.sessionMs = 999;
    assertThat(errorOf(first.join())).isEqualTo(Errors.INVALID_SESSION_TIMEOUT);
    second.subscription = new byte[GroupLimits.MAX_GENERATION_BYTES];
    assertThat(errorOf(second.join())).isEqualTo(Errors.GROUP_MAX_SIZE_REACHED);
    assertThat(errorOf(scenario.staticClient("\uFFFD".repeat(20_000)).join()))
        .isEqualTo(Errors.INVALID_REQUEST);
  }

  @Test
  void generationTooLargeToStoreIsRefusedAndNotWritten() {
    first.subscription = new byte[GroupLimits.MAX_GENERATION_BYTES - 10];
    assertThat(first.join()).isCompleted();
    assertThat(errorOf(first.sync(first))).isEqualTo(Errors.UNKNOWN_SERVER_ERROR);
    assertThat(scenario.log).isEmpty();
  }

  @Property(tries = 200, seed = "3")
  void anyHistoryAnswersEveryRequestAndLeavesAUsableGroup(@ForAll long seed) {
    Random random = new Random(seed);
    Scenario world = new Scenario(random.nextInt(2) * 3000, 4);
    Client[] clients = new Client[6];
    Arrays.setAll(clients, i -> i < 3 ? world.client() : world.staticClient("s" + i % 2));
    List<CompletableFuture<?>> replies = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      Client client = clients[random.nextInt(clients.length)];
      switch (random.nextInt(12)) {
        case 0, 1, 2, 3 -> replies.add(client.join());
        case 4, 5, 6 -> replies.add(client.sync(clients));
        case 7 -> client.id = "";
        case 8 ->
            assertThat(client.leave())
                .isIn(Errors.NONE, Errors.UNKNOWN_MEMBER_ID, Errors.FENCED_INSTANCE_ID);
        case 9 ->
            client.protocols =
                random.nextBoolean() ? List.of("range", "sticky") : List.of("sticky");
        case 10 -> world.pass(random.nextInt(SESSION_MS), client);
        default -> world.failOver();
      }
    }
    world.pass(4 * REBALANCE_MS);

    // The runner answers a broken invariant with COORDINATOR_NOT_AVAILABLE.
    assertThat(replies)
        .extracting(Scenario::errorOf)
        .doesNotContain(null, Errors.COORDINATOR_NOT_AVAILABLE);
    assertThat(world.state()).isIn("Empty", "Dead");
  }
}
