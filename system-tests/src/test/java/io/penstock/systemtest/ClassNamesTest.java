package io.penstock.systemtest;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A name in a stack trace or a search should lead to one file. */
class ClassNamesTest {
  /** The names that may be shared, in which packages, and why. */
  private static final Map<String, Set<String>> SHARED =
      Map.of(
          // The client's API has copies of what links report, so that it can hide the link module.
          "Transport", Set.of("client", "link"),
          "Fallback", Set.of("client/link", "link"),
          "TransportUnavailableException", Set.of("client/link", "link"));

  @Test
  void noTwoClassesShareANameWithoutAReason() throws IOException {
    Map<String, Set<String>> packagesByName =
        sources().stream()
            .collect(
                groupingBy(
                    file -> file.getFileName().toString().replace(".java", ""),
                    TreeMap::new,
                    mapping(file -> String.valueOf(file.getParent()), toSet())));
    packagesByName.remove("package-info");
    packagesByName.values().removeIf(packages -> packages.size() == 1);

    assertThat(packagesByName).containsExactlyInAnyOrderEntriesOf(SHARED);
  }

  /** The product's source files, from {@code io/penstock} on. */
  private static List<Path> sources() throws IOException {
    List<Path> sources = new ArrayList<>();
    try (Stream<Path> modules = Files.list(Machine.checkout())) {
      for (Path root :
          modules.map(m -> m.resolve("src/main/java/io/penstock")).filter(Files::exists).toList()) {
        try (Stream<Path> files = Files.walk(root)) {
          files.filter(Files::isRegularFile).map(root::relativize).forEach(sources::add);
        }
      }
    }
    return sources;
  }
}
