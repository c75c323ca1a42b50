package io.penstock.systemtest.console;

import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Response;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.ColorScheme;
import com.microsoft.playwright.options.RequestOptions;
import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Launch;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A test of the console with a tab of its own. A script's error, a dialog, a breach of the content
 * security policy or a status of 500 fails it.
 */
abstract class InBrowser {
  @RegisterExtension static final Stage stage = new Stage();
  @RegisterExtension static final Rig rig = new Rig();

  /** Names the folder for {@link #screenshots}. */
  private static final String SCREENSHOTS = System.getProperty("penstock.test.screenshots");

  private static final int DESK_WIDTH = 1280;
  private static final int PHONE_WIDTH = 390;
  private static final int HEIGHT = 800;

  private final List<String> faults = new ArrayList<>();
  private URI console;
  Page page;

  /** Starts {@code penstock console} on a free port, and returns the address that it prints. */
  static URI startConsole(Launch command) {
    Child child = command.arguments("--listen", "127.0.0.1:0").start().awaitStdout("\n");
    return URI.create(child.stdout().strip());
  }

  /** Shared by all the classes, so give topics and groups names of your own. */
  static BrokerProcess broker() {
    return stage.broker();
  }

  @BeforeEach
  void openTab() {
    double patienceMs = (double) Machine.patience().toMillis();
    PlaywrightAssertions.setDefaultAssertionTimeout(patienceMs);
    var options = new Browser.NewPageOptions().setViewportSize(DESK_WIDTH, HEIGHT);
    page = stage.browser().newPage(options.setIgnoreHTTPSErrors(true));
    page.setDefaultTimeout(patienceMs);
    page.onPageError(faults::add);
    page.onDialog(
        dialog -> {
          faults.add("a dialog: " + dialog.message());
          dialog.dismiss();
        });
    page.onConsoleMessage(
        message -> {
          if (message.text().matches("(?s).*(Content Security Policy|status of 500).*")) {
            faults.add(message.text());
          }
        });
  }

  @AfterEach
  void closeTab() {
    page.close();
    assertThat(faults).as("what the browser complained of").isEmpty();
  }

  /** Enters another console than the shared one, for the rest of this test. */
  void enter(URI printed) {
    console = printed;
    page.navigate(printed.toString());
  }

  /** Goes to a path, with its query. */
  Response open(String path) {
    if (console == null) {
      console = stage.console();
      // The cookie alone: loading the first page would only take time.
      page.request().get(console.toString(), RequestOptions.create().setMaxRedirects(0));
    }
    return page.navigate(console.resolve(path).toString());
  }

  Locator link(String name) {
    return page.getByRole(AriaRole.LINK, new Page.GetByRoleOptions().setName(name).setExact(true));
  }

  Locator button(String name) {
    return page.getByRole(
        AriaRole.BUTTON, new Page.GetByRoleOptions().setName(name).setExact(true));
  }

  Locator field(String label) {
    return page.getByLabel(label, new Page.GetByLabelOptions().setExact(true));
  }

  /** The rows of any table that hold this text. */
  Locator row(String text) {
    return page.locator("tbody tr", new Page.LocatorOptions().setHasText(text));
  }

  /** Checks that the page fits a phone. If asked to, saves it in both themes and both widths. */
  void screenshots(String name) {
    for (int width : List.of(PHONE_WIDTH, DESK_WIDTH)) {
      page.setViewportSize(width, HEIGHT);
      assertThat((Integer) page.evaluate("document.documentElement.scrollWidth"))
          .as("the width of %s", name)
          .isLessThanOrEqualTo(width);
      if (SCREENSHOTS != null) {
        for (ColorScheme theme : List.of(ColorScheme.DARK, ColorScheme.LIGHT)) {
          page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(theme));
          page.evaluate("new Promise(requestAnimationFrame)");
          String file = "%s-%d-%s.png".formatted(name, width, theme).toLowerCase(Locale.ROOT);
          page.screenshot(
              new Page.ScreenshotOptions().setFullPage(true).setPath(Path.of(SCREENSHOTS, file)));
        }
      }
    }
  }
}
