package io.penstock.link.wire;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.NetworkException;

/** Look-ups of offsets. A request names each of its partitions once. */
public final class OffsetApis {
  private static final int LIST_OFFSETS = 2;
  private static final int OFFSET_FOR_LEADER_EPOCH = 23;
  private static final int CONSUMER = -1;

  /** The result of a look-up by time. The offset is -1 if every record is older. */
  public record Found(long timestampMs, long offset, int leaderEpoch) {}

  /** Where an epoch ends in the leader's log. Both are -1 if the leader cannot tell. */
  public record EpochEnd(int leaderEpoch, long endOffset) {}

  /** A look-up by time. The timestamp may be -2 for the log's start or -1 for its end. */
  public record TimeQuery(int currentLeaderEpoch, long timestampMs) {}

  /** A look-up of where an epoch ends. */
  public record EpochQuery(int currentLeaderEpoch, int epoch) {}

  /** What a reply says of each partition. */
  public static final class Answers<R> {
    private final Map<TopicPartition, R> results = new HashMap<>();
    private final Map<TopicPartition, Short> errors = new HashMap<>();

    /** Throws the partition's error. */
    public R of(TopicPartition partition) {
      R result = results.get(partition);
      Short error = errors.get(partition);
      if (error != null) {
        throw ErrorCodes.forPartition(error, partition);
      } else if (result == null) {
        throw new NetworkException("The broker's reply does not answer for " + partition);
      }
      return result;
    }
  }

  private record Answer<R>(int index, short error, R result) {}

  private OffsetApis() {}

  /** ListOffsets v7. */
  public static Call<Answers<Found>> listOffsets(
      Map<TopicPartition, TimeQuery> queries, boolean readCommitted) {
    WireWriter out = new WireWriter().int32(CONSUMER).bool(readCommitted);
    write(out, queries, query -> out.int32(query.currentLeaderEpoch()).int64(query.timestampMs()));
    return new Call<>(LIST_OFFSETS, 7, out.finish(), in -> read(in, () -> readFound(in)));
  }

  /** OffsetForLeaderEpoch v4. The replica id is -1 for a consumer. */
  public static Call<Answers<EpochEnd>> endsOfEpochs(
      Map<TopicPartition, EpochQuery> queries, int replicaId) {
    WireWriter out = new WireWriter().int32(replicaId);
    write(out, queries, query -> out.int32(query.currentLeaderEpoch()).int32(query.epoch()));
    return new Call<>(
        OFFSET_FOR_LEADER_EPOCH, 4, out.finish(), in -> read(in, () -> readEpochEnd(in)));
  }

  /** {@link #listOffsets} for one partition, whose error is thrown. */
  public static Call<Found> listOffset(
      TopicPartition partition, int currentLeaderEpoch, long timestampMs, boolean readCommitted) {
    var query = new TimeQuery(currentLeaderEpoch, timestampMs);
    Call<Answers<Found>> call = listOffsets(Map.of(partition, query), readCommitted);
    return new Call<>(
        call.apiKey(),
        call.version(),
        call.body(),
        call.parser().andThen(all -> all.of(partition)));
  }

  private static <Q> void write(
      WireWriter out, Map<TopicPartition, Q> queries, Consumer<Q> fields) {
    Map<String, List<TopicPartition>> topics =
        queries.keySet().stream().collect(Collectors.groupingBy(TopicPartition::topic));
    out.count(topics.size());
    topics.forEach(
        (topic, partitions) -> {
          out.string(topic).count(partitions.size());
          for (TopicPartition partition : partitions) {
            out.int32(partition.partition());
            fields.accept(Objects.requireNonNull(queries.get(partition)));
            out.end();
          }
          out.end();
        });
    out.end();
  }

  private static <R> Answers<R> read(WireReader in, Supplier<Answer<R>> fields) {
    in.int32(); // throttle time
    var answers = new Answers<R>();
    in.forEach(
        () -> {
          String topic = in.string();
          in.forEach(
              () -> {
                Answer<R> answer = fields.get();
                var partition = new TopicPartition(topic, answer.index());
                if (answer.error() == ErrorCodes.NONE) {
                  answers.results.put(partition, answer.result());
                } else {
                  answers.errors.put(partition, answer.error());
                }
                in.end();
              });
          in.end();
        });
    return answers;
  }

  private static Answer<Found> readFound(WireReader in) {
    return new Answer<>(in.int32(), in.int16(), new Found(in.int64(), in.int64(), in.int32()));
  }

  private static Answer<EpochEnd> readEpochEnd(WireReader in) {
    short error = in.int16();
    return new Answer<>(in.int32(), error, new EpochEnd(in.int32(), in.int64()));
  }
}
