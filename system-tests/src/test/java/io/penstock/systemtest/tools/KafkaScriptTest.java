package io.penstock.systemtest.tools;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class KafkaScriptTest {
  @Test
  void theManualCallsServedExactlyTheScriptsThatTestsRun() throws IOException {
    List<String> served =
        Files.readAllLines(Path.of("../docs/kafka-compatibility.md")).stream()
            .dropWhile(line -> !line.startsWith("| Served |"))
            .takeWhile(line -> !line.isEmpty())
            .skip(2)
            .map(row -> row.split("`", -1)[1])
            .toList();

    assertThat(served)
        .containsExactlyElementsOf(
            Arrays.stream(KafkaScript.values()).map(KafkaScript::fileName).toList());
  }
}
