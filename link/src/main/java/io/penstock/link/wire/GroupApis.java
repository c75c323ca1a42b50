package io.penstock.link.wire;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnstableOffsetCommitException;
import org.jspecify.annotations.Nullable;

/** Storing and fetching a group's offsets. The first error of any partition is thrown. */
public final class GroupApis {
  private static final int OFFSET_COMMIT = 8;
  private static final int OFFSET_FETCH = 9;
  private static final short UNSTABLE_OFFSET_COMMIT = 88;

  private GroupApis() {}

  /**
   * OffsetCommit v8, or v9 where the consumer protocol demands it, since older Kafka brokers have
   * no v9. Yields the offsets.
   */
  public static Call<Map<TopicPartition, OffsetAndMetadata>> commit(
      ConsumerGroupMetadata member,
      boolean serverAssigned,
      Map<TopicPartition, OffsetAndMetadata> offsets) {
    WireWriter out = new WireWriter().string(member.groupId()).int32(member.generationId());
    out.string(member.memberId()).string(member.groupInstanceId().orElse(null));
    writeOffsets(out, offsets);
    return new Call<>(
        OFFSET_COMMIT,
        serverAssigned ? 9 : 8,
        out.end().finish(),
        in -> {
          readTopics(in, partition -> check(in.int16(), partition));
          return offsets;
        });
  }

  /** OffsetFetch v7. A partition with no commit maps to null, as Kafka's consumer has it. */
  public static Call<Map<TopicPartition, @Nullable OffsetAndMetadata>> committed(
      String group, Collection<TopicPartition> partitions) {
    WireWriter out = new WireWriter().string(group);
    writeTopics(out, partitions, partition -> out.int32(partition.partition()));
    out.bool(true); // Wait out the commits of open transactions.
    return new Call<>(
        OFFSET_FETCH,
        7,
        out.end().finish(),
        in -> {
          Map<TopicPartition, @Nullable OffsetAndMetadata> offsets = new HashMap<>();
          readTopics(in, partition -> offsets.put(partition, readOffset(in, partition)));
          short error = in.int16();
          if (error != ErrorCodes.NONE) {
            throw ErrorCodes.toException(error, "Cannot fetch the offsets of group " + group);
          }
          return offsets;
        });
  }

  private static @Nullable OffsetAndMetadata readOffset(WireReader in, TopicPartition partition) {
    long offset = in.int64();
    int epoch = in.int32();
    String metadata = in.string();
    check(in.int16(), partition);
    return offset < 0
        ? null
        : new OffsetAndMetadata(
            offset, epoch < 0 ? Optional.empty() : Optional.of(epoch), metadata);
  }

  static void writeOffsets(WireWriter out, Map<TopicPartition, OffsetAndMetadata> offsets) {
    writeTopics(
        out,
        offsets.keySet(),
        partition -> {
          OffsetAndMetadata offset = requireNonNull(offsets.get(partition));
          out.int32(partition.partition()).int64(offset.offset());
          out.int32(offset.leaderEpoch().orElse(-1)).string(offset.metadata()).end();
        });
  }

  static void writeTopics(
      WireWriter out, Collection<TopicPartition> partitions, Consumer<TopicPartition> writer) {
    Map<String, List<TopicPartition>> topics =
        partitions.stream().collect(Collectors.groupingBy(TopicPartition::topic));
    out.count(topics.size());
    topics.forEach(
        (topic, ofTopic) -> {
          out.string(topic).count(ofTopic.size());
          ofTopic.forEach(writer);
          out.end();
        });
  }

  static void readTopics(WireReader in, Consumer<TopicPartition> reader) {
    in.int32(); // throttle time
    in.forEach(
        () -> {
          String topic = in.string();
          in.forEach(
              () -> {
                reader.accept(new TopicPartition(topic, in.int32()));
                in.end();
              });
          in.end();
        });
  }

  private static void check(short error, TopicPartition partition) {
    if (error == UNSTABLE_OFFSET_COMMIT) {
      throw new UnstableOffsetCommitException("A transaction is committing " + partition);
    } else if (error != ErrorCodes.NONE) {
      throw ErrorCodes.forPartition(error, partition);
    }
  }
}
