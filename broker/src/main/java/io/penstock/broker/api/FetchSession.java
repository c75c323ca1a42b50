package io.penstock.broker.api;

import static org.apache.kafka.common.requests.FetchMetadata.INITIAL_EPOCH;
import static org.apache.kafka.common.requests.FetchMetadata.INVALID_SESSION_ID;

import io.penstock.broker.metadata.ClusterImage;
import io.penstock.broker.network.Connection;
import io.penstock.broker.network.Request;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;
import org.apache.kafka.common.requests.FetchRequest;
import org.jspecify.annotations.Nullable;

/**
 * The partitions that a client fetches, and which of them are <b>due</b>: those that may have
 * something to tell it. Every other one is watched, and costs a Fetch nothing until it changes.
 *
 * <p>All of it runs on the connection's event loop, except {@link #onChange}.
 */
final class FetchSession {
  private static final short FIRST_VERSION_WITH_IDS = 13;

  /** A partition's state, its watch, and its places in the collections. */
  private static final int PARTITION_BYTES = 400;

  /** Who fetches, which decides what a partition shows and so holds for the whole session. */
  private record Fetcher(int replicaId, long brokerEpoch, byte isolationLevel) {
    static Fetcher of(FetchRequestData body) {
      return new Fetcher(
          FetchRequest.replicaId(body), body.replicaState().replicaEpoch(), body.isolationLevel());
    }
  }

  private final Connection connection;
  private final Fetcher fetcher;
  private final boolean byId;
  private final Map<PartitionFetch.Key, PartitionFetch> partitions = new HashMap<>();

  /** Those served least recently come first, or the byte limit could starve the last for good. */
  private final SortedSet<PartitionFetch> due =
      new TreeSet<>(Comparator.comparingLong(PartitionFetch::turn));

  /** A watch fires once, so this holds each partition at most once. */
  private final Queue<PartitionFetch> changed = new ConcurrentLinkedQueue<>();

  private final AtomicReference<@Nullable Runnable> sleeper = new AtomicReference<>();

  /** Weak, or idle sessions would each keep an old image of the cluster. */
  private WeakReference<ClusterImage> authorizedUnder = new WeakReference<>(ClusterImage.EMPTY);

  private int id = INVALID_SESSION_ID;
  private int nextEpoch = FetchMetadata.nextEpoch(INITIAL_EPOCH);
  private long nextTurn;
  private long heapBytes;
  private boolean closed;

  /** The partitions of a full Fetch. */
  FetchSession(Request<FetchRequestData> request) {
    connection = request.connection();
    fetcher = Fetcher.of(request.body());
    byId = request.version() >= FIRST_VERSION_WITH_IDS;
    add(request.body().topics());
  }

  Connection connection() {
    return connection;
  }

  int id() {
    return id;
  }

  void keepAs(int newId) {
    id = newId;
  }

  /** Whether the session outlives its first request. */
  boolean isKept() {
    return id != INVALID_SESSION_ID;
  }

  boolean isClosed() {
    return closed;
  }

  int size() {
    return partitions.size();
  }

  long heapBytes() {
    return heapBytes;
  }

  /** Applies an incremental Fetch, or throws Kafka's reason why it does not fit the session. */
  void continueWith(Request<FetchRequestData> request) {
    FetchRequestData body = request.body();
    if (body.sessionEpoch() != nextEpoch) {
      throw Errors.INVALID_FETCH_SESSION_EPOCH.exception();
    } else if (byId != (request.version() >= FIRST_VERSION_WITH_IDS)) {
      throw Errors.FETCH_SESSION_TOPIC_ID_ERROR.exception();
    } else if (!fetcher.equals(Fetcher.of(body))) {
      throw Errors.FETCH_SESSION_ID_NOT_FOUND.exception();
    }
    nextEpoch = FetchMetadata.nextEpoch(nextEpoch);
    add(body.topics());
    for (ForgottenTopic topic : body.forgottenTopicsData()) {
      for (int index : topic.partitions()) {
        forget(new PartitionFetch.Key(topic.topicId(), topic.topic(), index));
      }
    }
  }

  /** Every read checks the client's right. This lets quiet partitions tell of its loss too. */
  void noticeAcls(ClusterImage image) {
    if (authorizedUnder.refersTo(image)) {
      return;
    }
    ClusterImage former = authorizedUnder.get();
    if (former == null || !former.sharesAclsWith(image)) {
      due.addAll(partitions.values());
    }
    authorizedUnder = new WeakReference<>(image);
  }

  /** The due partitions in their turn. The caller removes those that it finds quiet. */
  Collection<PartitionFetch> due() {
    return due;
  }

  /** Makes the partitions that have changed due, and returns them. */
  List<PartitionFetch> takeChanged() {
    List<PartitionFetch> taken = new ArrayList<>();
    for (PartitionFetch fetch = changed.poll(); fetch != null; fetch = changed.poll()) {
      fetch.unwatch();
      if (fetch.equals(partitions.get(fetch.key()))) {
        due.add(fetch);
        taken.add(fetch);
      }
    }
    return taken;
  }

  /** Puts a partition whose records went out behind all others. */
  void sendToBack(PartitionFetch fetch) {
    due.remove(fetch);
    fetch.setTurn(nextTurn++);
    due.add(fetch);
  }

  /** Has the event loop run a task once a partition has changed, or the session is closed. */
  void sleep(Runnable onWake) {
    // The agent adds and then looks for a sleeper, so one of the two sees the other.
    sleeper.set(onWake);
    if (!changed.isEmpty()) {
      wake();
    }
  }

  void stopSleeping() {
    sleeper.set(null);
  }

  /** Ends all watching. A Fetch that is waiting is answered with what there is. */
  void close() {
    closed = true;
    partitions.values().forEach(PartitionFetch::unwatch);
    wake();
  }

  private void add(List<FetchTopic> topics) {
    for (FetchTopic topic : topics) {
      for (FetchPartition wanted : topic.partitions()) {
        var key = new PartitionFetch.Key(topic.topicId(), topic.topic(), wanted.partition());
        PartitionFetch fetch = partitions.get(key);
        if (fetch == null) {
          fetch = new PartitionFetch(key, byId, wanted, this::onChange);
          fetch.setTurn(nextTurn++);
          partitions.put(key, fetch);
          heapBytes += heapBytesOf(key);
        }
        fetch.ask(wanted);
        due.add(fetch);
      }
    }
  }

  private void forget(PartitionFetch.Key key) {
    PartitionFetch fetch = partitions.remove(key);
    if (fetch != null) {
      fetch.unwatch();
      due.remove(fetch);
      heapBytes -= heapBytesOf(key);
    }
  }

  private static int heapBytesOf(PartitionFetch.Key key) {
    return PARTITION_BYTES + Character.BYTES * key.topic().length();
  }

  /** Runs on a data agent. */
  private void onChange(PartitionFetch fetch) {
    changed.add(fetch);
    wake();
  }

  private void wake() {
    Runnable task = sleeper.getAndSet(null);
    if (task != null && connection.isOpen()) {
      connection.eventLoop().execute(task);
    }
  }
}
