package io.penstock.operations.topic;

import static java.util.Objects.requireNonNull;

import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import io.penstock.operations.PartialAnswers;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;

/** A plan to delete a topic's oldest records. It holds offsets, so no later record goes with it. */
public record Trim(List<Cut> cuts) {
  /** Which records go. */
  public sealed interface Limit {}

  public record BeforeOffset(long offset) implements Limit {}

  /** Those before the first that is this new, so a newer one never goes. */
  public record BeforeTime(Instant time) implements Limit {}

  public record All() implements Limit {}

  /**
   * A partition's start, before and after.
   *
   * @param records the offsets between them, of which compaction and markers may have taken some
   */
  public record Cut(String topic, int partition, long from, long to, long records) {
    TopicPartition topicPartition() {
      return new TopicPartition(topic, partition);
    }
  }

  /** Changes nothing. No {@code numbers} means every partition. */
  public static Trim plan(Admin admin, String name, List<Integer> numbers, Limit limit)
      throws ExecutionException, InterruptedException {
    TopicDescription topic = ClusterQueries.topic(admin, name);
    if (limit instanceof BeforeOffset && numbers.isEmpty() && topic.partitions().size() > 1) {
      throw new CommandException(
          "each partition of %s has its own offsets; pass --partition".formatted(name));
    }
    List<TopicPartition> partitions = ClusterQueries.partitions(topic, numbers);
    Set<TopicPartition> led = new HashSet<>(ClusterQueries.ledPartitions(topic));
    for (TopicPartition partition : partitions) {
      if (!led.contains(partition)) {
        throw new CommandException(
            partition + " is offline; name the others with --partition, or bring it back first");
      }
    }
    var starts = ClusterQueries.offsets(admin, partitions, OffsetSpec.earliest());
    var ends =
        ClusterQueries.offsets(
            admin,
            partitions,
            limit instanceof BeforeTime(Instant time)
                ? OffsetSpec.forTimestamp(time.toEpochMilli())
                : OffsetSpec.latest());
    List<Cut> cuts = new ArrayList<>();
    for (TopicPartition partition : partitions) {
      long from = requireNonNull(starts.get(partition));
      long end = requireNonNull(ends.get(partition));
      long wanted = limit instanceof BeforeOffset(long offset) ? offset : end;
      // Taking the nearest offset would let a slip of the finger empty the partition.
      if (wanted < 0 || wanted > end) {
        throw new CommandException(
            "%s has no offset %d; give %d to %d".formatted(partition, wanted, from, end));
      }
      long to = Math.max(from, wanted);
      cuts.add(new Cut(name, partition.partition(), from, to, to - from));
    }
    return new Trim(cuts);
  }

  public long records() {
    return cuts.stream().mapToLong(Cut::records).sum();
  }

  /** Deletes the records. Partitions succeed or fail one by one, so this returns the failures. */
  public Map<Cut, Throwable> apply(Admin admin) throws InterruptedException {
    Map<TopicPartition, RecordsToDelete> request = new HashMap<>();
    for (Cut cut : cuts) {
      if (cut.records() > 0) {
        request.put(cut.topicPartition(), RecordsToDelete.beforeOffset(cut.to()));
      }
    }
    var answers = admin.deleteRecords(request).lowWatermarks();
    Map<Cut, Throwable> failures = new LinkedHashMap<>();
    for (Cut cut : cuts) {
      var answer = answers.get(cut.topicPartition());
      if (answer != null) {
        PartialAnswers.failure(answer).ifPresent(failure -> failures.put(cut, failure));
      }
    }
    return failures;
  }
}
