package io.penstock.rdma;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The releases of rdma-core, which has libibverbs. */
public final class RdmaCore {
  /** The first with {@code ibv_is_fork_initialized}, the newest function that is called. */
  public static final int OLDEST_RELEASE = 35;

  /** The library's own file is named for its interface and then its release: 1.14.44.0 is 44. */
  private static final Pattern FILE = Pattern.compile("/libibverbs\\.so\\.1\\.\\d+\\.(\\d{1,4})");

  private RdmaCore() {}

  /** The release that this process has loaded; empty if none, or if its file does not say. */
  public static OptionalInt loadedRelease() {
    try (Stream<String> mappings =
        Files.lines(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1)) {
      return mappings
          .map(FILE::matcher)
          .filter(Matcher::find)
          .mapToInt(file -> Integer.parseInt(file.group(1)))
          .findFirst();
    } catch (IOException | UncheckedIOException e) {
      return OptionalInt.empty();
    }
  }
}
