package io.penstock.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JavaFinderTest {
  private final Properties properties = new Properties();
  private final Map<String, String> environment = new HashMap<>();
  @TempDir Path root;

  @BeforeEach
  void runOnJava17() throws IOException {
    properties.setProperty("java.home", install("usr/lib/jvm/17", "17.0.15"));
    properties.setProperty("user.home", root.resolve("home").toString());
    environment.put("JAVA_HOME", install("usr/lib/jvm/08", "1.8.0_452"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"usr/lib/jvm/temurin", "opt/java/openjdk", "home/.sdkman/candidates/java/26-tem"})
  void looksWhereJavaIsInstalled(String folder) throws IOException {
    String home = install(folder, "26-ea");

    assertThat(find()).isEqualTo(Path.of(home, "bin/java"));
  }

  @Test
  void eachPlaceWinsOverThoseThatAreLessDeliberate() throws IOException {
    install("usr/lib/jvm/25", "25");
    Files.writeString(
        Files.createDirectories(root.resolve("home/.m2")).resolve("toolchains.xml"),
        "<jdkHome>gone</jdkHome><jdkHome>\n " + install("toolchain", "25") + "\n</jdkHome>");
    assertThat(find()).endsWith(Path.of("toolchain/bin/java"));

    Files.createSymbolicLink(root.resolve("java"), Path.of(install("linked", "25"), "bin/java"));
    environment.put("PATH", root + "/gone::" + root);
    assertThat(find()).endsWith(Path.of("linked/bin/java"));

    environment.put("JAVA_HOME_25_X64", install("github", "25.0.3"));
    assertThat(find()).endsWith(Path.of("github/bin/java"));

    properties.setProperty("java.home", install("own", "25"));
    assertThat(find()).endsWith(Path.of("own/bin/java"));

    environment.put("PENSTOCK_JAVA_HOME", install("variable", "25"));
    assertThat(find()).endsWith(Path.of("variable/bin/java"));

    properties.setProperty("penstock.java.home", install("property", "25"));
    assertThat(find()).endsWith(Path.of("property/bin/java"));
  }

  @Test
  void withNoneItSaysWhatToDo() {
    assertThatIllegalStateException()
        .isThrownBy(this::find)
        .withMessageContainingAll("needs Java 25", "/usr/lib/jvm", "PENSTOCK_JAVA_HOME");
  }

  @Test
  void aNamedJavaThatWillNotDoIsNotPassedOver() throws IOException {
    install("usr/lib/jvm/25", "25");

    environment.put("PENSTOCK_JAVA_HOME", install("old", "21.0.8"));
    assertThatIllegalStateException()
        .isThrownBy(this::find)
        .withMessageContainingAll("PENSTOCK_JAVA_HOME", "is Java 21");
    properties.setProperty("penstock.java.home", root + "/gone");
    assertThatIllegalStateException()
        .isThrownBy(this::find)
        .withMessageContainingAll("penstock.java.home", "has no bin/java");
  }

  private Path find() {
    return new JavaFinder(properties, environment, root).find();
  }

  private String install(String folder, String version) throws IOException {
    Path home = root.resolve(folder);
    Path java = Files.createFile(Files.createDirectories(home.resolve("bin")).resolve("java"));
    assertThat(java.toFile().setExecutable(true)).isTrue();
    Files.writeString(home.resolve("release"), "JAVA_VERSION=\"" + version + "\"\n");
    return home.toString();
  }
}
