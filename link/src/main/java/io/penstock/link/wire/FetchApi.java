package io.penstock.link.wire;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;

/** Fetch v15, the first version that carries a follower's broker epoch. It uses no session. */
public final class FetchApi {
  private static final int KEY = 1;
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
      boolean readCommitted) {}

  /** A transaction that was aborted. */
  public record Aborted(long producerId, long firstOffset) {}

  /** One partition's answer. The last batch in {@code records} may be cut short. */
  public record Result(
      short errorCode,
      long highWatermark,
      long lastStableOffset,
      long logStartOffset,
      List<Aborted> aborted,
      ByteBuffer records) {}

  private FetchApi() {}

  /** The broker fills its reply in the order of {@code wants}, topic by topic. */
  public static Call<Map<Key, Result>> call(Options options, List<Want> wants) {
    Map<Uuid, List<Want>> byTopic = new LinkedHashMap<>();
    for (Want want : wants) {
      byTopic.computeIfAbsent(want.key().topicId(), _ -> new ArrayList<>()).add(want);
    }
    WireWriter out = new WireWriter();
    out.int32(options.maxWaitMs()).int32(options.minBytes()).int32(options.maxBytes());
    out.bool(options.readCommitted()).int32(0).int32(-1); // no session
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
    out.count(0).string(""); // no forgotten topics or rack
    if (options.replicaId() == -1) {
      out.end();
    } else {
      out.unsignedVarint(1).unsignedVarint(REPLICA_STATE_TAG).unsignedVarint(REPLICA_STATE_BYTES);
      out.int32(options.replicaId()).int64(options.brokerEpoch()).end();
    }
    return new Call<>(KEY, 15, out.finish(), FetchApi::readReply);
  }

  private static Map<Key, Result> readReply(WireReader in) {
    in.int32(); // throttle time
    short error = in.int16();
    if (error != ErrorCodes.NONE) {
      throw ErrorCodes.toException(error, "The broker refused a fetch");
    }
    in.int32(); // session
    Map<Key, Result> results = new HashMap<>();
    in.forEach(
        () -> {
          Uuid topicId = in.uuid();
          in.forEach(() -> results.put(new Key(topicId, in.int32()), readResult(in)));
          in.end();
        });
    return results;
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
    in.int32(); // preferred replica
    ByteBuffer records = in.bytes();
    in.end();
    return new Result(error, highWatermark, lastStableOffset, logStartOffset, aborted, records);
  }
}
