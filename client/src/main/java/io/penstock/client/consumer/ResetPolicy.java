package io.penstock.client.consumer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.penstock.client.PartitionReader;
import io.penstock.client.read.PartitionCursor;
import java.time.Duration;

/** What {@code auto.offset.reset} says. Kafka's {@code ConsumerConfig} has checked the text. */
record ResetPolicy(String name) {
  private static final String BY_DURATION = "by_duration:";

  boolean isNone() {
    return name.equals("none");
  }

  /** Where to go now, as {@link PartitionCursor#seekToTime} takes it. */
  long targetMs() {
    if (name.startsWith(BY_DURATION)) {
      long ageMs = MILLISECONDS.convert(Duration.parse(name.substring(BY_DURATION.length())));
      return Math.max(0, System.currentTimeMillis() - ageMs);
    }
    return name.equals("earliest") ? PartitionReader.EARLIEST : PartitionReader.LATEST;
  }
}
