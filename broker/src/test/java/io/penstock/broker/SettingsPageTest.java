package io.penstock.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.config.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Keeps the table of broker settings in the manual the same as the settings themselves. */
class SettingsPageTest {
  private static final Path PAGE = Path.of("../docs/settings.md");
  private static final String HEADER = "| Setting | Default | Meaning |\n| --- | --- | --- |\n";

  @Test
  void theTableIsCurrent() throws IOException {
    String page = Files.readString(PAGE);
    int start = page.indexOf(HEADER) + HEADER.length();
    String rest = page.substring(start).replaceFirst("(?:\\|.*\\n)*+", "");
    String current =
        page.substring(0, start)
            + BrokerSettings.SCHEMA.all().stream()
                .map(SettingsPageTest::row)
                .collect(Collectors.joining())
            + rest;
    if (Boolean.getBoolean("update.docs")) {
      Files.writeString(PAGE, current);
    }

    assertThat(Files.readAllLines(PAGE))
        .as("%s; run this test with -Dupdate.docs=true to rewrite its table", PAGE)
        .containsExactlyElementsOf(current.lines().toList());
  }

  private static String row(Setting<?> setting) {
    String defaultText = setting.defaultText().isEmpty() ? "" : "`" + setting.defaultText() + "`";
    return "| `%s` | %s | %s |\n"
        .formatted(setting.name(), defaultText, setting.doc().replace("|", "\\|"));
  }
}
