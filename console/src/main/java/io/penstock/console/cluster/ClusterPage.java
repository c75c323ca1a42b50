package io.penstock.console.cluster;

import io.penstock.console.page.Account;
import io.penstock.console.page.Listing;
import io.penstock.console.page.Routes;
import io.penstock.console.page.WebReply;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.cluster.ClusterStatus;

/** Is the cluster well? */
public record ClusterPage(ClusterStatus status, Listing<ClusterStatus.Broker> brokers) {
  public static void addTo(Routes routes) {
    routes.get("/cluster", ClusterPage::show);
  }

  private static WebReply show(WebRequest request) throws Exception {
    ClusterStatus status = ClusterStatus.fetch(request.admin(), Account.DETAIL_WAIT);
    var brokers =
        Listing.of(request, "broker", status.brokers())
            .number("Broker", ClusterStatus.Broker::id)
            .text("State", ClusterStatus.Broker::state)
            .text("Address", ClusterStatus.Broker::address)
            .number("Replicas", ClusterStatus.Broker::replicas);
    return WebReply.page("Cluster", "cluster/cluster.jte", new ClusterPage(status, brokers));
  }
}
