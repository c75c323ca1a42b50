package io.penstock.broker.api;

import io.penstock.broker.metadata.TopicInfo;
import io.penstock.broker.network.FileSlice;
import io.penstock.broker.network.Request;
import io.penstock.broker.partition.Fetched;
import io.penstock.broker.partition.Partition;
import io.penstock.broker.partition.PartitionStatus;
import io.penstock.broker.partition.ReadLimit;
import io.penstock.broker.partition.Watch;
import io.penstock.storage.AbortedRange;
import io.penstock.storage.EpochEnd;
import io.penstock.storage.segment.LogSlice;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.requests.FetchRequest;
import org.jspecify.annotations.Nullable;

/** One partition of a {@link FetchSession}: what the client asks of it, and has been told. */
final class PartitionFetch {
  private static final short FIRST_VERSION_WITH_STORAGE_ERROR = 6;
  private static final short FIRST_VERSION_WITH_RACKS = 11;
  private static final short FIRST_VERSION_WITH_HINTS = 16;
  private static final long UNKNOWN_OFFSET = -1;

  /** A partition as a Fetch names it. Ordered, so that names which collide slow no hash map. */
  record Key(Uuid topicId, String topic, int partition) implements Comparable<Key> {
    private static final Comparator<Key> ORDER =
        Comparator.comparing(Key::topicId)
            .thenComparing(Key::topic)
            .thenComparingInt(Key::partition);

    @Override
    public int compareTo(Key other) {
      return ORDER.compare(this, other);
    }
  }

  private final Key key;
  private final boolean byId;
  private final Runnable onChange;
  private FetchPartition wanted;
  private long turn;
  private @Nullable Uuid topicId;
  private @Nullable Partition partition;
  private @Nullable Watch watch;

  private long toldWatermark = UNKNOWN_OFFSET;
  private long toldStart = UNKNOWN_OFFSET;
  private long toldStable = UNKNOWN_OFFSET;

  /** The watermark beyond which a follower should hear at once. */
  private long knownWatermark;

  /** Whether a follower has named the partition since the leader last heard its offset. */
  private boolean unreported;

  // The last read, until it is taken.
  private @Nullable PartitionData result;
  private int foundBytes;
  private boolean forFollower;
  private boolean atEnd;
  private boolean urgent;

  /** Outlasts a repeated read, which the selector would take for a client that came back. */
  private int redirect = RackSelector.THE_LEADER;

  PartitionFetch(Key key, boolean byId, FetchPartition wanted, Consumer<PartitionFetch> onChange) {
    this.key = key;
    this.byId = byId;
    this.wanted = wanted;
    this.onChange = () -> onChange.accept(this);
  }

  Key key() {
    return key;
  }

  long turn() {
    return turn;
  }

  void setTurn(long newTurn) {
    turn = newTurn;
  }

  /** Takes what a request says of the partition, which holds until another names it. */
  void ask(FetchPartition next) {
    wanted = next;
    wanted.unknownTaggedFields().clear(); // The session's size does not count them.
    knownWatermark = next.highWatermark();
    unreported = true;
  }

  boolean isFound() {
    return partition != null;
  }

  /** The size of the records that the last read found. */
  int foundBytes() {
    return foundBytes;
  }

  /** Whether the client should hear of the last read now, however little it gave. */
  boolean isUrgent() {
    return urgent;
  }

  /** Whether there is nothing to tell the client until the partition changes. */
  boolean isQuiet() {
    return atEnd && result != null && !isNews(result);
  }

  /**
   * Looks at the partition afresh.
   *
   * @param watched whether to hear of its next change
   */
  void read(
      Request<FetchRequestData> request,
      PartitionAccess access,
      RackSelector selector,
      int maxBytes,
      boolean atLeastOneBatch,
      boolean watched) {
    release();
    var data = new PartitionData().setPartitionIndex(key.partition());
    data.setRecords(MemoryRecords.EMPTY);
    // Null tells a read_uncommitted consumer that the question does not arise.
    data.setAbortedTransactions(request.body().isolationLevel() == 0 ? null : List.of());
    result = data;
    foundBytes = 0;
    atEnd = false;
    try {
      Partition source = find(request, access);
      // Watching begins before the read, so that no change falls between the two.
      if (watched && watch == null) {
        watch = source.watch(limitOf(request), onChange);
      }
      int limitBytes = Math.clamp(wanted.partitionMaxBytes(), 0, maxBytes);
      PartitionStatus status = statusOf(source, request);
      setMarks(data, status);
      if (diverges(source, status, data) || redirects(source, status, request, selector, data)) {
        urgent = true;
      } else {
        readFrom(source, status, request, data, limitBytes, atLeastOneBatch);
      }
    } catch (RuntimeException e) {
      fail(data, e, request.version(), partition != null && partition.status().serving());
      urgent |= isFound();
    }
  }

  /** Gives up the records of the last read. */
  void release() {
    if (result != null && result.records() instanceof FileSlice slice) {
      slice.release();
    }
    result = null;
  }

  void unwatch() {
    if (watch != null) {
      watch.cancel();
      watch = null;
    }
  }

  /** Takes the last read for a response, unless the client knows all that it says. */
  @Nullable PartitionData takeNews() {
    PartitionData data = result;
    if (data != null && partition != null && foundBytes > 0) {
      partition.traffic().onRead(foundBytes, forFollower);
    }
    result = null;
    foundBytes = 0;
    urgent = false;
    redirect = RackSelector.THE_LEADER;
    if (data == null || !isNews(data)) {
      return null;
    }
    // After an error the client is told again of the first read that works.
    toldWatermark = data.errorCode() == 0 ? data.highWatermark() : UNKNOWN_OFFSET;
    toldStart = data.logStartOffset();
    toldStable = data.lastStableOffset();
    knownWatermark = data.highWatermark();
    return data;
  }

  void addLeaderHint(
      Request<FetchRequestData> request, PartitionAccess access, FetchResponseData response) {
    PartitionData data = result;
    if (topicId == null
        || data == null
        || data.errorCode() == 0
        || request.version() < FIRST_VERSION_WITH_HINTS) {
      return;
    }
    Errors error = Errors.forCode(data.errorCode());
    access
        .hint(request.connection(), error, topicId, key.partition())
        .ifPresent(
            hint -> {
              Node node = hint.node();
              data.currentLeader().setLeaderId(node.id()).setLeaderEpoch(hint.leaderEpoch());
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

  private boolean isNews(PartitionData data) {
    return data.records().sizeInBytes() > 0
        || data.errorCode() != 0
        || data.divergingEpoch().epoch() >= 0
        || data.preferredReadReplica() != RackSelector.THE_LEADER
        || data.highWatermark() != toldWatermark
        || data.lastStableOffset() != toldStable
        || data.logStartOffset() != toldStart;
  }

  /** Done for every read, since rights are taken away and replicas are replaced. */
  private Partition find(Request<FetchRequestData> request, PartitionAccess access) {
    AclOperation right =
        limitOf(request) == ReadLimit.LOG_END ? AclOperation.CLUSTER_ACTION : AclOperation.READ;
    TopicInfo topic = null;
    try {
      topic = access.topic(request.connection(), right, byId, key.topicId(), key.topic());
      topicId = topic.id();
      Partition found = access.partition(topic, key.partition());
      if (!found.equals(partition)) {
        unwatch();
        partition = found;
      }
      return found;
    } catch (ApiException e) {
      // As in Kafka, a topic that was missing or forbidden does not cut short the wait for others.
      urgent |= isFound() || (topic != null && topic.partition(key.partition()) != null);
      unwatch();
      partition = null;
      throw e;
    }
  }

  private PartitionStatus statusOf(Partition source, Request<FetchRequestData> request) {
    return limitOf(request) != ReadLimit.LOG_END && request.version() >= FIRST_VERSION_WITH_RACKS
        ? source.requireReadable(wanted.currentLeaderEpoch())
        : source.requireLeader(wanted.currentLeaderEpoch());
  }

  /** Whether a consumer should read from a follower; if so the result says which. */
  private boolean redirects(
      Partition source,
      PartitionStatus status,
      Request<FetchRequestData> request,
      RackSelector selector,
      PartitionData data) {
    long offset = wanted.fetchOffset();
    // An in-sync follower is known to reach the watermark, and no further.
    if (redirect == RackSelector.THE_LEADER
        && status.serving()
        && limitOf(request) != ReadLimit.LOG_END
        && offset >= status.logStartOffset()
        && offset <= status.highWatermark()) {
      redirect = selector.select(request, source, offset);
    }
    data.setPreferredReadReplica(redirect);
    return redirect != RackSelector.THE_LEADER;
  }

  private void readFrom(
      Partition source,
      PartitionStatus status,
      Request<FetchRequestData> request,
      PartitionData data,
      int maxBytes,
      boolean atLeastOneBatch) {
    long offset = wanted.fetchOffset();
    if (offset < status.logStartOffset() || offset > source.log().endOffset()) {
      throw Errors.OFFSET_OUT_OF_RANGE.exception();
    }
    ReadLimit limit = limitOf(request);
    if (limit == ReadLimit.LOG_END) {
      serveFollower(source, status, request.body());
    }
    atEnd = offset >= status.offset(limit);
    if (atEnd) {
      return;
    }
    Fetched fetched =
        source.reads().read(status.leaderEpoch(), offset, limit, maxBytes, atLeastOneBatch);
    setMarks(data, fetched.status());
    LogSlice slice = fetched.records();
    if (slice.sizeBytes() == 0) {
      slice.close();
      return;
    }
    data.setRecords(
        new FileSlice(slice.channel(), slice.position(), slice.sizeBytes(), slice::close));
    if (limit == ReadLimit.LAST_STABLE) {
      data.setAbortedTransactions(
          fetched.aborted().stream()
              .sorted(Comparator.comparingLong(AbortedRange::firstOffset))
              .map(
                  range ->
                      new AbortedTransaction()
                          .setProducerId(range.producerId())
                          .setFirstOffset(range.firstOffset()))
              .toList());
    }
    foundBytes = slice.sizeBytes();
    forFollower = limit == ReadLimit.LOG_END;
    // A read that stopped at a size limit or a segment's end would gain nothing by waiting.
    urgent |= slice.nextOffset() < status.offset(limit);
  }

  /** Whether the fetcher's log has taken another course than ours; if so the result says where. */
  private boolean diverges(Partition source, PartitionStatus status, PartitionData data) {
    int lastEpoch = wanted.lastFetchedEpoch();
    if (lastEpoch < 0) {
      return false;
    }
    EpochEnd end = source.reads().endOfEpoch(status.leaderEpoch(), lastEpoch);
    if (end.endOffset() < 0
        || end.leaderEpoch() < 0
        || wanted.fetchOffset() < status.logStartOffset()) {
      throw Errors.OFFSET_OUT_OF_RANGE.exception();
    }
    if (end.leaderEpoch() == lastEpoch && end.endOffset() >= wanted.fetchOffset()) {
      return false;
    }
    data.divergingEpoch().setEpoch(end.leaderEpoch()).setEndOffset(end.endOffset());
    return true;
  }

  private void serveFollower(Partition source, PartitionStatus status, FetchRequestData body) {
    if (unreported) {
      unreported = false;
      // The follower's own epoch, not ours: only that says which log it has compared with its own.
      source.onFollowerProgress(
          FetchRequest.replicaId(body),
          body.replicaState().replicaEpoch(),
          wanted.currentLeaderEpoch(),
          wanted.fetchOffset());
    }
    // The follower's own consumers wait for it. Only in a session do we know what it was told.
    urgent |= body.sessionEpoch() > 0 && status.highWatermark() > toldWatermark;
    urgent |= status.highWatermark() > knownWatermark;
    knownWatermark = Math.min(knownWatermark, status.highWatermark());
  }

  private static ReadLimit limitOf(Request<FetchRequestData> request) {
    return ReadLimit.of(FetchRequest.replicaId(request.body()), request.body().isolationLevel());
  }

  private static void setMarks(PartitionData data, PartitionStatus status) {
    data.setHighWatermark(status.highWatermark())
        .setLastStableOffset(status.lastStableOffset())
        .setLogStartOffset(status.logStartOffset());
  }

  private static void fail(
      PartitionData data, RuntimeException failure, short version, boolean leads) {
    Errors error = Outcomes.errorOf(failure).error();
    if (error == Errors.KAFKA_STORAGE_ERROR && version < FIRST_VERSION_WITH_STORAGE_ERROR) {
      error = Errors.NOT_LEADER_OR_FOLLOWER;
    }
    // Given a follower's marks, librdkafka would reset its position without asking the leader.
    if (error != Errors.OFFSET_OUT_OF_RANGE || !leads) {
      data.setHighWatermark(UNKNOWN_OFFSET)
          .setLastStableOffset(UNKNOWN_OFFSET)
          .setLogStartOffset(UNKNOWN_OFFSET);
    }
    data.setErrorCode(error.code());
  }
}
