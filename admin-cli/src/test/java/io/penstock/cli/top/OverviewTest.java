package io.penstock.cli.top;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.operations.cluster.Sample;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.junit.jupiter.api.Test;

class OverviewTest {
  private static final Node NODE = new Node(1, "host", 9092);
  private static final TopicPartition FIRST = new TopicPartition("t", 0);
  private static final TopicPartition SECOND = new TopicPartition("t", 1);

  @Test
  void ratesCountOnlyPartitionsThatBothSamplesKnow() {
    Sample before = sample(0, Map.of(FIRST, 100L), Map.of("g", Map.of(FIRST, 10L)));
    Sample now = sample(2, Map.of(FIRST, 300L, SECOND, 5000L), Map.of("g", Map.of(FIRST, 50L)));

    Overview frame = Overview.between(before, now);

    assertThat(frame.topics()).containsExactly(new Overview.Topic("t", 2, 0, 0, 100L));
    assertThat(frame.groups()).containsExactly(new Overview.Group(250L, 20L, "g"));
  }

  @Test
  void aShortScreenKeepsTheGroupsThatLagMost() {
    Map<String, Map<TopicPartition, Long>> groups = new HashMap<>();
    for (long offset = 0; offset < 50; offset++) {
      groups.put("at-" + offset, Map.of(FIRST, offset));
    }
    Sample sample = sample(0, Map.of(FIRST, 100L), groups);
    Overview frame = Overview.between(sample, sample);

    assertThat(frame.render(20))
        .hasLineCount(20)
        .contains("at-0\n", "at-8\n", "and 41 more", "Broker 1: down");
    assertThat(frame.render(2)).hasLineCount(2);
    assertThat(frame.render(Integer.MAX_VALUE)).contains("at-49\n").doesNotContain("more");
  }

  private static Sample sample(
      int seconds, Map<TopicPartition, Long> ends, Map<String, Map<TopicPartition, Long>> groups) {
    var partitions =
        Stream.of(0, 1)
            .map(i -> new TopicPartitionInfo(i, NODE, List.of(NODE), List.of(NODE)))
            .toList();
    return new Sample(
        TimeUnit.SECONDS.toNanos(seconds),
        List.of(new Sample.Broker(NODE, null, "down")),
        List.of(new TopicDescription("t", false, partitions)),
        ends,
        groups);
  }
}
