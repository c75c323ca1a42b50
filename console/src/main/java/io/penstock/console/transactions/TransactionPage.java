package io.penstock.console.transactions;

import io.penstock.console.groups.GroupPage;
import io.penstock.console.page.Account;
import io.penstock.console.page.Confirmation;
import io.penstock.console.page.Listing;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.CommandException;
import io.penstock.operations.group.PartitionEnds;
import io.penstock.operations.transaction.TransactionStatus;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.TopicPartition;

/**
 * One transactional id, and what its open transaction holds.
 *
 * @param held by every open transaction in a partition, not by this one alone
 */
public record TransactionPage(
    TransactionStatus transaction,
    Listing<TopicPartition> partitions,
    Map<TopicPartition, Long> held) {
  private static final int PARTITIONS_NAMED = 20;

  static void addTo(Routes routes) {
    routes.get("/transactions/show", TransactionPage::show);
    routes.get("/transactions/abort", TransactionPage::askToAbort);
    routes.post("/transactions/abort", TransactionPage::abort);
  }

  public static Url url(String id) {
    return Url.of("transactions", "show").with("id", id);
  }

  public static Url abortUrl(String id) {
    return Url.of("transactions", "abort").with("id", id);
  }

  public boolean canAbort() {
    return transaction.state() == TransactionState.ONGOING;
  }

  private static WebReply show(WebRequest request) throws Exception {
    TransactionStatus transaction = fetch(request);
    var held =
        PartitionEnds.heldBack(request.admin(), transaction.partitions(), Account.DETAIL_WAIT);
    var partitions =
        Listing.of(request, "partition", transaction.partitions())
            .plain("Partition")
            .number("Held back", held::get)
            .plain("Groups");
    return WebReply.page(
        GroupPage.label(transaction.id()),
        "transactions/transaction.jte",
        new TransactionPage(transaction, partitions, held));
  }

  private static WebReply askToAbort(WebRequest request) throws Exception {
    TransactionStatus open = fetch(request);
    open.requireUndecided();
    List<String> names = open.partitions().stream().map(TopicPartition::toString).toList();
    return WebReply.confirm(
        new Confirmation(
            "Abort the transaction of " + GroupPage.label(open.id()) + "?",
            List.of(
                "What it has written to " + GroupPage.some(names, PARTITIONS_NAMED),
                "Its producer's session: the producer is fenced, and must restart"),
            "Abort transaction",
            abortUrl(open.id()),
            Map.of("began", String.valueOf(open.startMs())),
            null,
            url(open.id())));
  }

  private static WebReply abort(WebRequest request) throws Exception {
    TransactionStatus open = fetch(request);
    if (!request.form().text("began").equals(String.valueOf(open.startMs()))) {
      throw new CommandException("that transaction has ended meanwhile, so nothing was aborted");
    }
    open.abort(request.admin());
    return WebReply.done(
        "Fenced the producer, and aborted what it had not committed.", url(open.id()));
  }

  private static TransactionStatus fetch(WebRequest request) throws Exception {
    return TransactionStatus.fetch(
        request.admin(), request.query().required("id"), Account.DETAIL_WAIT.multipliedBy(2));
  }
}
