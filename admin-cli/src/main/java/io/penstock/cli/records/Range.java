package io.penstock.cli.records;

import io.penstock.cli.connect.TimeConverter;
import io.penstock.operations.CommandException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say where {@code consume} starts and stops. */
final class Range {
  @Option(names = "--from-beginning", description = "Start at the oldest record, not at the end.")
  boolean fromBeginning;

  @Option(names = "--offset", paramLabel = "N", description = "Start at this offset.")
  @Nullable Long offset;

  @Option(
      names = "--from-time",
      paramLabel = "TIME",
      converter = TimeConverter.class,
      description = "Start at " + TimeConverter.FORMS + ".")
  @Nullable Instant time;

  @Option(names = "--partition", paramLabel = "N", split = ",", description = "Default: all.")
  List<Integer> partitions = new ArrayList<>();

  @Option(names = "--max-messages", paramLabel = "N", description = "Stop after this many records.")
  long maxMessages = Long.MAX_VALUE;

  @Option(names = "--until-end", description = "Stop after the records that are there now.")
  boolean untilEnd;

  @Option(
      names = "--idle-timeout",
      paramLabel = "SECONDS",
      description = "Stop when no record has come for this long.")
  double idleSeconds = Double.POSITIVE_INFINITY;

  void check(boolean inGroup) {
    if ((fromBeginning ? 1 : 0) + (offset != null ? 1 : 0) + (time != null ? 1 : 0) > 1) {
      throw new CommandException(
          "--from-beginning, --offset and --from-time each say where to start; pass one");
    }
    if (inGroup && (offset != null || time != null || !partitions.isEmpty())) {
      throw new CommandException(
          "a group picks its own partitions and offsets; move it with 'penstock groups"
              + " reset-offsets', or leave the group out");
    }
    if (maxMessages < 0 || !(idleSeconds >= 0) || (offset != null && offset < 0)) {
      throw new CommandException(
          "--offset, --max-messages and --idle-timeout can't be negative; give 0 or more");
    }
  }

  boolean isBounded() {
    return untilEnd || maxMessages != Long.MAX_VALUE;
  }

  boolean isIdleTooLong(long idleNs) {
    return idleNs / 1e9 >= idleSeconds;
  }
}
