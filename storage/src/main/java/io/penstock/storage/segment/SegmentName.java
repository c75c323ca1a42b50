package io.penstock.storage.segment;

import io.penstock.storage.disk.CheckedFile;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names a segment's files: {@code BASE_OFFSET-SERIAL} and a suffix. A log never uses a serial
 * twice, so a path always means the same bytes, and of two overlapping segments the one with the
 * higher serial is current.
 */
public record SegmentName(Path folder, long baseOffset, long serial) {
  private static final Pattern LOG_FILE = Pattern.compile("(0\\d{19})-(\\d{1,18})\\.log");

  public static Optional<SegmentName> parse(Path folder, Path file) {
    Matcher name = LOG_FILE.matcher(String.valueOf(file.getFileName()));
    return name.matches()
        ? Optional.of(
            new SegmentName(folder, Long.parseLong(name.group(1)), Long.parseLong(name.group(2))))
        : Optional.empty();
  }

  public Path log() {
    return file(".log");
  }

  /** Where a rewritten segment is built before it is renamed into place. */
  Path draft() {
    return file(".log" + CheckedFile.TEMPORARY);
  }

  public Path index() {
    return file(".index");
  }

  public Path producers() {
    return file(".producers");
  }

  private Path file(String suffix) {
    return folder.resolve(String.format(Locale.ROOT, "%020d-%d%s", baseOffset, serial, suffix));
  }
}
