package io.penstock.cli.host;

import io.penstock.cli.console.Text;
import org.jspecify.annotations.Nullable;

/** The outcome of one of the doctor's checks. */
record Finding(String check, String status, String detail, @Nullable String fix) {
  private static final String FAIL = "fail";

  static Finding ok(String check, String detail) {
    return new Finding(check, "ok", detail, null);
  }

  /** Penstock works, but not as well as it could. */
  static Finding warn(String check, String detail, String fix) {
    return new Finding(check, "warn", detail, fix);
  }

  static Finding fail(String check, String detail, String fix) {
    return new Finding(check, FAIL, detail, fix);
  }

  boolean failed() {
    return status.equals(FAIL);
  }

  String render() {
    String line = "%-5s %-14s %s\n".formatted(status, check, Text.escape(detail));
    return fix == null ? line : line + "%20s %s\n".formatted("fix:", Text.escape(fix));
  }
}
