package io.penstock.console.server;

import java.io.IOException;
import java.util.Optional;

/** How a browser gets a session: by the token, or by a login. */
interface Door extends AutoCloseable {
  /** Whether this is one of the console's names. Any other may be a site that rebound its DNS. */
  boolean answersTo(String host);

  /** The request's session, or empty once the door has answered the request itself. */
  Optional<Visit> admit(Exchange exchange, Visits visits) throws IOException, InterruptedException;

  /** What follows the host and port in the address that the console prints. */
  String entrance();

  @Override
  void close();
}
