package io.penstock.console.topics;

import static java.util.stream.Collectors.joining;

import io.penstock.console.page.Account;
import io.penstock.console.page.Listing;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.topic.TopicDetails;
import io.penstock.operations.topic.TopicDetails.Partition;
import java.util.List;

/** A topic's partitions, with their replicas, offsets and sizes. */
public record PartitionsPage(TopicDetails topic, Listing<Partition> partitions) {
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
    return WebReply.page(
        topic.topic(), "topics/partitions.jte", new PartitionsPage(topic, partitions));
  }

  static TopicDetails fetch(WebRequest request) throws Exception {
    return TopicDetails.fetch(
        request.admin(), request.path("topic"), /* allConfigs= */ false, Account.DETAIL_WAIT);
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
