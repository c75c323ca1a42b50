package io.penstock.systemtest.console;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Playwright;
import io.penstock.console.WebConsole;
import io.penstock.console.server.WebServer;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * The browser, broker and console that the console's test classes share. Each starts when it is
 * first needed. They end once no such class follows, so that other tests have the machine.
 */
final class Stage implements BeforeAllCallback, AfterAllCallback {
  private static final Path CHROMIUM = Path.of("/usr/bin/chromium");
  private static final String LOOPBACK_ONLY =
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  private static final int LINGER_SECONDS = 3;

  private final Rig rig = new Rig();
  private CompletableFuture<Void> ending = CompletableFuture.completedFuture(null);
  private int classesStarted;
  private Browser browser;
  private BrokerProcess broker;
  private URI console;

  /** A console in the tests' own JVM, which spares the start of another. */
  static URI serve(Rig owner, Map<String, Object> settings) {
    var listen = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);
    try {
      return owner.own(WebServer.withToken(listen, settings, WebConsole.routes())).address();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  synchronized Browser browser() {
    if (browser == null) {
      var offline = Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1");
      browser =
          rig.own(Playwright.create(new Playwright.CreateOptions().setEnv(offline)))
              .chromium()
              .launch(
                  new BrowserType.LaunchOptions()
                      .setExecutablePath(CHROMIUM)
                      .setArgs(List.of(LOOPBACK_ONLY)));
    }
    return browser;
  }

  synchronized BrokerProcess broker() {
    if (broker == null) {
      broker = rig.broker().set("group.initial.rebalance.delay.ms", 0).start();
    }
    return broker;
  }

  synchronized URI console() {
    if (console == null) {
      console = serve(rig, broker().clientSettings());
    }
    return console;
  }

  @Override
  public synchronized void beforeAll(ExtensionContext context) {
    assumeTrue(
        Files.exists(CHROMIUM) || Boolean.parseBoolean(System.getenv("CI")), "it needs Chromium");
    classesStarted++;
    ExtensionContext root = context.getRoot();
    root.getStore(ExtensionContext.Namespace.GLOBAL)
        .getOrComputeIfAbsent(Stage.class, _ -> (AutoCloseable) () -> finish(root));
  }

  @Override
  public synchronized void afterAll(ExtensionContext context) {
    int last = classesStarted;
    var later = CompletableFuture.delayedExecutor(LINGER_SECONDS, TimeUnit.SECONDS);
    var _ = CompletableFuture.runAsync(() -> endAfter(last, context.getRoot()), later);
  }

  private synchronized void endAfter(int last, ExtensionContext root) {
    if (last == classesStarted) {
      browser = null;
      broker = null;
      console = null;
      try {
        rig.afterAll(root);
      } catch (RuntimeException | AssertionError e) {
        ending = CompletableFuture.failedFuture(e);
      }
    }
  }

  /** Also reports what an earlier end found, such as an error in the broker's log. */
  private synchronized void finish(ExtensionContext root) {
    endAfter(classesStarted, root);
    ending.join();
  }
}
