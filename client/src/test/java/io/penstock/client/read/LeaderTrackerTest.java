package io.penstock.client.read;

import static io.penstock.client.script.ScriptedCluster.PARTITION;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.client.cluster.ClusterView;
import io.penstock.client.script.ScriptedCluster;
import io.penstock.link.wire.ErrorCodes;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** How long a broker that may lag is disbelieved, on a clock that the test turns. */
class LeaderTrackerTest {
  private final ScriptedCluster cluster = new ScriptedCluster();
  private final LeaderTracker tracker = new LeaderTracker(PARTITION, cluster.metadata, 0);
  private ClusterView view;

  @BeforeEach
  void followTheLeaderOfEpochFive() {
    cluster.elect(1, 5);
    changeView(() -> cluster.metadata.watch("t"));
    assertThat(updateAt(0)).isTrue();
    tracker.onRetriableFailure(new NetworkException("The leader is down"), 0);
  }

  @AfterEach
  void close() {
    cluster.close();
  }

  private void changeView(Runnable change) {
    ClusterView before = cluster.metadata.view();
    change.run();
    view = cluster.metadata.await(candidate -> candidate != before, 30_000);
  }

  private boolean updateAt(long seconds) {
    return tracker.update(view, false, SECONDS.toNanos(seconds));
  }

  @Test
  void aBrokerThatLagsNeitherDeletesTheTopicNorBringsBackAnOldLeader() {
    changeView(() -> cluster.failTopic(ErrorCodes.UNKNOWN_TOPIC_OR_PARTITION));
    updateAt(0);
    updateAt(29);
    changeView(() -> cluster.elect(2, 4));

    assertThat(updateAt(60)).isFalse();
    assertThat(tracker.leader().epoch()).isEqualTo(5);
  }

  @Test
  void aDeletionThatNoLeaderConfirmsIsBelievedInTheEnd() {
    changeView(cluster::recreateTopic);
    updateAt(0);
    updateAt(29);

    assertThatThrownBy(() -> updateAt(31)).isInstanceOf(UnknownTopicOrPartitionException.class);
  }

  @Test
  void anEpochThatNoLeaderReachesIsFromAnotherLog() {
    assertThat(tracker.mayBeDeposed(5, 0)).isFalse();
    assertThat(tracker.mayBeDeposed(6, 0)).isTrue();
    assertThat(tracker.mayBeDeposed(6, SECONDS.toNanos(29))).isTrue();
    assertThat(tracker.mayBeDeposed(6, SECONDS.toNanos(31))).isFalse();
  }
}
