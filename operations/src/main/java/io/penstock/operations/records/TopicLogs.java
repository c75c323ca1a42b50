package io.penstock.operations.records;

import static java.util.Objects.requireNonNull;

import io.penstock.link.wire.ErrorCodes;
import io.penstock.link.wire.FetchApi;
import io.penstock.link.wire.MetadataApi;
import io.penstock.link.wire.OffsetApis;
import io.penstock.operations.ClusterQueries;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** A topic's partitions as one scan knows them, and its requests to their leaders. */
final class TopicLogs {
  static final long EARLIEST = -2;
  static final long LATEST = -1;

  /** After this a leader counts as silent. */
  private static final Duration ANSWER_WAIT = Duration.ofSeconds(5);

  private final String topic;
  private final LogAccess access;
  private Map<Integer, Node> brokers = Map.of();
  private List<MetadataApi.Partition> partitions = List.of();
  private Uuid id = Uuid.ZERO_UUID;

  TopicLogs(LogAccess access, String topic) {
    this.access = access;
    this.topic = topic;
  }

  String topic() {
    return topic;
  }

  Uuid id() {
    return id;
  }

  int partitionCount() {
    return partitions.size();
  }

  @Nullable Node leader(int partition) {
    return brokers.get(partitions.get(partition).leaderId());
  }

  /** Learns the topic's partitions and their leaders. */
  void locate() throws InterruptedException {
    MetadataApi.Reply reply = access.describe(topic);
    MetadataApi.Topic found = requireNonNull(reply.topics().get(topic));
    if (found.errorCode() == ErrorCodes.UNKNOWN_TOPIC_OR_PARTITION) {
      throw ClusterQueries.noSuchTopic(topic, ErrorCodes.forTopic(found.errorCode(), topic));
    } else if (found.errorCode() != ErrorCodes.NONE) {
      throw ErrorCodes.forTopic(found.errorCode(), topic);
    }
    brokers = reply.brokers();
    partitions = found.partitions();
    id = found.id();
  }

  /**
   * Asks each leader for an offset at a time, {@link #EARLIEST} or {@link #LATEST}. A silent
   * partition is left out, and one whose records are all older has -1.
   */
  Map<Integer, Long> offsets(Collection<Integer> wanted, long timestampMs, boolean committedOnly)
      throws InterruptedException {
    Map<Node, Map<TopicPartition, OffsetApis.TimeQuery>> byLeader = new HashMap<>();
    for (int partition : wanted) {
      Node leader = leader(partition);
      if (leader != null) {
        byLeader
            .computeIfAbsent(leader, _ -> new HashMap<>())
            .put(
                new TopicPartition(topic, partition),
                new OffsetApis.TimeQuery(partitions.get(partition).leaderEpoch(), timestampMs));
      }
    }
    Map<Node, Future<OffsetApis.Answers<OffsetApis.Found>>> calls = new HashMap<>();
    byLeader.forEach(
        (leader, asked) ->
            calls.put(leader, access.call(leader, OffsetApis.listOffsets(asked, committedOnly))));
    long deadlineNs = System.nanoTime() + ANSWER_WAIT.toNanos();
    Map<Integer, Long> offsets = new HashMap<>();
    for (var call : calls.entrySet()) {
      var answers = LogAccess.await(call.getValue(), deadlineNs - System.nanoTime());
      if (answers.isEmpty()) {
        continue;
      }
      for (TopicPartition partition : requireNonNull(byLeader.get(call.getKey())).keySet()) {
        try {
          offsets.put(partition.partition(), answers.get().of(partition).offset());
        } catch (RetriableException _) {
          // Its leader is changing, which leaves it silent.
        }
      }
    }
    return offsets;
  }

  FetchApi.Want want(int partition, long offset, int maxBytes) {
    var key = new FetchApi.Key(id, partition);
    return new FetchApi.Want(key, partitions.get(partition).leaderEpoch(), offset, maxBytes);
  }

  /** Empty if the leader is silent. The reply's first batch comes whole, whatever its size. */
  Optional<FetchApi.Reply> fetch(
      Node leader, List<FetchApi.Want> wants, int maxBytes, boolean committedOnly)
      throws InterruptedException {
    var options = new FetchApi.Options(-1, -1, 0, 1, maxBytes, committedOnly);
    return LogAccess.await(
        access.call(leader, FetchApi.call(options, wants)), ANSWER_WAIT.toNanos());
  }
}
