package io.penstock.console;

import io.penstock.console.access.AccessPage;
import io.penstock.console.access.QuotasPage;
import io.penstock.console.cluster.ClusterPage;
import io.penstock.console.groups.GroupsPage;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Section;
import io.penstock.console.page.WebReply;
import io.penstock.console.path.FastPathPage;
import io.penstock.console.records.RecordsPage;
import io.penstock.console.topics.TopicListPage;
import io.penstock.console.transactions.TransactionsPage;

/** The console's pages. To add some, give their class a line here. */
public final class WebConsole {
  private WebConsole() {}

  public static Routes routes() {
    Routes routes = new Routes();
    routes.get("/", _ -> WebReply.redirect(Section.CLUSTER.url()));
    ClusterPage.addTo(routes);
    TopicListPage.addTo(routes);
    RecordsPage.addTo(routes);
    GroupsPage.addTo(routes);
    TransactionsPage.addTo(routes);
    FastPathPage.addTo(routes);
    AccessPage.addTo(routes);
    QuotasPage.addTo(routes);
    return routes;
  }
}
