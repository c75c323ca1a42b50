package io.penstock.systemtest.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs the commands that the manual shows, on one host. */
final class Runbook {
  private static final Pattern BLOCK = Pattern.compile("```sh\n(.*?)```", Pattern.DOTALL);
  private static final Pattern UNTIL = Pattern.compile("(.*?) +# until \"(.*)\"");

  private final Rig rig;
  private final List<String> blocks;
  private final Map<String, String> names = new LinkedHashMap<>();
  private final Map<String, Runnable> standIns = new HashMap<>();

  Runbook(Rig rig, String page, String heading) throws IOException {
    this.rig = rig;
    String text = Files.readString(Machine.checkout().resolve("docs").resolve(page));
    assertThat(text).contains("\n## " + heading + "\n");
    String section =
        text.substring(text.indexOf("\n## " + heading + "\n") + 1).split("\n## ", 2)[0];
    blocks = BLOCK.matcher(section).results().map(block -> block.group(1)).toList();
  }

  /** Puts the test's own path or address in place of the manual's. */
  Runbook with(String documented, Object actual) {
    names.put(documented, actual.toString());
    return this;
  }

  /** Says what to do for a command that would change this machine, such as systemd's. */
  Runbook on(String command, Runnable standIn) {
    standIns.put(command, standIn);
    return this;
  }

  /** Runs a block of the section, counted from 1, and returns what {@code penstock} printed. */
  String follow(int block) {
    StringBuilder output = new StringBuilder();
    blocks.get(block - 1).strip().lines().forEach(line -> output.append(run(line.strip())));
    return output.toString();
  }

  private String run(String line) {
    Matcher repeated = UNTIL.matcher(line);
    if (repeated.matches()) {
      return Machine.await(line)
          .pollInterval(Duration.ofMillis(100))
          .ignoreExceptions()
          .until(() -> run(repeated.group(1)), shown -> shown.contains(" " + repeated.group(2)));
    }
    if (standIns.containsKey(line)) {
      standIns.get(line).run();
      return "";
    }
    String command = line.replaceFirst("^sudo -u penstock ", "");
    List<String> words = List.of(command.split(" +"));
    assertThat(words.getFirst()).as(line).isIn("penstock", "cp", "mv", "rm");
    String[] actual = words.stream().map(this::localised).toArray(String[]::new);
    if (words.getFirst().equals("penstock")) {
      return Commands.run(String.join(" ", actual).substring("penstock ".length()));
    }
    rig.program(actual).run().awaitSuccess();
    return "";
  }

  /** A path or an address that the test has not replaced must never be used. */
  private String localised(String word) {
    for (Map.Entry<String, String> name : names.entrySet()) {
      if (word.startsWith(name.getKey())) {
        return name.getValue() + word.substring(name.getKey().length());
      }
    }
    assertThat(word).doesNotContain("/", ":");
    return word;
  }
}
