package io.penstock.console.server;

import io.penstock.console.page.Account;
import io.penstock.console.page.Parameters;
import io.penstock.console.page.Trouble;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebReply;
import io.penstock.operations.CommandException;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.jspecify.annotations.Nullable;

/**
 * Over TLS: each user logs in with their Kafka password, and the brokers check it. The form is
 * shown at whatever address was asked for, and is posted there, so a shared link survives it.
 */
final class LoginDoor implements Door {
  private static final int MAX_FORM_BYTES = 4096;
  private static final int MAX_LOGINS_AT_ONCE = 4;
  private static final int TURN_WAIT_SECONDS = 5;

  /** With the bound on logins at once, this bounds how fast passwords can be guessed. */
  private static final Duration REFUSAL_DELAY = Duration.ofMillis(500);

  private static final Trouble WRONG =
      new Trouble(401, "Not logged in", "The name or the password is wrong.");
  private static final Trouble ENDED = new Trouble(401, "The session has ended", "Log in again.");
  private static final Trouble CROWDED =
      new Trouble(429, "Not logged in", "Too many are logging in at once. Try again.");

  private final SiteCertificate certificate;
  private final UserSettings settings;
  private final Semaphore turns = new Semaphore(MAX_LOGINS_AT_ONCE, true);

  LoginDoor(SiteCertificate certificate, UserSettings settings) {
    this.certificate = certificate;
    this.settings = settings;
  }

  @Override
  public boolean answersTo(String host) {
    return certificate.covers(host);
  }

  @Override
  public Optional<Visit> admit(Exchange exchange, Visits visits)
      throws IOException, InterruptedException {
    Url asked = exchange.query().appendTo(exchange.location());
    Optional<Visit> visit = exchange.cookie().flatMap(visits::find);
    if (exchange.isPost() && asked.path().equals("/logout")) {
      exchange.cookie().ifPresent(visits::end);
      exchange.setCookie("");
      exchange.redirect(Url.of());
    } else if (exchange.isPost() && exchange.query().has("login")) {
      logIn(exchange, visits, asked.without("login"));
    } else if (visit.isPresent()) {
      return visit;
    } else if (exchange.isRefresh()) {
      Renderer.refuse(exchange, ENDED);
    } else {
      // The address of a change has no page to return to.
      showForm(exchange, exchange.isPost() ? Url.of() : asked, exchange.isPost() ? ENDED : null);
    }
    return Optional.empty();
  }

  @Override
  public String entrance() {
    return "/";
  }

  @Override
  public void close() {}

  private void logIn(Exchange exchange, Visits visits, Url target)
      throws IOException, InterruptedException {
    Parameters form = exchange.form(MAX_FORM_BYTES);
    if (!turns.tryAcquire(TURN_WAIT_SECONDS, TimeUnit.SECONDS)) {
      showForm(exchange, target, CROWDED);
      return;
    }
    try {
      String user = form.required("user");
      Account account = verified(user, form.required("password"));
      exchange.cookie().ifPresent(visits::end);
      exchange.setCookie(visits.open(new Visit(account, user)));
      exchange.redirect(target);
    } catch (ExecutionException | CommandException e) {
      Thread.sleep(REFUSAL_DELAY);
      boolean wrong = e.getCause() instanceof SaslAuthenticationException;
      showForm(exchange, target, wrong ? WRONG : Trouble.of(e));
    } finally {
      turns.release();
    }
  }

  private Account verified(String user, String password)
      throws ExecutionException, InterruptedException {
    Account account = new Account(settings.of(user, password));
    try {
      account.admin().describeCluster().clusterId().get();
      return account;
    } catch (ExecutionException | InterruptedException e) {
      account.close();
      throw e;
    }
  }

  private static void showForm(Exchange exchange, Url target, @Nullable Trouble trouble)
      throws IOException {
    int status = trouble == null ? 401 : trouble.status();
    Url action = target.with("login", "");
    Renderer.page(
        exchange, null, new WebReply.Page(status, "Log in", "frame/login.jte", action, trouble));
  }
}
