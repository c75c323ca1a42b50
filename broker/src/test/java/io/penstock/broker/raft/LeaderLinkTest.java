package io.penstock.broker.raft;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.config.Settings;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InconsistentClusterIdException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeaderLinkTest {
  @Test
  void asksAgainABrokerThatJoinedTheClusterWhileItRefusedACall(@TempDir Path dir) throws Exception {
    var config = QuorumConfig.from(Settings.of(Map.of()));
    var other = new Voter(2, Uuid.randomUuid(), null);
    Uuid clusterId = Uuid.randomUuid();
    Identity identity = Identity.open(dir, config);
    identity.join(clusterId, Generation.FIRST, List.of(other));
    Iterator<PeerReply> replies =
        List.of(
                PeerReply.Outcome.failure(new InconsistentClusterIdException("It has no cluster")),
                PeerReply.Outcome.EMPTY)
            .stream()
            .map(
                outcome ->
                    new PeerReply(other, clusterId, 2, List.of(other), outcome, Generation.FIRST))
            .iterator();

    try (var link =
        new LeaderLink(
            config, identity, null, null, _ -> completedFuture(replies.next()), _ -> {}, _ -> {})) {
      assertThat(link.call(new PeerCall.Describe(), SECONDS.toNanos(30)).get().error()).isNull();
    }
  }
}
