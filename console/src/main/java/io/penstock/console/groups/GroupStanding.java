package io.penstock.console.groups;

import io.penstock.console.page.Account;
import io.penstock.console.page.Figures;
import io.penstock.operations.group.GroupDetails;
import io.penstock.operations.group.GroupMembers;
import io.penstock.operations.group.PartitionEnds;
import io.penstock.operations.group.ShareGroupDetails;
import io.penstock.operations.transaction.TransactionStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Where a group of consumers or workers stands in each partition, and what holds it back.
 *
 * @param holders the open transactions in its partitions that the user may describe
 */
public record GroupStanding(String kind, List<Row> rows, List<TransactionStatus> holders) {
  /**
   * One partition.
   *
   * @param offset the committed offset, or a share group's start
   * @param heldBack the offsets at its end that wait for an open transaction
   * @param readers the client that owns it, or how many workers share it; null if nobody reads it
   */
  public record Row(
      TopicPartition partition,
      @Nullable Long offset,
      @Nullable Long end,
      @Nullable Long lag,
      @Nullable Long inFlight,
      long heldBack,
      @Nullable String readers) {}

  static GroupStanding fetch(Account account, String group, GroupMembers members)
      throws ExecutionException, InterruptedException {
    return members.type() == GroupType.SHARE
        ? ofWorkers(account, group)
        : ofConsumers(account.admin(), group, members);
  }

  /** Over the partitions where it is known; null if there are none. */
  public @Nullable Long total() {
    return sum(Row::lag);
  }

  public @Nullable Long inFlight() {
    return sum(Row::inFlight);
  }

  /** Partitions with an offset, but with no end to measure it against. */
  public long unmeasured() {
    return rows.stream().filter(row -> row.offset() != null && row.lag() == null).count();
  }

  /** Partitions that are behind, and that no member reads. */
  public long unread() {
    return rows.stream().filter(row -> row.readers() == null && lagOf(row) > 0).count();
  }

  public long held() {
    return rows.stream().filter(row -> row.heldBack() > 0).count();
  }

  /** By member id, the lag in the partitions that each reads, where any is known. */
  Map<String, Long> of(List<GroupMembers.Member> members) {
    Map<TopicPartition, @Nullable Long> lags = new HashMap<>();
    rows.forEach(row -> lags.put(row.partition(), row.lag()));
    Map<String, Long> sums = new HashMap<>();
    for (GroupMembers.Member member : members) {
      member.partitions().stream()
          .map(lags::get)
          .filter(Objects::nonNull)
          .forEach(lag -> sums.merge(member.memberId(), lag, Long::sum));
    }
    return sums;
  }

  private @Nullable Long sum(Function<Row, @Nullable Long> figure) {
    return rows.stream().map(figure).filter(Objects::nonNull).reduce(Long::sum).orElse(null);
  }

  private static GroupStanding ofConsumers(Admin admin, String group, GroupMembers members)
      throws ExecutionException, InterruptedException {
    var details = GroupDetails.fetch(admin, group, members, Account.DETAIL_WAIT);
    Map<TopicPartition, Long> ends = new HashMap<>();
    for (var each : details.partitions()) {
      if (each.endOffset() != null) {
        ends.put(new TopicPartition(each.topic(), each.partition()), each.endOffset());
      }
    }
    var held = PartitionEnds.heldBack(admin, ends, Account.DETAIL_WAIT);
    List<Row> rows = new ArrayList<>();
    for (var each : details.partitions()) {
      var id = new TopicPartition(each.topic(), each.partition());
      long heldBack = held.getOrDefault(id, 0L);
      rows.add(
          new Row(
              id, each.committed(), each.endOffset(), each.lag(), null, heldBack, each.clientId()));
    }
    return of(admin, details.type(), rows, held.keySet());
  }

  private static GroupStanding ofWorkers(Account account, String group)
      throws ExecutionException, InterruptedException {
    var details = ShareGroupDetails.fetch(account.admin(), account.settings(), group);
    var ids =
        details.partitions().stream()
            .map(each -> new TopicPartition(each.topic(), each.partition()))
            .toList();
    var held = PartitionEnds.heldBack(account.admin(), ids, Account.DETAIL_WAIT);
    List<Row> rows = new ArrayList<>();
    for (var each : details.partitions()) {
      var id = new TopicPartition(each.topic(), each.partition());
      String workers = each.workers() == 0 ? null : Figures.count(each.workers(), "worker");
      long heldBack = held.getOrDefault(id, 0L);
      rows.add(
          new Row(id, each.startOffset(), null, each.lag(), each.inFlight(), heldBack, workers));
    }
    return of(account.admin(), details.type(), rows, held.keySet());
  }

  private static GroupStanding of(
      Admin admin, String kind, List<Row> rows, Set<TopicPartition> held)
      throws InterruptedException {
    rows.sort(Comparator.comparingLong(GroupStanding::lagOf).reversed());
    return new GroupStanding(kind, rows, held.isEmpty() ? List.of() : holders(admin, held));
  }

  private static List<TransactionStatus> holders(Admin admin, Set<TopicPartition> held)
      throws InterruptedException {
    try {
      return TransactionStatus.list(admin, true, Account.DETAIL_WAIT).found().stream()
          .filter(open -> open.partitions().stream().anyMatch(held::contains))
          .sorted(Comparator.comparingLong(TransactionStatus::startMs))
          .toList();
    } catch (ExecutionException _) {
      return List.of(); // The page still says which partitions are held.
    }
  }

  private static long lagOf(Row row) {
    return Objects.requireNonNullElse(row.lag(), 0L);
  }
}
