package io.penstock.console.transactions;

import io.penstock.console.groups.GroupPage;
import io.penstock.console.page.Account;
import io.penstock.console.page.Listing;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Section;
import io.penstock.console.page.Trouble;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.transaction.TransactionStatus;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;

/**
 * The open transactions, oldest first, or every transactional id.
 *
 * @param place the topic or partition that the list is narrowed to, or empty
 * @param gaps why some may be missing
 */
public record TransactionsPage(
    Listing<TransactionStatus> transactions, boolean all, String place, List<Trouble> gaps) {
  private static final int PARTITIONS_NAMED = 4;

  public static void addTo(Routes routes) {
    routes.get("/transactions", TransactionsPage::show);
    TransactionPage.addTo(routes);
  }

  /** Those that are open in a partition. */
  public static Url url(TopicPartition partition) {
    return url(partition.topic()).with("partition", partition.partition());
  }

  /** Those that are open in a topic. */
  public static Url url(String topic) {
    return Section.TRANSACTIONS.url().with("topic", topic);
  }

  public static String partitionsOf(TransactionStatus transaction) {
    return GroupPage.some(
        transaction.partitions().stream().map(TopicPartition::toString).toList(), PARTITIONS_NAMED);
  }

  private static WebReply show(WebRequest request) throws Exception {
    boolean all = request.query().has("all");
    Optional<String> topic = request.query().optional("topic");
    Optional<Long> number = request.query().number("partition", 0, Integer.MAX_VALUE);
    var listed = TransactionStatus.list(request.admin(), !all, Account.DETAIL_WAIT);
    List<TransactionStatus> found = new ArrayList<>(listed.found());
    topic.ifPresent(name -> found.removeIf(each -> !holds(each, name, number)));
    found.sort(Comparator.comparingLong(TransactionsPage::openMs).reversed());
    var transactions =
        Listing.of(request, all ? "transactional id" : "open transaction", found)
            .searchIn(TransactionStatus::id)
            .text("Transactional id", TransactionStatus::id)
            .number("Open for", TransactionsPage::openMs)
            .number("Timeout", each -> each.timeout().toMillis())
            .text("State", each -> each.state().toString())
            .plain("Partitions");
    String place = topic.map(name -> name + number.map(index -> "-" + index).orElse("")).orElse("");
    List<Trouble> gaps = listed.failures().stream().map(Trouble::of).distinct().toList();
    return WebReply.page(
        "Transactions",
        "transactions/transactions.jte",
        new TransactionsPage(transactions, all, place, gaps));
  }

  private static boolean holds(TransactionStatus open, String topic, Optional<Long> number) {
    return open.partitions().stream()
        .anyMatch(
            held ->
                held.topic().equals(topic)
                    && number.map(index -> index == held.partition()).orElse(true));
  }

  private static long openMs(TransactionStatus transaction) {
    Duration openFor = transaction.openFor();
    return openFor == null ? -1 : openFor.toMillis();
  }
}
