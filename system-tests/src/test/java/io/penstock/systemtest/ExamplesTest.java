package io.penstock.systemtest;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Keeps the manual, the examples and the BOM in step. {@code examples/run} runs the examples. */
class ExamplesTest {
  /** A code block below a comment that names the file that it comes from. */
  private static final Pattern QUOTE =
      Pattern.compile("<!-- (examples/\\S+) -->\\s+```\\w*\n(.*?)```", Pattern.DOTALL);

  private static final Pattern BOM_VERSION =
      Pattern.compile("penstock-bom(?:</artifactId>\\s*<version>|:)(\\d[^<\"']*)");

  private final Path checkout = Machine.checkout();

  @Test
  void everyQuoteIsAPassageOfItsFile() throws IOException {
    for (MatchResult quote : quotes()) {
      assertThat(unindented(Files.readString(checkout.resolve(quote.group(1)))))
          .as(quote.group(1))
          .containsSequence(unindented(quote.group(2)));
    }
  }

  @Test
  void theManualQuotesEveryExample() throws IOException {
    List<String> quoted = quotes().stream().map(quote -> quote.group(1).split("/", 3)[1]).toList();

    assertThat(examples())
        .isNotEmpty()
        .allSatisfy(example -> assertThat(example.getFileName().toString()).isIn(quoted));
  }

  @Test
  void theBomHasThisVersionWhereverItIsNamed() throws IOException {
    String version = Files.readString(checkout.resolve("pom.xml")).split("</?version>", 3)[1];
    List<Path> files = new ArrayList<>(pages());
    files.add(checkout.resolve("bom/pom.xml"));
    examples().forEach(example -> files.add(example.resolve("pom.xml")));

    assertThat(matches(BOM_VERSION, files))
        .hasSizeGreaterThan(examples().size())
        .allSatisfy(named -> assertThat(named.group(1)).isEqualTo(version));
  }

  @Test
  void theBomManagesOnlyPenstock() throws IOException {
    Path bom = checkout.resolve("bom/pom.xml");

    assertThat(bom).content().doesNotContain("<parent>");
    assertThat(matches(Pattern.compile("<groupId>(.*?)<"), List.of(bom)))
        .extracting(group -> group.group(1))
        .containsOnly("io.penstock");
  }

  private List<MatchResult> quotes() throws IOException {
    return matches(QUOTE, pages());
  }

  private List<Path> pages() throws IOException {
    try (Stream<Path> docs = Files.list(checkout.resolve("docs"))) {
      return Stream.concat(docs, Stream.of(checkout.resolve("README.md")))
          .filter(page -> page.toString().endsWith(".md"))
          .toList();
    }
  }

  private List<Path> examples() throws IOException {
    try (Stream<Path> folders = Files.list(checkout.resolve("examples"))) {
      return folders.filter(folder -> Files.exists(folder.resolve("pom.xml"))).toList();
    }
  }

  private static List<MatchResult> matches(Pattern pattern, List<Path> files) throws IOException {
    List<MatchResult> matches = new ArrayList<>();
    for (Path file : files) {
      pattern.matcher(Files.readString(file)).results().forEach(matches::add);
    }
    return matches;
  }

  private static List<String> unindented(String text) {
    return text.lines().map(String::strip).toList();
  }
}
