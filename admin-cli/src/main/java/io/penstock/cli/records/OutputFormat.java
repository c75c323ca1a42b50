package io.penstock.cli.records;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how {@code consume} turns a record into a line. */
final class OutputFormat {
  @Option(names = "--json", description = "Print all of each record as a line of JSON.")
  boolean json;

  @Option(names = "--print-offset", description = "Start each line with PARTITION:OFFSET.")
  boolean offset;

  @Option(names = "--print-timestamp", description = "Then the record's time.")
  boolean timestamp;

  @Option(names = "--print-headers", description = "Then its headers, as KEY=VALUE,...")
  boolean headers;

  @Option(names = "--print-key", description = "Then its key.")
  boolean key;

  @Option(
      names = "--key-separator",
      paramLabel = "TEXT",
      description = "Print the key, and put this text rather than a tab after each field.")
  @Nullable String separator;

  boolean printsKey() {
    return key || separator != null;
  }

  boolean isValueOnly() {
    return !(json || offset || timestamp || headers || printsKey());
  }
}
