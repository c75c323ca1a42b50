package io.penstock.console.topics;

import static java.util.stream.Collectors.joining;

import io.penstock.console.page.Account;
import io.penstock.console.page.Listing;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.group.PartitionEnds;
import io.penstock.operations.topic.TopicDetails;
import io.penstock.operations.topic.TopicDetails.Partition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * A topic's partitions, with their replicas, offsets and sizes.
 *
 * @param held what open transactions hold back, in the partitions of this page
 */
public record PartitionsPage(
    TopicDetails topic, Listing<Partition> partitions, Map<TopicPartition, Long> held) {
  /** The page with a partition's row, whose id is {@code partition-N}. */
  public static Url url(TopicPartition partition) {
    return Listing.pageWith(partition.partition(), Url.of("topics", partition.topic()));
  }

  static WebReply show(WebRequest request) throws Exception {
    TopicDetails topic = fetch(request);
    var partitions =
        Listing.of(request, "partition", topic.partitions())
            .number("Partition", Partition::partition)
            .text("State", PartitionsPage::state)
            .number("Leader", Partition::leader)
            .plain("Replicas on")
            .plain("In sync on")
            .number("First offset", Partition::startOffset)
            .number("Next offset", Partition::endOffset)
            .number("Records", Partition::records)
            .number("Size", p -> p.sizeBytes() == null ? null : p.sizeBytes().bytes());
    Map<TopicPartition, Long> ends = new HashMap<>();
    for (Partition shown : partitions.rows()) {
      if (shown.endOffset() != null) {
        ends.put(new TopicPartition(topic.topic(), shown.partition()), shown.endOffset());
      }
    }
    var held = PartitionEnds.heldBack(request.admin(), ends, Account.DETAIL_WAIT);
    return WebReply.page(
        topic.topic(), "topics/partitions.jte", new PartitionsPage(topic, partitions, held));
  }

  static TopicDetails fetch(WebRequest request) throws Exception {
    return TopicDetails.withoutConfigs(request.admin(), request.path("topic"), Account.DETAIL_WAIT);
  }

  public static String state(Partition partition) {
    return partition.leader() == null
        ? "offline"
        : isWell(partition) ? "well" : "short of replicas";
  }

  public static String tone(Partition partition) {
    return partition.leader() == null ? "bad" : isWell(partition) ? "good" : "warn";
  }

  public static String brokers(List<Integer> ids) {
    return ids.isEmpty() ? "none" : ids.stream().map(String::valueOf).collect(joining(", "));
  }

  public long unwell() {
    return topic.partitions().stream().filter(partition -> !isWell(partition)).count();
  }

  private static boolean isWell(Partition partition) {
    return partition.leader() != null && partition.inSync().size() >= partition.replicas().size();
  }
}
