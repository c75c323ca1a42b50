package io.penstock.operations.cluster;

import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** How far one set of offsets is ahead of another. Null if no partition is in both. */
public final class OffsetGains {
  private OffsetGains() {}

  public static @Nullable Long perSecond(
      Collection<TopicPartition> partitions,
      Map<TopicPartition, Long> from,
      Map<TopicPartition, Long> to,
      long elapsedNs) {
    Long records = total(partitions, from, to);
    return records == null || elapsedNs <= 0
        ? null
        : Long.valueOf(Math.round(records * 1e9 / elapsedNs));
  }

  public static @Nullable Long total(
      Collection<TopicPartition> partitions,
      Map<TopicPartition, Long> from,
      Map<TopicPartition, Long> to) {
    Long sum = null;
    for (TopicPartition partition : partitions) {
      Long start = from.get(partition);
      Long end = to.get(partition);
      if (start != null && end != null) {
        sum = Objects.requireNonNullElse(sum, 0L) + Math.max(0, end - start);
      }
    }
    return sum;
  }
}
