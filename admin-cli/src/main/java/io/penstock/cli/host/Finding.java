package io.penstock.cli.host;

import io.penstock.operations.text.Text;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The outcome of one of the doctor's checks.
 *
 * @param broker the id of the broker that it concerns; null for this host
 * @param detail one line, or one for each side of a connection
 */
record Finding(
    @Nullable Integer broker, String check, String status, String detail, @Nullable String fix) {
  private static final String FAIL = "fail";
  private static final String INDENT = " ".repeat(21);

  static Finding ok(String check, String detail) {
    return new Finding(null, check, "ok", detail, null);
  }

  /** Penstock works, but not as well as it could. */
  static Finding warn(String check, String detail, String fix) {
    return new Finding(null, check, "warn", detail, fix);
  }

  static Finding fail(String check, String detail, String fix) {
    return new Finding(null, check, FAIL, detail, fix);
  }

  Finding about(int brokerId) {
    return new Finding(brokerId, check, status, detail, fix);
  }

  boolean failed() {
    return status.equals(FAIL);
  }

  String render() {
    String lines = detail.lines().map(Text::escape).collect(Collectors.joining("\n" + INDENT));
    String text = "%-5s %-14s %s\n".formatted(status, check, lines);
    return fix == null ? text : text + "%20s %s\n".formatted("fix:", Text.escape(fix));
  }
}
