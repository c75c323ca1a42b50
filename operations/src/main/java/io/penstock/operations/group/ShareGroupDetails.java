package io.penstock.operations.group;

import io.penstock.operations.ClusterQueries;
import io.penstock.operations.DirectCall;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ShareGroupDescription;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData.DescribeShareGroupOffsetsRequestGroup;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponseGroup;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsResponseData.DescribeShareGroupOffsetsResponsePartition;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.types.RawTaggedField;
import org.jspecify.annotations.Nullable;

/** A share group's progress in each partition, and its workers. */
public record ShareGroupDetails(
    String group,
    String state,
    String type,
    int members,
    long lag,
    long inFlight,
    List<Partition> partitions,
    List<Worker> workers) {
  /** The tagged field in which Penstock counts a partition's records in flight. */
  private static final int IN_FLIGHT_TAG = 32_000;

  private static final short OFFSETS_VERSION = 1;

  public record Partition(
      String topic,
      int partition,
      @Nullable Long startOffset,
      @Nullable Long lag,
      @Nullable Long inFlight,
      long workers) {}

  public record Worker(String memberId, String clientId, String host, List<String> partitions) {}

  public static ShareGroupDetails fetch(Admin admin, Map<String, Object> settings, String groupId)
      throws ExecutionException, InterruptedException {
    ShareGroupDescription group = describe(admin, groupId);
    List<Partition> rows = new ArrayList<>();
    for (var topic : offsets(settings, group).topics()) {
      for (var each : topic.partitions()) {
        var id = new TopicPartition(topic.topicName(), each.partitionIndex());
        rows.add(
            new Partition(
                id.topic(),
                id.partition(),
                each.startOffset() < 0 ? null : each.startOffset(),
                each.lag() < 0 ? null : each.lag(),
                inFlight(each),
                group.members().stream()
                    .filter(member -> member.assignment().topicPartitions().contains(id))
                    .count()));
      }
    }
    List<Worker> workers =
        group.members().stream()
            .map(
                member ->
                    new Worker(
                        member.consumerId(),
                        member.clientId(),
                        member.host(),
                        member.assignment().topicPartitions().stream()
                            .sorted(ClusterQueries.PARTITION_ORDER)
                            .map(TopicPartition::toString)
                            .toList()))
            .sorted(Comparator.comparing(Worker::clientId).thenComparing(Worker::memberId))
            .toList();
    return new ShareGroupDetails(
        groupId,
        group.groupState().toString(),
        GroupMembers.nameOf(GroupType.SHARE),
        workers.size(),
        rows.stream().mapToLong(row -> Objects.requireNonNullElse(row.lag(), 0L)).sum(),
        rows.stream().mapToLong(row -> Objects.requireNonNullElse(row.inFlight(), 0L)).sum(),
        rows,
        workers);
  }

  static ShareGroupDescription describe(Admin admin, String group)
      throws ExecutionException, InterruptedException {
    return admin.describeShareGroups(List.of(group)).all().get().values().iterator().next();
  }

  /** Kafka's admin client would drop the tagged field. */
  private static DescribeShareGroupOffsetsResponseGroup offsets(
      Map<String, Object> settings, ShareGroupDescription group)
      throws ExecutionException, InterruptedException {
    var everything =
        new DescribeShareGroupOffsetsRequestGroup().setGroupId(group.groupId()).setTopics(null);
    var request = new DescribeShareGroupOffsetsRequestData().setGroups(List.of(everything));
    var answer =
        DirectCall.ask(
                settings,
                group.coordinator(),
                request,
                OFFSETS_VERSION,
                DescribeShareGroupOffsetsResponseData::new)
            .groups()
            .getFirst();
    Errors.forCode(answer.errorCode()).maybeThrow();
    return answer;
  }

  private static @Nullable Long inFlight(DescribeShareGroupOffsetsResponsePartition partition) {
    for (RawTaggedField field : partition.unknownTaggedFields()) {
      if (field.tag() == IN_FLIGHT_TAG) {
        return ByteBuffer.wrap(field.data()).getLong();
      }
    }
    return null;
  }
}
