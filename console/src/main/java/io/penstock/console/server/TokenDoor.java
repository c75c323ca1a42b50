package io.penstock.console.server;

import io.penstock.console.page.Account;
import io.penstock.console.page.Parameters;
import io.penstock.console.page.Trouble;
import io.penstock.console.page.Url;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.List;
import java.util.Optional;

/** On loopback: whoever has the printed token acts with the console's own credentials. */
final class TokenDoor implements Door {
  private static final Trouble LOCKED =
      new Trouble(
          401,
          "This console needs its token",
          "Open the address that the console printed when it started. Each start has a new one.");

  private final String token = Visits.newSecret();
  private final List<String> hosts;
  private final Account account;

  TokenDoor(String host, Account account) {
    this.hosts = List.of(host, "localhost", "127.0.0.1", "[::1]");
    this.account = account;
  }

  @Override
  public boolean answersTo(String host) {
    return hosts.contains(host);
  }

  @Override
  public Optional<Visit> admit(Exchange exchange, Visits visits) throws IOException {
    // A browser gives the cookie to every port of this host, and so to other users' servers.
    Optional<Visit> visit =
        exchange.cookie().flatMap(visits::find).filter(its -> its.uid() == exchange.senderUid());
    Parameters query = exchange.query();
    if (query.has("token") && !exchange.isPost()) {
      if (visit.isEmpty() && !isToken(query.text("token"))) {
        Renderer.refuse(exchange, LOCKED);
        return Optional.empty();
      }
      if (visit.isEmpty()) {
        exchange.setCookie(visits.open(Visit.byToken(account, exchange.senderUid())));
      }
      // So that an address which is copied from the browser does not carry the token.
      Url target = query.appendTo(exchange.location()).without("token");
      exchange.redirect(target);
      return Optional.empty();
    }
    if (visit.isEmpty()) {
      Renderer.refuse(exchange, LOCKED);
    }
    return visit;
  }

  @Override
  public String entrance() {
    return "/?token=" + token;
  }

  @Override
  public void close() {
    account.close();
  }

  private boolean isToken(String given) {
    return MessageDigest.isEqual(
        given.getBytes(StandardCharsets.UTF_8), token.getBytes(StandardCharsets.UTF_8));
  }
}
