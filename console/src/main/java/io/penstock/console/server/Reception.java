package io.penstock.console.server;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import io.penstock.console.page.Parameters;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Trouble;
import io.penstock.console.page.WebRequest;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The checks that stand before every page, in their order: host, origin, session, room. */
final class Reception implements HttpHandler {
  private static final Logger LOG = LoggerFactory.getLogger(Reception.class);

  /** A record of 1 MiB, the default limit, even if every byte is escaped. */
  private static final int MAX_FORM_BYTES = 4 << 20;

  private static final int MAX_PAGES_AT_ONCE = 32;
  private static final int ROOM_WAIT_SECONDS = 5;

  private static final Trouble WRONG_HOST =
      new Trouble(421, "Wrong address", "The console does not answer to this host name.");
  private static final Trouble FOREIGN =
      new Trouble(403, "Refused", "This request came from another site, so nothing was done.");
  private static final Trouble NO_PAGE =
      new Trouble(404, "Not found", "The console has no page at this address.");
  private static final Trouble BUSY =
      new Trouble(503, "The console is busy", "Too many pages are loading at once.");

  private final Door door;
  private final Visits visits;
  private final Routes routes;
  private final Semaphore room = new Semaphore(MAX_PAGES_AT_ONCE, true);

  Reception(Door door, Visits visits, Routes routes) {
    this.door = door;
    this.visits = visits;
    this.routes = routes;
  }

  @Override
  public void handle(HttpExchange http) throws IOException {
    try (http) {
      Exchange exchange = new Exchange(http);
      Optional<Visit> visit = Optional.empty();
      try {
        visit = admit(exchange);
        if (visit.isPresent()) {
          serve(exchange, visit.get());
        }
      } catch (InterruptedException _) {
        // The console is stopping.
      } catch (Exception e) {
        Trouble trouble = Trouble.of(e);
        if (trouble.isBug()) {
          LOG.error("{} {} failed", exchange.method(), exchange.location(), e);
        }
        if (!exchange.isAnswered()) {
          Renderer.trouble(exchange, visit.orElse(null), trouble);
        }
      }
    }
  }

  private Optional<Visit> admit(Exchange exchange) throws IOException, InterruptedException {
    // Any port: a tunnel may have changed it.
    String host = exchange.header("Host").replaceFirst(":\\d+$", "").toLowerCase(Locale.ROOT);
    List<String> path = exchange.segments();
    if (!door.answersTo(host)) {
      Renderer.refuse(exchange, WRONG_HOST);
    } else if (isForeign(exchange)) {
      Renderer.refuse(exchange, FOREIGN);
    } else if (path.size() != 2 || !path.getFirst().equals("assets")) {
      return door.admit(exchange, visits);
    } else if (!Assets.serve(path.getLast(), exchange)) {
      Renderer.refuse(exchange, NO_PAGE);
    }
    return Optional.empty();
  }

  /** Another site may link to a page, and do nothing else. Another port is another site. */
  private static boolean isForeign(Exchange exchange) {
    String origin = exchange.header("Origin");
    if (!origin.isEmpty() || !exchange.method().equals("GET")) {
      String own = (exchange.isTls() ? "https://" : "http://") + exchange.header("Host");
      return !origin.equalsIgnoreCase(own);
    }
    return exchange.header("Sec-Fetch-Site").endsWith("-site")
        && !exchange.header("Sec-Fetch-Dest").equals("document");
  }

  private void serve(Exchange exchange, Visit visit) throws Exception {
    Optional<Routes.Match> match = routes.find(exchange.method(), exchange.segments());
    if (match.isEmpty()) {
      Renderer.trouble(exchange, visit, NO_PAGE);
    } else if (!room.tryAcquire(ROOM_WAIT_SECONDS, TimeUnit.SECONDS)) {
      Renderer.trouble(exchange, visit, BUSY);
    } else {
      try {
        var request =
            new WebRequest(
                visit.account(),
                exchange.location(),
                match.get().variables(),
                exchange.query(),
                exchange.isPost() ? exchange.form(MAX_FORM_BYTES) : Parameters.parse(null));
        Renderer.send(exchange, visit, match.get().handler().handle(request));
      } finally {
        room.release();
      }
    }
  }
}
