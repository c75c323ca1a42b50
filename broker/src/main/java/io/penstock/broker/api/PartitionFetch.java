package io.penstock.broker.api;

import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.FileSlice;
import io.penstock.broker.network.Request;
import io.penstock.broker.partition.Fetched;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.PartitionStatus;
import io.penstock.broker.partition.ReadLimit;
import io.penstock.broker.partition.Watch;
import io.penstock.storage.EpochEnd;
import io.penstock.storage.segment.LogSlice;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.requests.FetchRequest;
import org.jspecify.annotations.Nullable;

/** One partition of a Fetch, which is read again each time that the Fetch wakes. */
final class PartitionFetch {
  private static final short FIRST_VERSION_WITH_STORAGE_ERROR = 6;
  private static final short FIRST_VERSION_WITH_IDS = 13;
  private static final short FIRST_VERSION_WITH_HINTS = 16;
  private static final long UNKNOWN_OFFSET = -1;

  private final Request<FetchRequestData> request;
  private final PartitionAccess access;
  private final FetchPartition wanted;
  private final int replicaId;
  private final ReadLimit limit;
  private final FetchResponseData.PartitionData result = new FetchResponseData.PartitionData();
  private @Nullable TopicInfo topic;
  private @Nullable Partition partition;
  private boolean urgent;
  private boolean begun;
  private long knownWatermark;

  PartitionFetch(
      Request<FetchRequestData> request,
      PartitionAccess access,
      FetchTopic named,
      FetchPartition wanted) {
    this.request = request;
    this.access = access;
    this.wanted = wanted;
    replicaId = FetchRequest.replicaId(request.body());
    limit = replicaId >= 0 ? ReadLimit.LOG_END : ReadLimit.HIGH_WATERMARK;
    knownWatermark = wanted.highWatermark();
    result.setPartitionIndex(wanted.partition()).setRecords(MemoryRecords.EMPTY);
    // Null tells a read_uncommitted consumer that the question does not arise.
    result.setAbortedTransactions(request.body().isolationLevel() == 0 ? null : List.of());
    try {
      boolean byId = request.version() >= FIRST_VERSION_WITH_IDS;
      topic = access.topic(request.connection(), right(), byId, named.topicId(), named.topic());
      partition = access.partition(topic, wanted.partition());
    } catch (ApiException e) {
      fail(e);
      // As in Kafka, a topic that is missing or forbidden does not cut short the wait for others.
      urgent = topic != null && topic.partition(wanted.partition()) != null;
    }
  }

  FetchResponseData.PartitionData result() {
    return result;
  }

  boolean isFound() {
    return partition != null;
  }

  /** Whether the client should hear of the last read now, however little it gave. */
  boolean isUrgent() {
    return urgent;
  }

  Optional<Watch> watch(Runnable callback) {
    return Optional.ofNullable(partition).map(found -> found.watch(limit, callback));
  }

  /** Fills in the result, and returns the size of its records. */
  int read(int maxBytes, boolean atLeastOneBatch) {
    release();
    if (topic == null || partition == null) {
      return 0;
    }
    try {
      if (begun) {
        // The right may have been taken away during the wait.
        access.require(request.connection(), right(), topic.name());
      }
      return readFrom(
          partition, Math.clamp(wanted.partitionMaxBytes(), 0, maxBytes), atLeastOneBatch);
    } catch (RuntimeException e) {
      fail(e);
      urgent = true;
      return 0;
    }
  }

  /** Gives up the records of the last read. */
  void release() {
    if (result.records() instanceof FileSlice slice) {
      slice.release();
      result.setRecords(MemoryRecords.EMPTY);
    }
  }

  void addLeaderHint(FetchResponseData response) {
    if (topic == null || result.errorCode() == 0 || request.version() < FIRST_VERSION_WITH_HINTS) {
      return;
    }
    Errors error = Errors.forCode(result.errorCode());
    access
        .hint(request.connection(), error, topic.id(), wanted.partition())
        .ifPresent(
            hint -> {
              Node node = hint.node();
              result.currentLeader().setLeaderId(node.id()).setLeaderEpoch(hint.leaderEpoch());
              if (response.nodeEndpoints().find(node.id()) == null) {
                response
                    .nodeEndpoints()
                    .add(
                        new FetchResponseData.NodeEndpoint()
                            .setNodeId(node.id())
                            .setHost(node.host())
                            .setPort(node.port())
                            .setRack(node.rack()));
              }
            });
  }

  private int readFrom(Partition source, int maxBytes, boolean atLeastOneBatch) {
    PartitionStatus status = source.requireLeader(wanted.currentLeaderEpoch());
    setMarks(status.highWatermark(), status.logStartOffset());
    if (diverges(source, status)) {
      urgent = true;
      return 0;
    }
    long offset = wanted.fetchOffset();
    if (offset < status.logStartOffset() || offset > source.log().endOffset()) {
      throw Errors.OFFSET_OUT_OF_RANGE.exception();
    }
    if (replicaId >= 0) {
      serveFollower(source, status);
    }
    begun = true;
    if (offset >= status.offset(limit)) {
      return 0;
    }
    Fetched fetched = source.read(status.leaderEpoch(), offset, limit, maxBytes, atLeastOneBatch);
    setMarks(fetched.highWatermark(), fetched.logStartOffset());
    LogSlice slice = fetched.records();
    if (slice.sizeBytes() == 0) {
      slice.close();
      return 0;
    }
    result.setRecords(
        new FileSlice(slice.channel(), slice.position(), slice.sizeBytes(), slice::close));
    // A read that stopped at a size limit or a segment's end would gain nothing by waiting.
    urgent |= slice.nextOffset() < status.offset(limit);
    return slice.sizeBytes();
  }

  /** Whether the fetcher's log has taken another course than ours; if so the result says where. */
  private boolean diverges(Partition source, PartitionStatus status) {
    int lastEpoch = wanted.lastFetchedEpoch();
    if (lastEpoch < 0) {
      return false;
    }
    EpochEnd end = source.endOfEpoch(status.leaderEpoch(), lastEpoch);
    if (end.endOffset() < 0
        || end.leaderEpoch() < 0
        || wanted.fetchOffset() < status.logStartOffset()) {
      throw Errors.OFFSET_OUT_OF_RANGE.exception();
    }
    if (end.leaderEpoch() == lastEpoch && end.endOffset() >= wanted.fetchOffset()) {
      return false;
    }
    result.divergingEpoch().setEpoch(end.leaderEpoch()).setEndOffset(end.endOffset());
    return true;
  }

  private void serveFollower(Partition source, PartitionStatus status) {
    if (!begun) {
      // The follower's own epoch, not ours: only that says which log it has compared with its own.
      source.onFollowerProgress(
          replicaId,
          request.body().replicaState().replicaEpoch(),
          wanted.currentLeaderEpoch(),
          wanted.fetchOffset());
    }
    urgent |= status.highWatermark() > knownWatermark;
    knownWatermark = Math.min(knownWatermark, status.highWatermark());
  }

  private AclOperation right() {
    return replicaId >= 0 ? AclOperation.CLUSTER_ACTION : AclOperation.READ;
  }

  private void setMarks(long highWatermark, long logStartOffset) {
    // With no transactions, every committed record is stable.
    result
        .setHighWatermark(highWatermark)
        .setLastStableOffset(highWatermark)
        .setLogStartOffset(logStartOffset);
  }

  private void fail(RuntimeException failure) {
    Errors error = Outcomes.errorOf(failure).error();
    if (error == Errors.KAFKA_STORAGE_ERROR
        && request.version() < FIRST_VERSION_WITH_STORAGE_ERROR) {
      error = Errors.NOT_LEADER_OR_FOLLOWER;
    }
    if (error != Errors.OFFSET_OUT_OF_RANGE) {
      setMarks(UNKNOWN_OFFSET, UNKNOWN_OFFSET);
    }
    result.setErrorCode(error.code());
  }
}
