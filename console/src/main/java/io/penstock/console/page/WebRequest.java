package io.penstock.console.page;

import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.admin.Admin;

/**
 * A request that has passed every check.
 *
 * @param location the path alone
 * @param variables what stood in the braces of the route
 * @param form empty but for a POST
 */
public record WebRequest(
    Account account,
    Url location,
    Map<String, String> variables,
    Parameters query,
    Parameters form) {

  /** Acts as the user. It is shared, so don't close it. */
  public Admin admin() {
    return account.admin();
  }

  public String path(String variable) {
    return Objects.requireNonNull(variables.get(variable), variable);
  }

  /** This page's own address, with its query. */
  public Url url() {
    return query.appendTo(location);
  }
}
