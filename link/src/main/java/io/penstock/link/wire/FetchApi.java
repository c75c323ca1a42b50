package io.penstock.link.wire;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;

/** Fetch v15, the first version that carries a follower's broker epoch. */
public final class FetchApi {
  /** The session id of a Fetch that continues none, and of a reply that grants none. */
  public static final int NO_SESSION = 0;

  /** The epoch of a Fetch that names all its partitions, and asks for a session. */
  public static final int OPENING_EPOCH = 0;

  private static final Session ALONE = new Session(NO_SESSION, -1, List.of());

  /** FETCH_SESSION_ID_NOT_FOUND, INVALID_FETCH_SESSION_EPOCH and FETCH_SESSION_TOPIC_ID_ERROR. */
  private static final Set<Integer> SESSION_ERRORS = Set.of(70, 71, 106);

  static final int KEY = 1;
  private static final int REPLICA_STATE_TAG = 1;
  private static final int REPLICA_STATE_BYTES = Integer.BYTES + Long.BYTES + 1;

  /** A partition, as Fetch names it. */
  public record Key(Uuid topicId, int partition) {}

  /** Where to read a partition. */
  public record Want(Key key, int leaderEpoch, long offset, int maxBytes) {}

  /** What applies to a whole request. The replica id is -1 for a consumer. */
  public record Options(
      int replicaId,
      long brokerEpoch,
      int maxWaitMs,
      int minBytes,
      int maxBytes,
      boolean readCommitted,
      String rack) {
    /** For a reader in no rack. */
    public Options(
        int replicaId,
        long brokerEpoch,
        int maxWaitMs,
        int minBytes,
        int maxBytes,
        boolean readCommitted) {
      this(replicaId, brokerEpoch, maxWaitMs, minBytes, maxBytes, readCommitted, "");
    }
  }

  /** A Fetch's place in its session, and the partitions that leave the session. */
  public record Session(int id, int epoch, List<Key> forgotten) {}

  /**
   * A reply. Within a session it leaves out the partitions that have nothing new.
   *
   * @param sessionLost whether the Fetch was refused, since the broker has no such session
   */
  public record Reply(int sessionId, boolean sessionLost, Map<Key, Result> results) {}

  /** A transaction that was aborted. */
  public record Aborted(long producerId, long firstOffset) {}

  /**
   * One partition's answer. The last batch in {@code records} may be cut short.
   *
   * @param preferredReplica the follower to read instead, or -1
   */
  public record Result(
      short errorCode,
      long highWatermark,
      long lastStableOffset,
      long logStartOffset,
      List<Aborted> aborted,
      int preferredReplica,
      ByteBuffer records) {}

  private FetchApi() {}

  /** A Fetch without a session. */
  public static Call<Reply> call(Options options, List<Want> wants) {
    return call(options, ALONE, wants);
  }

  /** The broker fills its first reply in the order of {@code wants}, topic by topic. */
  public static Call<Reply> call(Options options, Session session, List<Want> wants) {
    Map<Uuid, List<Want>> byTopic = byTopic(wants, Want::key);
    WireWriter out = new WireWriter();
    out.int32(options.maxWaitMs()).int32(options.minBytes()).int32(options.maxBytes());
    out.bool(options.readCommitted()).int32(session.id()).int32(session.epoch());
    out.count(byTopic.size());
    byTopic.forEach(
        (topicId, ofTopic) -> {
          out.uuid(topicId).count(ofTopic.size());
          for (Want want : ofTopic) {
            out.int32(want.key().partition()).int32(want.leaderEpoch()).int64(want.offset());
            out.int32(-1).int64(-1); // no last fetched epoch or log start
            out.int32(want.maxBytes()).end();
          }
          out.end();
        });
    Map<Uuid, List<Key>> forgotten = byTopic(session.forgotten(), key -> key);
    out.count(forgotten.size());
    forgotten.forEach(
        (topicId, ofTopic) -> {
          out.uuid(topicId).count(ofTopic.size());
          ofTopic.forEach(key -> out.int32(key.partition()));
          out.end();
        });
    out.string(options.rack());
    if (options.replicaId() == -1) {
      out.end();
    } else {
      out.unsignedVarint(1).unsignedVarint(REPLICA_STATE_TAG).unsignedVarint(REPLICA_STATE_BYTES);
      out.int32(options.replicaId()).int64(options.brokerEpoch()).end();
    }
    return new Call<>(KEY, 15, out.finish(), FetchApi::readReply);
  }

  static <T> Map<Uuid, List<T>> byTopic(List<T> items, Function<T, Key> keyOf) {
    Map<Uuid, List<T>> byTopic = new LinkedHashMap<>();
    for (T item : items) {
      byTopic.computeIfAbsent(keyOf.apply(item).topicId(), topicId -> new ArrayList<>()).add(item);
    }
    return byTopic;
  }

  private static Reply readReply(WireReader in) {
    in.int32(); // throttle time
    short error = in.int16();
    if (SESSION_ERRORS.contains((int) error)) {
      return new Reply(NO_SESSION, true, Map.of());
    } else if (error != ErrorCodes.NONE) {
      throw ErrorCodes.toException(error, "The broker refused a fetch");
    }
    int sessionId = in.int32();
    Map<Key, Result> results = new LinkedHashMap<>();
    in.forEach(
        () -> {
          Uuid topicId = in.uuid();
          in.forEach(() -> results.put(new Key(topicId, in.int32()), readResult(in)));
          in.end();
        });
    return new Reply(sessionId, false, results);
  }

  private static Result readResult(WireReader in) {
    short error = in.int16();
    long highWatermark = in.int64();
    long lastStableOffset = in.int64();
    long logStartOffset = in.int64();
    List<Aborted> aborted =
        in.array(
            () -> {
              Aborted transaction = new Aborted(in.int64(), in.int64());
              in.end();
              return transaction;
            });
    int preferred = in.int32();
    ByteBuffer records = in.bytes();
    in.end();
    return new Result(
        error, highWatermark, lastStableOffset, logStartOffset, aborted, preferred, records);
  }
}
