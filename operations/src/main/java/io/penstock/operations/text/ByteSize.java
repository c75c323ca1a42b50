package io.penstock.operations.text;

import java.util.Locale;

/** A size, which a table shows with a unit and JSON as a number of bytes. */
public record ByteSize(long bytes) {
  private static final String PREFIXES = "KMGTPE";

  /** From here on, one decimal would round up to the next unit. */
  private static final double NEXT_UNIT = 1023.95;

  /** One word, as in {@code 1.5GiB}, so that a script can split a row at its spaces. */
  @Override
  public String toString() {
    double amount = (double) bytes;
    int prefix = -1;
    while (amount >= NEXT_UNIT) {
      amount /= 1024;
      prefix++;
    }
    return prefix < 0
        ? bytes + "B"
        : String.format(Locale.ROOT, "%.1f%ciB", amount, PREFIXES.charAt(prefix));
  }
}
