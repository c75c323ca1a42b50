package io.penstock.console.path;

import io.penstock.console.page.Account;
import io.penstock.console.page.Figures;
import io.penstock.console.page.Listing;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Trouble;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.link.config.ClientSettings;
import io.penstock.link.network.Network;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.cluster.ClusterStatus;
import io.penstock.operations.path.ClientTransport;
import io.penstock.operations.path.Connections;
import io.penstock.protocol.control.ControlReply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.Node;
import org.jspecify.annotations.Nullable;

/** Am I on the fast path? */
public record FastPathPage(
    List<BrokerRow> brokers, List<ClientTransport> all, Listing<ClientTransport> clients) {

  /** What a broker holds, or in {@code silence} why that is not known. */
  public record BrokerRow(int id, ControlReply.@Nullable Surveyed survey, String silence) {
    /** A count of its ledger. */
    public @Nullable Long count(String kind) {
      return survey == null
          ? null
          : survey.counts().stream()
              .filter(count -> count.kind().equals(kind))
              .findAny()
              .map(ControlReply.Count::ledger)
              .orElse(null);
    }

    public boolean has(String kind) {
      return Objects.requireNonNullElse(count(kind), 0L) > 0;
    }
  }

  public static void addTo(Routes routes) {
    routes.get("/fast-path", FastPathPage::show);
    routes.post("/fast-path/audit", AuditPage::run);
  }

  public long count(ClientTransport.Verdict verdict) {
    return all.stream().filter(client -> client.verdict() == verdict).count();
  }

  /** "3 on shm, 2 on rdma". */
  public String fastTransports() {
    return Stream.of("shm", "rdma")
        .map(name -> Figures.number(fastOn(name)) + " on " + name)
        .collect(Collectors.joining(", "));
  }

  public static String tone(ClientTransport client) {
    return switch (client.verdict()) {
      case FAST -> "good";
      case FELL_BACK, COPIED -> "warn";
      case CHOSE_TCP, STOCK -> "";
    };
  }

  public static String label(ClientTransport client) {
    return client.client().transport()
        + switch (client.verdict()) {
          case FAST, CHOSE_TCP -> "";
          case FELL_BACK -> ", fell back";
          case COPIED -> ", copied";
          case STOCK -> ", stock client";
        };
  }

  static Connections connections(Account account, List<Node> brokers, Duration timeout) {
    Network network =
        account.keep(
            "network", Network.class, () -> new Network(new ClientSettings(account.settings())));
    return new Connections(network, brokers, timeout);
  }

  private long fastOn(String transport) {
    return all.stream()
        .filter(each -> each.verdict() == ClientTransport.Verdict.FAST)
        .filter(each -> each.client().transport().equals(transport))
        .count();
  }

  private static WebReply show(WebRequest request) throws Exception {
    List<Node> live = ClusterQueries.brokers(request.admin(), null);
    var answers = connections(request.account(), live, Account.DETAIL_WAIT).survey();
    if (answers.stream().allMatch(answer -> answer.reply() == null)) {
      throw new ExecutionException(answers.getFirst().failure());
    }
    Map<Integer, BrokerRow> brokers = new TreeMap<>();
    for (int id : ClusterStatus.registered(request.admin())) {
      brokers.put(id, new BrokerRow(id, null, "It is down."));
    }
    List<ClientTransport> all = new ArrayList<>();
    for (var answer : answers) {
      int id = answer.broker().id();
      Throwable failure = answer.failure();
      ControlReply.Surveyed survey = answer.reply();
      brokers.put(
          id, new BrokerRow(id, survey, failure == null ? "" : Trouble.of(failure).detail()));
      if (survey != null) {
        all.addAll(ClientTransport.of(answer.broker(), survey));
      }
    }
    all.sort(
        Comparator.comparing(ClientTransport::verdict)
            .thenComparing(each -> each.client().clientId()));
    var clients =
        Listing.of(request, "connection", all)
            .searchIn(
                each ->
                    String.join(
                        " ",
                        each.client().clientId(),
                        each.client().principal(),
                        each.client().address(),
                        label(each)))
            .text("Client and transport", each -> each.client().clientId())
            .number("Broker", ClientTransport::broker)
            .number("Pinned", each -> each.client().pinnedBytes())
            .number("Age", each -> each.client().ageMs());
    return WebReply.page(
        "Fast path",
        "path/fastPath.jte",
        new FastPathPage(List.copyOf(brokers.values()), all, clients));
  }
}
