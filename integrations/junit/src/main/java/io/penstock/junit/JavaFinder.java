package io.penstock.junit;

import static java.util.function.Function.identity;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds a Java for the broker. It reads each candidate's release file, and starts none. */
final class JavaFinder {
  private static final int OLDEST = 25;
  private static final String PROPERTY = "penstock.java.home";
  private static final String VARIABLE = "PENSTOCK_JAVA_HOME";
  private static final Pattern VERSION = Pattern.compile("JAVA_VERSION=\"(\\d{1,4})");
  private static final Pattern TOOLCHAIN = Pattern.compile("<jdkHome>\\s*(.*?)\\s*</jdkHome>");

  /** Where packages and archives are installed, below the root. */
  private static final List<String> SYSTEM_FOLDERS =
      List.of("usr/lib/jvm", "usr/lib64/jvm", "usr/java", "usr/local", "opt/java", "opt");

  /** Where SDKMAN!, IntelliJ IDEA, Gradle, asdf and mise install, below the user's home. */
  private static final List<String> USER_FOLDERS =
      List.of(
          ".sdkman/candidates/java",
          ".jdks",
          ".gradle/jdks",
          ".asdf/installs/java",
          ".local/share/mise/installs/java");

  private final Properties properties;
  private final Map<String, String> environment;
  private final Path root;

  JavaFinder(Properties properties, Map<String, String> environment, Path root) {
    this.properties = properties;
    this.environment = environment;
    this.root = root;
  }

  /** The {@code java} program of the first installation that is new enough. */
  Path find() {
    String fromProperty = properties.getProperty(PROPERTY, "");
    if (!fromProperty.isEmpty()) {
      return named(PROPERTY, fromProperty);
    }
    String fromVariable = environment.getOrDefault(VARIABLE, "");
    if (!fromVariable.isEmpty()) {
      return named(VARIABLE, fromVariable);
    }
    return usualPlaces()
        .filter(home -> version(home) >= OLDEST)
        .findFirst()
        .map(JavaFinder::program)
        .orElseThrow(JavaFinder::noneFound);
  }

  private static Path named(String source, String home) {
    int version = version(Path.of(home));
    if (version < OLDEST) {
      String found = version == 0 ? "has no bin/java with a release file" : "is Java " + version;
      throw new IllegalStateException(
          "Penstock's broker needs Java %d or newer, but %s names %s, which %s"
              .formatted(OLDEST, source, home, found));
    }
    return program(Path.of(home));
  }

  private static IllegalStateException noneFound() {
    return new IllegalStateException(
        """
        Penstock's broker needs Java %d or newer, though the tests do not. None is in JAVA_HOME, \
        on the PATH, in Maven's toolchains, or in /%s, ~/%s. Install one, and if it is elsewhere, \
        name its folder in the variable %s or the system property %s."""
            .formatted(
                OLDEST,
                String.join(", /", SYSTEM_FOLDERS),
                String.join(", ~/", USER_FOLDERS),
                VARIABLE,
                PROPERTY));
  }

  private Stream<Path> usualPlaces() {
    Path user = Path.of(properties.getProperty("user.home"));
    return Stream.of(
            Stream.of(Path.of(properties.getProperty("java.home"))),
            // GitHub's setup-java sets such as JAVA_HOME_25_X64.
            environment.entrySet().stream()
                .filter(variable -> variable.getKey().startsWith("JAVA_HOME"))
                .sorted(Map.Entry.comparingByKey())
                .map(variable -> Path.of(variable.getValue())),
            Stream.of(environment.getOrDefault("PATH", "").split(File.pathSeparator))
                .flatMap(JavaFinder::homeOfJavaIn),
            TOOLCHAIN
                .matcher(read(user.resolve(".m2/toolchains.xml")))
                .results()
                .map(toolchain -> Path.of(toolchain.group(1))),
            SYSTEM_FOLDERS.stream().map(root::resolve).flatMap(JavaFinder::children),
            USER_FOLDERS.stream().map(user::resolve).flatMap(JavaFinder::children))
        .flatMap(identity());
  }

  private static Stream<Path> homeOfJavaIn(String folder) {
    try {
      return Stream.of(Path.of(folder, "java").toRealPath().resolve("../..").normalize());
    } catch (IOException e) {
      return Stream.empty();
    }
  }

  private static Stream<Path> children(Path folder) {
    File[] children = folder.toFile().listFiles();
    return children == null ? Stream.empty() : Stream.of(children).sorted().map(File::toPath);
  }

  /** 0 if the folder holds no Java. */
  private static int version(Path home) {
    if (!Files.isExecutable(program(home))) {
      return 0;
    }
    Matcher version = VERSION.matcher(read(home.resolve("release")));
    return version.find() ? Integer.parseInt(version.group(1)) : 0;
  }

  private static Path program(Path home) {
    return home.resolve("bin/java").toAbsolutePath();
  }

  private static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      return "";
    }
  }
}
