package io.penstock.broker.config;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.broker.BrokerSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Habits from shells and other formats never end up in a value unnoticed. */
class SettingsFileTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "~/data | full path",
        "$HOME/data | full path",
        "/srv/${USER} | full path",
        "data # note | ends in a comment",
        "data\t#note | ends in a comment",
        "data // note | ends in a comment",
        "data ; note | ends in a comment",
        "\"data\" # note | in quotes",
        "“data” | in quotes",
        "data\u00a0 | U+00A0",
        "da\u200bta | U+200B"
      })
  void aFolderThatIsNotWhatItSeemsIsRefused(String value, String cause) throws IOException {
    Path file = write("log.dirs=" + value);
    assertThatThrownBy(() -> BrokerSettings.load(Optional.of(file), Map.of(), Map.of()))
        .hasMessageContainingAll("log.dirs", cause);
  }

  @Test
  void whatIsMeantLiterallyIsKept() throws IOException {
    Path file =
        write(
            """
            a=disk#1
            b=disk \\#2
            ssl.key.password='x # y
            sasl.jaas.config=M required password="x # y" ;
            """);
    assertThat(SettingsFile.read(file).values())
        .containsExactly("disk#1", "disk #2", "M required password=\"x # y\" ;", "'x # y");
  }

  @Test
  void anEncodingThatCannotBeKnownIsNamed() throws IOException {
    Path file = Files.writeString(folder.resolve("unmarked"), "node.id=1\n", UTF_16LE);
    assertThatThrownBy(() -> SettingsFile.read(file)).hasMessageContaining("save it as UTF-8");
  }

  private Path write(String text) throws IOException {
    return Files.writeString(folder.resolve("server.properties"), text);
  }
}
