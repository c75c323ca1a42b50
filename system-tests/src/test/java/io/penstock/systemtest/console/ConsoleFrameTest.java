package io.penstock.systemtest.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** What every page of the console shares. */
class ConsoleFrameTest extends InBrowser {
  @Test
  void thePrintedAddressOpensTheClusterAndLeavesNoTokenInTheAddressBar() {
    enter(stage.console());

    assertThat(page).hasURL(Pattern.compile("/cluster$"));
    assertThat(row(broker().bootstrapServers())).containsText("up");
    screenshots("cluster-lone");
  }
}
