package io.penstock.link.wire;

import io.penstock.link.Acknowledgement.Run;
import io.penstock.link.Delivery.Range;
import io.penstock.link.ShareLink.Worker;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.NetworkException;
import org.jspecify.annotations.Nullable;

/** A share group's requests, in the versions of Kafka 4.2, which brought renewals. */
public final class ShareApis {
  /** The epoch with which a member joins, or a session opens. */
  public static final int OPENING_EPOCH = 0;

  /** The epoch with which a member leaves, or a session ends. */
  public static final int FINAL_EPOCH = -1;

  private static final int HEARTBEAT = 76;
  static final int FETCH = 78;
  private static final int ACKNOWLEDGE = 79;
  private static final int VERSION = 2;

  /** SHARE_SESSION_NOT_FOUND, INVALID_SHARE_SESSION_EPOCH and SHARE_SESSION_LIMIT_REACHED. */
  private static final List<Integer> SESSION_ERRORS = List.of(122, 123, 133);

  /**
   * A coordinator's answer to a heartbeat.
   *
   * @param assignment the partitions of each topic id, or null if they are as before
   */
  public record Standing(
      int memberEpoch, int intervalMs, @Nullable Map<Uuid, List<Integer>> assignment) {}

  /** How much one ShareFetch asks for. */
  public record Limits(int maxWaitMs, int minBytes, int maxBytes, int maxRecords) {}

  /** Kafka's error code, 0 for success, and the broker's words or an empty string. */
  public record Verdict(short errorCode, String message) {}

  /** One partition's answer. The last batch in {@code records} may be cut short. */
  public record Result(
      Verdict fetched, Verdict acknowledged, ByteBuffer records, List<Range> acquired) {}

  /** The reply to either request of a session. The time-out is 0 or less if it names none. */
  public record Reply(int lockTimeoutMs, Map<FetchApi.Key, Result> results) {}

  private static final Verdict FINE = new Verdict(ErrorCodes.NONE, "");

  private ShareApis() {}

  /** ApiVersions v3. Yields whether the broker serves these requests. */
  public static Call<Boolean> areServed() {
    WireWriter out = new WireWriter().string("penstock").string(SessionApis.softwareVersion());
    return new Call<>(
        SessionApis.API_VERSIONS,
        3,
        out.end().finish(),
        in -> {
          in.int16(); // A broker that refuses this version lists no ShareFetch either.
          return in.array(() -> readWhetherFetch(in)).contains(true);
        });
  }

  private static boolean readWhetherFetch(WireReader in) {
    short key = in.int16();
    short oldest = in.int16();
    short newest = in.int16();
    in.end();
    return key == FETCH && oldest <= VERSION && VERSION <= newest;
  }

  /** ShareGroupHeartbeat v1. With topics, the reply names the whole assignment. */
  public static Call<Standing> heartbeat(
      Worker worker, int memberEpoch, @Nullable String rack, @Nullable Collection<String> topics) {
    WireWriter out = start(worker, memberEpoch).string(rack);
    out.count(topics == null ? -1 : topics.size());
    if (topics != null) {
      topics.forEach(out::string);
    }
    return new Call<>(
        HEARTBEAT,
        1,
        out.end().finish(),
        in -> {
          check(in, worker);
          in.string(); // member id
          return new Standing(in.int32(), in.int32(), in.int8() < 0 ? null : readAssignment(in));
        });
  }

  private static Map<Uuid, List<Integer>> readAssignment(WireReader in) {
    Map<Uuid, List<Integer>> assignment = new HashMap<>();
    in.forEach(
        () -> {
          assignment.put(in.uuid(), in.array(in::int32));
          in.end();
        });
    return assignment;
  }

  /**
   * ShareFetch. Every partition that it names joins the session, unless it is also forgotten.
   *
   * @param partitions each with its acknowledgements, if any, of which none renews
   */
  public static Call<Reply> fetch(
      Worker worker,
      int epoch,
      Limits limits,
      Map<FetchApi.Key, List<Run>> partitions,
      List<FetchApi.Key> forgotten) {
    WireWriter out = start(worker, epoch);
    out.int32(limits.maxWaitMs()).int32(limits.minBytes()).int32(limits.maxBytes());
    out.int32(limits.maxRecords()).int32(limits.maxRecords()); // The second is the batch size.
    out.bool(worker.strictLimit()).bool(false);
    writePartitions(out, partitions);
    Map<Uuid, List<FetchApi.Key>> byTopic = FetchApi.byTopic(forgotten, key -> key);
    out.count(byTopic.size());
    byTopic.forEach(
        (topicId, ofTopic) -> {
          out.uuid(topicId).count(ofTopic.size());
          ofTopic.forEach(key -> out.int32(key.partition()));
          out.end();
        });
    return new Call<>(
        FETCH, VERSION, out.end().finish(), in -> readReply(in, worker, () -> readFetched(in)));
  }

  /** ShareAcknowledge. */
  public static Call<Reply> acknowledge(
      Worker worker, int epoch, boolean renews, Map<FetchApi.Key, List<Run>> partitions) {
    WireWriter out = start(worker, epoch).bool(renews);
    writePartitions(out, partitions);
    return new Call<>(
        ACKNOWLEDGE,
        VERSION,
        out.end().finish(),
        in -> readReply(in, worker, () -> readAcknowledged(in)));
  }

  private static WireWriter start(Worker worker, int epoch) {
    return new WireWriter().string(worker.groupId()).string(worker.memberId()).int32(epoch);
  }

  private static void writePartitions(WireWriter out, Map<FetchApi.Key, List<Run>> partitions) {
    var byTopic = FetchApi.byTopic(new ArrayList<>(partitions.entrySet()), Map.Entry::getKey);
    out.count(byTopic.size());
    byTopic.forEach(
        (topicId, ofTopic) -> {
          out.uuid(topicId).count(ofTopic.size());
          for (Map.Entry<FetchApi.Key, List<Run>> partition : ofTopic) {
            out.int32(partition.getKey().partition()).count(partition.getValue().size());
            for (Run run : partition.getValue()) {
              out.int64(run.firstOffset()).int64(run.lastOffset()).count(1).int8(run.type()).end();
            }
            out.end();
          }
          out.end();
        });
  }

  private static Reply readReply(WireReader in, Worker worker, Supplier<Result> result) {
    check(in, worker);
    int lockTimeoutMs = in.int32();
    Map<FetchApi.Key, Result> results = new LinkedHashMap<>();
    in.forEach(
        () -> {
          Uuid topicId = in.uuid();
          in.forEach(
              () -> {
                results.put(new FetchApi.Key(topicId, in.int32()), result.get());
                in.end();
              });
          in.end();
        });
    return new Reply(lockTimeoutMs, results);
  }

  private static Result readFetched(WireReader in) {
    Verdict fetched = readVerdict(in);
    Verdict acknowledged = readVerdict(in);
    skipLeader(in);
    ByteBuffer records = in.bytes();
    List<Range> acquired =
        in.array(
            () -> {
              Range range = new Range(in.int64(), in.int64(), in.int16());
              in.end();
              return range;
            });
    return new Result(fetched, acknowledged, records, acquired);
  }

  private static Result readAcknowledged(WireReader in) {
    Verdict acknowledged = readVerdict(in);
    skipLeader(in);
    return new Result(FINE, acknowledged, ByteBuffer.allocate(0), List.of());
  }

  private static Verdict readVerdict(WireReader in) {
    return new Verdict(in.int16(), in.string());
  }

  /** The metadata names the new leader too. */
  private static void skipLeader(WireReader in) {
    in.int64();
    in.end();
  }

  private static void check(WireReader in, Worker worker) {
    in.int32(); // throttle time
    Verdict verdict = readVerdict(in);
    short error = verdict.errorCode();
    if (error != ErrorCodes.NONE) {
      String message =
          "Share group %s: %s"
              .formatted(
                  worker.groupId(),
                  verdict.message().isEmpty() ? ErrorCodes.explain(error) : verdict.message());
      // To the application a lost session is a lost connection, as it is with Kafka's client.
      throw SESSION_ERRORS.contains((int) error)
          ? new NetworkException(message)
          : ErrorCodes.toException(error, message);
    }
  }
}
