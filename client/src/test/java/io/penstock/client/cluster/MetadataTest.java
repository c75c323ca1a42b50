package io.penstock.client.cluster;

import static io.penstock.client.script.ScriptedCluster.PARTITION;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.script.ScriptedCluster;
import io.penstock.link.wire.ErrorCodes;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class MetadataTest {
  private final ScriptedCluster cluster = new ScriptedCluster();

  @BeforeEach
  void watch() {
    cluster.metadata.watch("t");
    awaitView(view -> view.leader(PARTITION) != null);
  }

  @AfterEach
  void close() {
    cluster.close();
  }

  private ClusterView awaitView(Predicate<ClusterView> condition) {
    return requireNonNull(cluster.metadata.await(condition, 30_000));
  }

  @Test
  void asksAnotherBrokerWhileOneIsFrozen() {
    cluster.frozen.add(1);
    cluster.elect(2, 1);
    ClusterView view = awaitView(candidate -> candidate.leader(PARTITION).epoch() == 1);
    assertThat(view.leader(PARTITION).broker().id()).isEqualTo(2);
  }

  @Test
  void aBrokerThatLagsDoesNotTurnTheEpochBack() {
    cluster.elect(2, 5);
    awaitView(view -> view.leader(PARTITION).epoch() == 5);
    cluster.elect(1, 4);
    AtomicInteger answers = new AtomicInteger();
    cluster.metadata.addListener(answers::incrementAndGet);
    assertThat(awaitView(_ -> answers.get() > 1).leader(PARTITION).epoch()).isEqualTo(5);
  }

  @Test
  void aNewTopicOfTheSameNameStartsItsEpochsAfresh() {
    cluster.elect(2, 5);
    awaitView(view -> view.leader(PARTITION).epoch() == 5);
    cluster.recreateTopic();
    assertThat(awaitView(view -> view.leader(PARTITION).epoch() == 0).partitions("t")).hasSize(2);
  }

  @Test
  void aMissingAclIsARefusal() {
    cluster.failTopic(ErrorCodes.TOPIC_AUTHORIZATION_FAILED);
    assertThat(awaitView(view -> view.refusal("t") != null).refusal("t"))
        .isInstanceOf(TopicAuthorizationException.class);
  }
}
