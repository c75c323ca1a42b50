package io.penstock.broker.share.state;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.broker.coordinator.OtherBrokers;
import io.penstock.broker.metadata.MetadataView;
import io.penstock.broker.metadata.PartitionInfo;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.Apis;
import io.penstock.broker.partition.PartitionStatus;
import io.penstock.broker.partition.Partitions;
import io.penstock.broker.security.Authorizer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;

/** Asks the leaders of share-partitions for what the stored state doesn't say. */
final class Leaders {
  private static final short SERVICE = 1001;

  /** A partition's offsets that can be delivered, and how many of them a group's workers hold. */
  record View(Errors error, long logStartOffset, long highWatermark, long inFlight) {
    static View of(Throwable failure) {
      return new View(Errors.forException(failure), 0, 0, 0);
    }

    /** The records that are neither finished nor deleted. */
    long lagOf(ShareState state) {
      return Math.max(0, highWatermark - logStartOffset - state.finishedFrom(logStartOffset));
    }
  }

  private final MetadataView metadata;
  private final Partitions partitions;
  private final PeerService<ShareKey, View> peers;
  private volatile ShareActivity activity = () -> completedFuture(Map.of());

  Leaders(MetadataView metadata, Partitions partitions, OtherBrokers brokers) {
    this.metadata = metadata;
    this.partitions = partitions;
    peers = new PeerService<>(SERVICE, ShareKey.class, View.class, brokers);
  }

  void register(Apis apis, Authorizer authorizer) {
    peers.register(
        apis,
        authorizer,
        keys -> {
          var counts = activity.snapshot();
          return keys.stream().map(key -> viewHere(key, counts)).toList();
        });
  }

  void watch(ShareActivity served) {
    activity = served;
  }

  ShareActivity activity() {
    return activity;
  }

  /** A view of each, which has an error if its leader could not say. */
  Map<ShareKey, CompletableFuture<View>> ask(Collection<ShareKey> keys) {
    var counts = activity.snapshot();
    Map<ShareKey, CompletableFuture<View>> views = new HashMap<>();
    for (ShareKey key : keys) {
      int leader = leaderOf(key);
      views.put(
          key,
          leader == metadata.brokerId()
              ? viewHere(key, counts)
              : peers
                  .ask(leader, key)
                  .exceptionally(_ -> View.of(Errors.LEADER_NOT_AVAILABLE.exception())));
    }
    return views;
  }

  private int leaderOf(ShareKey key) {
    TopicInfo topic = metadata.image().topic(key.topicId());
    PartitionInfo partition = topic == null ? null : topic.partition(key.partition());
    return partition == null ? -1 : partition.leader();
  }

  private CompletableFuture<View> viewHere(
      ShareKey key, CompletableFuture<Map<ShareKey, ShareActivity.Counts>> counts) {
    return counts
        .thenApply(
            all -> {
              PartitionStatus status =
                  partitions.get(key.topicId(), key.partition()).requireLeader(-1);
              ShareActivity.Counts own = all.get(key);
              return new View(
                  Errors.NONE,
                  status.logStartOffset(),
                  status.highWatermark(),
                  own == null ? 0 : own.inFlight());
            })
        .exceptionally(View::of);
  }
}
