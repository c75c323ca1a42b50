package io.penstock.broker.raft;

import io.penstock.broker.metadata.ClusterImage;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;

/**
 * Keeps the image current on a broker that has no vote, by a long poll of the leader. Such a broker
 * is no part of the Raft group, so it can come and go without a change of configuration.
 */
final class ImageFetcher {
  private final QuorumConfig config;
  private final Identity identity;
  private final RatisNode node;
  private final Images images;
  private final LeaderLink link;
  private final ScheduledExecutorService scheduler;
  private final Consumer<KafkaException> onFatal;

  ImageFetcher(
      QuorumConfig config,
      Identity identity,
      RatisNode node,
      Images images,
      LeaderLink link,
      ScheduledExecutorService scheduler,
      Consumer<KafkaException> onFatal) {
    this.config = config;
    this.identity = identity;
    this.node = node;
    this.images = images;
    this.link = link;
    this.scheduler = scheduler;
    this.onFatal = onFatal;
  }

  /** Runs until the scheduler stops. */
  void start() {
    fetchAfter(0);
  }

  private void fetch() {
    if (identity.isVoter() && node.leader() != null) {
      fetchAfter(config.heartbeatIntervalNs());
      return;
    }
    ClusterImage base = images.latest();
    var _ =
        link.attempt(new PeerCall.Fetch(base.version()), 3 * config.patienceNs())
            .thenAccept(outcome -> apply(base, outcome))
            .whenComplete((_, failure) -> fetchAfter(failure == null ? 0 : config.retryNs()));
  }

  private void apply(ClusterImage base, PeerReply.Outcome outcome) {
    try {
      PeerReply.Update update = outcome.read(CallFormats.UPDATE);
      if (update.isSnapshot()) {
        images.offer(MetadataFormats.SNAPSHOT.decode(update.content()), List.of());
      } else {
        List<Change> changes = MetadataFormats.LOG_ENTRY.decode(update.content());
        images.offer(Change.apply(base, changes), changes);
      }
    } catch (IllegalArgumentException unreadable) {
      onFatal.accept(
          new KafkaException(
              "Can't read the leader's metadata: " + unreadable.getMessage(), unreadable));
      throw unreadable;
    }
  }

  private void fetchAfter(long delayNs) {
    var _ = scheduler.schedule(this::fetch, delayNs, TimeUnit.NANOSECONDS);
  }
}
