package io.penstock.systemtest.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Locator;
import io.penstock.console.page.Routes;
import io.penstock.console.page.Trouble;
import io.penstock.console.page.WebReply;
import io.penstock.console.server.WebServer;
import io.penstock.systemtest.harness.Child;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;

/** What every page of the console shares. */
class ConsoleFrameTest extends InBrowser {
  @Test
  void onlyThePrintedAddressOpensItAndTheTokenLeavesTheAddressBar() {
    enter(stage.console().resolve("/cluster"));
    assertThat(page.locator("h1")).hasText("This console needs its token");
    screenshots("locked");

    enter(stage.console());
    assertThat(page).hasURL(Pattern.compile("/cluster$"));
    assertThat(row(broker().bootstrapServers())).containsText("up");

    page.keyboard().press("Tab");
    assertThat(link("Skip to the content")).isFocused();
    page.keyboard().press("Enter");
    assertThat(page.locator("main")).isFocused();
  }

  @Test
  void aPageThatWaitsShowsTheLatestReasonAndGivesWayToARefusal() throws Exception {
    var reply = new AtomicReference<>(WebReply.retry(new Trouble(503, "Asking", "")));
    Routes routes = new Routes();
    routes.get("/", _ -> reply.get());
    var listen = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
    enter(rig.own(WebServer.withToken(listen, broker().clientSettings(), routes)).address());
    assertThat(page.locator("h1")).hasText("Asking");

    reply.set(WebReply.retry(new Trouble(503, "No answer", "")));
    assertThat(page.locator("h1")).hasText("No answer");

    var refusal = new Trouble(403, "Not allowed", "");
    reply.set(new WebReply.Page(403, "Not allowed", "frame/trouble.jte", refusal, null));
    assertThat(page.locator("h1")).hasText("Not allowed");
    assertThat(page.locator("#retry")).hasCount(0);
  }

  @Test
  void theDemoHasLiveTrafficAndAnOpenPageSaysWhenItEnds() {
    Child demo = rig.cli("demo", "--console").start().awaitStdout("\n");
    enter(URI.create(demo.stdout().strip()));
    assertThat(row("clicks")).containsText(Pattern.compile("[1-9][\\d,]* records/s"));

    // The table is replaced under the keyboard's focus, which must stay there.
    Locator brokers = page.locator("#brokers .table");
    page.evaluate(
        "const table = document.querySelector('#brokers .table'); table.focus(); table.seen = true");
    page.waitForCondition(() -> brokers.evaluate("table => table.seen") == null);
    assertThat(brokers).isFocused();

    Assertions.assertThat(demo.stop()).isZero();
    assertThat(page.locator("#stale")).containsText("The console does not answer");
    assertThat(page.locator("#broker-1")).isVisible();
    screenshots("stale");
    String folder =
        demo.stderr().replaceFirst("(?s).*Starting a broker in (\\S+)\\.\\.\\..*", "$1");
    Assertions.assertThat(Path.of(folder)).isAbsolute().doesNotExist();
  }
}
