package io.penstock.console;

import io.penstock.console.cluster.ClusterPage;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Section;
import io.penstock.console.page.WebReply;

/** The console's pages. To add some, give their class a line here. */
public final class WebConsole {
  private WebConsole() {}

  public static Routes routes() {
    Routes routes = new Routes();
    routes.get("/", _ -> WebReply.redirect(Section.CLUSTER.url()));
    ClusterPage.addTo(routes);
    return routes;
  }
}
