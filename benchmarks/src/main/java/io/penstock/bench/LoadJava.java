package io.penstock.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An installation of Java that a load runs on. */
public record LoadJava(Path home, Runtime.Version version) {
  private static final Pattern VERSION =
      Pattern.compile("(?m)^JAVA_VERSION=\"([1-9]\\d(\\.\\d+)*)");

  /** Fails unless the folder holds a Java that the client runs on. */
  public static LoadJava at(Path home) throws IOException {
    Path release = home.resolve("release");
    Matcher version =
        VERSION.matcher(Files.isRegularFile(release) ? Files.readString(release) : "");
    if (version.find() && Files.isExecutable(home.resolve("bin/java"))) {
      var java = new LoadJava(home, Runtime.Version.parse(version.group(1)));
      if (java.version.feature() >= 17) {
        return java;
      }
    }
    throw new IOException(home + " is not the home of a Java 17 or later");
  }

  static LoadJava own() {
    return new LoadJava(Path.of(System.getProperty("java.home")), Runtime.version());
  }

  String label() {
    return "Java " + version;
  }

  /** The options without which it would warn of native code and of {@code Unsafe}. */
  List<String> permissions() {
    return version.feature() < 24
        ? List.of()
        : List.of("--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow");
  }
}
