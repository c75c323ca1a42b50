package io.penstock.broker.share;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.ReadLimit;
import io.penstock.broker.partition.TermObserver;
import io.penstock.broker.share.state.ShareKey;
import io.penstock.broker.share.state.ShareRules;
import io.penstock.broker.share.state.ShareState;
import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.Marker;
import io.penstock.storage.LogDamagedException;
import io.penstock.storage.TimedOffset;
import io.penstock.storage.log.Log;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.UnknownServerException;
import org.apache.kafka.common.requests.ListOffsetsRequest;
import org.apache.kafka.coordinator.group.ShareGroupAutoOffsetResetStrategy;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Gives a {@link SharePartition} a term of a real partition, on its data agent. */
final class LeaderSite extends TermObserver implements Site {
  private static final Logger LOG = LoggerFactory.getLogger(LeaderSite.class);
  private static final long QUIET_NS = TimeUnit.MINUTES.toNanos(1);

  private final SharePartitions.OnAgent home;
  private final SharePartitions.Dependencies broker;
  private final ShareKey key;
  private final Partition partition;
  private final Log log;
  private final SharePartition share = new SharePartition(this);
  private final int leaderEpoch;
  private ShareRules rules;
  private Map<String, Map<String, String>> rulesSource;
  private boolean reminded;

  /** The kind of failure that was logged last, since the work is tried again at every tick. */
  private @Nullable Class<?> lastFailure;

  private long loggedNs;

  LeaderSite(
      SharePartitions.OnAgent home,
      SharePartitions.Dependencies broker,
      ShareKey key,
      Partition partition) {
    this.home = home;
    this.broker = broker;
    this.key = key;
    this.partition = partition;
    log = partition.log();
    ClusterImage image = broker.metadata().image();
    rulesSource = image.groupConfigs();
    rules = ShareRules.of(key.groupId(), broker.settings(), image);
    leaderEpoch = attach(partition);
  }

  SharePartition share() {
    return share;
  }

  void onTick() {
    reminded = false;
    guarded(share::onTick);
  }

  @Override
  protected void onAppend(ByteBuffer buffer, int at) {
    int position = log.endBytePosition() - Batch.sizeBytes(buffer, at);
    StoredBatch batch =
        BatchScan.describe(buffer, at, log.generation(), log.endSegmentBaseOffset(), position);
    Marker marker = Batch.isControl(buffer, at) ? Marker.read(buffer, at) : null;
    if (marker != null) {
      share.backlog().onMarker(batch, marker.producerId(), marker.commit());
    } else if (Batch.isTransactional(buffer, at)) {
      share.backlog().onAppendInTransaction(batch, Batch.producerId(buffer, at));
    } else {
      share.backlog().onAppend(batch);
    }
  }

  @Override
  protected void onMarks() {
    guarded(share::onMarks);
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // An image shares the maps that have not changed.
  public ShareRules rules() {
    ClusterImage image = broker.metadata().image();
    if (image.groupConfigs() != rulesSource) {
      rulesSource = image.groupConfigs();
      rules = ShareRules.of(key.groupId(), broker.settings(), image);
    }
    return rules;
  }

  @Override
  public long nowNs() {
    return partition.agent().nowNs();
  }

  @Override
  public boolean isServing() {
    return isLeading();
  }

  @Override
  public long logStartOffset() {
    return log.startOffset();
  }

  @Override
  public long limitOffset(boolean readCommitted) {
    return readCommitted ? log.lastStableOffset() : log.highWatermark();
  }

  @Override
  public long generation() {
    return log.generation();
  }

  @Override
  public void read(Consumer<ShareState> then, Consumer<ApiException> otherwise) {
    IntToLongFunction ends = epoch -> partition.reads().endOfEpoch(leaderEpoch, epoch).endOffset();
    await(broker.store().read(key, leaderEpoch, ends), then, otherwise);
  }

  @Override
  public void write(ShareState progress, Runnable then, Consumer<ApiException> otherwise) {
    await(broker.store().write(key, leaderEpoch, progress), _ -> then.run(), otherwise);
  }

  @Override
  public void findStart(Consumer<Long> then, Consumer<ApiException> otherwise) {
    ShareGroupAutoOffsetResetStrategy reset = rules().autoOffsetReset();
    long timestamp =
        switch (reset.type()) {
          case EARLIEST -> ListOffsetsRequest.EARLIEST_TIMESTAMP;
          case LATEST -> ListOffsetsRequest.LATEST_TIMESTAMP;
          case BY_DURATION -> Math.max(0, reset.timestamp());
        };
    // Taken first, so that a record that comes during a fruitless search is not passed over.
    long end = log.highWatermark();
    inBackground(
        () ->
            partition
                .reads()
                .listOffset(leaderEpoch, timestamp, ReadLimit.HIGH_WATERMARK)
                .map(TimedOffset::offset)
                .orElse(end),
        then,
        otherwise);
  }

  @Override
  public void scan(
      long fromOffset,
      boolean readCommitted,
      Consumer<List<StoredBatch>> then,
      Consumer<ApiException> otherwise) {
    long limitOffset = limitOffset(readCommitted);
    TopicInfo topic = broker.metadata().image().topic(key.topicId());
    boolean repairable =
        topic != null && topic.partitions().get(key.partition()).replicas().size() > 1;
    inBackground(
        () -> BatchScan.of(log, fromOffset, limitOffset, readCommitted, repairable),
        then,
        otherwise);
  }

  @Override
  public void writeLetters(
      List<DeadRecords> dead, Consumer<Long> then, Consumer<ApiException> otherwise) {
    await(home.deadLetters().write(key.groupId(), partition, rules(), dead), then, otherwise);
  }

  @Override
  public void later(Runnable task) {
    partition.agent().post(() -> guarded(task));
  }

  @Override
  public void onDealt(int sizeBytes) {
    partition.traffic().onRead(sizeBytes, /* follower= */ false);
  }

  @Override
  public void remind() {
    if (!reminded) {
      reminded = true;
      home.remind(this);
    }
  }

  @Override
  public void onEnded() {
    detach();
    home.forget(key);
  }

  private <T> void inBackground(
      Supplier<T> work, Consumer<T> then, Consumer<ApiException> otherwise) {
    await(CompletableFuture.supplyAsync(work, home.scanners()), then, otherwise);
  }

  private <T> void await(
      CompletableFuture<T> work, Consumer<T> then, Consumer<ApiException> otherwise) {
    var _ =
        work.whenComplete(
            (result, failure) ->
                later(
                    failure == null
                        ? () -> then.accept(result)
                        : () -> otherwise.accept(noted(failure))));
  }

  private ApiException noted(Throwable failure) {
    Throwable cause =
        failure instanceof CompletionException && failure.getCause() != null
            ? failure.getCause()
            : failure;
    if (isLeading() && (!cause.getClass().equals(lastFailure) || nowNs() - loggedNs > QUIET_NS)) {
      lastFailure = cause.getClass();
      loggedNs = nowNs();
      if (cause instanceof ApiException) {
        boolean needsAnOperator =
            cause instanceof InvalidConfigurationException || cause instanceof LogDamagedException;
        LOG.atLevel(needsAnOperator ? Level.WARN : Level.INFO)
            .log("Share group {} waits at {}: {}", key.groupId(), partition, cause.getMessage());
      } else {
        LOG.error("Share group {} waits at {}", key.groupId(), partition, cause);
      }
    }
    return cause instanceof ApiException error ? error : new UnknownServerException(cause);
  }

  /** A fault here costs the group its locks, and must not take the partition offline. */
  private void guarded(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException e) {
      LOG.error("Share group {} begins anew at {}", key.groupId(), partition, e);
      share.end(new NotLeaderOrFollowerException("The share-partition has failed", e));
    }
  }
}
