package io.penstock.cli.records;

import io.penstock.client.Transport;
import io.penstock.operations.text.Text;
import java.util.Set;
import java.util.stream.Collectors;

/** The line that {@code produce} and {@code consume} end with. */
final class ClosingLine {
  private ClosingLine() {}

  static String of(String verb, long records, Set<Transport> transports) {
    String names =
        transports.stream().sorted().map(Transport::toString).collect(Collectors.joining(" and "));
    return verb
        + " "
        + Text.count(records, "record")
        + (names.isEmpty() ? "" : " over " + names)
        + ".";
  }
}
