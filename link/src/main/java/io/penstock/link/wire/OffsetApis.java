package io.penstock.link.wire;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.NetworkException;

/** Look-ups of one partition's offsets. An error for the partition is thrown. */
public final class OffsetApis {
  private static final int LIST_OFFSETS = 2;
  private static final int OFFSET_FOR_LEADER_EPOCH = 23;
  private static final int CONSUMER = -1;

  /** The result of a look-up by time. The offset is -1 if every record is older. */
  public record Found(long timestampMs, long offset, int leaderEpoch) {}

  /** Where an epoch ends in the leader's log. Both are -1 if the leader cannot tell. */
  public record EpochEnd(int leaderEpoch, long endOffset) {}

  private OffsetApis() {}

  /** ListOffsets v7. The timestamp may be -2 for the log's start or -1 for its end. */
  public static Call<Found> listOffset(
      TopicPartition partition, int currentLeaderEpoch, long timestampMs, boolean readCommitted) {
    WireWriter out = new WireWriter().int32(CONSUMER).bool(readCommitted);
    out.count(1).string(partition.topic()).count(1);
    out.int32(partition.partition()).int32(currentLeaderEpoch).int64(timestampMs).end().end().end();
    return new Call<>(
        LIST_OFFSETS,
        7,
        out.finish(),
        in ->
            onlyPartition(
                in,
                partition,
                () -> {
                  in.int32(); // index
                  check(in.int16(), partition);
                  return new Found(in.int64(), in.int64(), in.int32());
                }));
  }

  /** OffsetForLeaderEpoch v4. The replica id is -1 for a consumer. */
  public static Call<EpochEnd> endOfEpoch(
      TopicPartition partition, int replicaId, int currentLeaderEpoch, int epoch) {
    WireWriter out = new WireWriter().int32(replicaId);
    out.count(1).string(partition.topic()).count(1);
    out.int32(partition.partition()).int32(currentLeaderEpoch).int32(epoch).end().end().end();
    return new Call<>(
        OFFSET_FOR_LEADER_EPOCH,
        4,
        out.finish(),
        in ->
            onlyPartition(
                in,
                partition,
                () -> {
                  check(in.int16(), partition);
                  in.int32(); // index
                  return new EpochEnd(in.int32(), in.int64());
                }));
  }

  private static <R> R onlyPartition(WireReader in, TopicPartition partition, Supplier<R> parser) {
    in.int32(); // throttle time
    List<R> results = new ArrayList<>();
    in.forEach(
        () -> {
          in.string();
          in.forEach(
              () -> {
                results.add(parser.get());
                in.end();
              });
          in.end();
        });
    if (results.size() != 1) {
      throw new NetworkException("The broker's reply does not answer for " + partition);
    }
    return results.getFirst();
  }

  private static void check(short error, TopicPartition partition) {
    if (error != ErrorCodes.NONE) {
      throw ErrorCodes.forPartition(error, partition);
    }
  }
}
