package io.penstock.cli.demo;

import io.penstock.cli.console.Console;
import io.penstock.cli.console.ProgressLine;
import io.penstock.cli.console.StopSignal;
import io.penstock.client.PartitionReader;
import io.penstock.client.PartitionWriter;
import io.penstock.client.PenstockClient;
import io.penstock.client.RecordHandler;
import io.penstock.client.RecordView;
import io.penstock.client.Transport;
import io.penstock.operations.CommandException;
import io.penstock.operations.text.Text;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.apache.kafka.common.TopicPartition;

/** Writes records whose every byte follows from their offset, and checks them as they come back. */
final class Workload implements AutoCloseable {
  private static final TopicPartition PARTITION = new TopicPartition("demo", 0);
  private static final int RECORD_BYTES = 100;
  private static final int STEP_RECORDS = 16_384;
  private static final int MAX_ROUND_TRIPS = 100_000;
  private static final Duration ROUND_TRIP_TIME = Duration.ofSeconds(2);
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  /** Odd, so that multiplying by it maps different numbers to different words. */
  private static final long MIXER = 0x9e3779b97f4a7c15L;

  private final Console console;
  private final StopSignal stop;
  private final PartitionWriter writer;
  private final PartitionReader reader;
  private final ByteBuffer value = ByteBuffer.allocate(RECORD_BYTES);
  private final RecordHandler verifier = this::verify;
  private long written;
  private long verified;

  Workload(PenstockClient client, Console console, StopSignal stop) {
    this.console = console;
    this.stop = stop;
    this.writer = client.openWriter(PARTITION);
    // The first record creates the topic, and opens the links before any clock starts.
    writeNext();
    writer.sync();
    this.reader = client.openReader(PARTITION, 0);
    readSome();
  }

  DemoResult run(long records) {
    long end = written + records;
    long startNs = System.nanoTime();
    write(end);
    long writtenNs = System.nanoTime();
    read(end);
    long readNs = System.nanoTime();
    Histogram latency = measureLatency();
    return new DemoResult(
        Stream.concat(writer.transport().stream(), reader.transport().stream())
            .distinct()
            .map(Transport::toString)
            .collect(Collectors.joining(" and ")),
        records,
        RECORD_BYTES,
        Math.round(records * 1e9 / (double) (writtenNs - startNs)),
        Math.round(records * 1e9 / (double) (readNs - writtenNs)),
        latency.getValueAtPercentile(50),
        latency.getValueAtPercentile(99));
  }

  @Override
  public void close() {
    try (writer) {
      reader.close();
    }
  }

  private void write(long end) {
    try (ProgressLine progress = console.progress()) {
      while (written < end) {
        for (long step = Math.min(STEP_RECORDS, end - written); step > 0; step--) {
          writeNext();
        }
        checkStop();
        progress.update(() -> "Wrote " + Text.count(written, "record"));
      }
      writer.sync();
    }
  }

  private void read(long end) {
    try (ProgressLine progress = console.progress()) {
      while (verified < end) {
        readSome();
        progress.update(() -> "Verified " + Text.count(verified, "record"));
      }
    }
  }

  /** The first half of the round trips only warms up the compiler. */
  private Histogram measureLatency() {
    timeRoundTrips();
    return timeRoundTrips();
  }

  private Histogram timeRoundTrips() {
    Histogram latencyNs = new Histogram(3);
    long deadlineNs = System.nanoTime() + ROUND_TRIP_TIME.toNanos() / 2;
    for (int i = 0; i < MAX_ROUND_TRIPS / 2 && System.nanoTime() - deadlineNs < 0; i++) {
      long sentNs = System.nanoTime();
      writeNext();
      writer.flush();
      readSome();
      latencyNs.recordValue(System.nanoTime() - sentNs);
      writer.sync();
    }
    return latencyNs;
  }

  private void writeNext() {
    for (int position = 0; position < RECORD_BYTES - Long.BYTES; position += Long.BYTES) {
      value.putLong(position, word(written, position));
    }
    value.putInt(RECORD_BYTES - Integer.BYTES, (int) written);
    writer.append(value.array(), 0, RECORD_BYTES);
    written++;
  }

  private void readSome() {
    checkStop();
    if (reader.poll(verifier, STEP_RECORDS, PATIENCE) == 0) {
      throw new CommandException(
          "record %d never came back; run 'penstock doctor'".formatted(verified));
    }
  }

  private void verify(RecordView record) {
    if (record.offset() != verified || record.valueLength() != RECORD_BYTES) {
      throw wrong(record);
    }
    ByteBuffer buffer = record.buffer();
    int start = record.valuePosition();
    long difference = buffer.getInt(start + RECORD_BYTES - Integer.BYTES) ^ (int) verified;
    for (int position = 0; position < RECORD_BYTES - Long.BYTES; position += Long.BYTES) {
      difference |= buffer.getLong(start + position) ^ word(verified, position);
    }
    if (difference != 0) {
      throw wrong(record);
    }
    verified++;
  }

  private static long word(long offset, int position) {
    return (offset * RECORD_BYTES + position) * MIXER;
  }

  private CommandException wrong(RecordView record) {
    return new CommandException(
        "record %d came back changed, at offset %d; this is a bug, please report it"
            .formatted(verified, record.offset()));
  }

  private void checkStop() {
    if (stop.isRaised()) {
      throw new CommandException("the demo was interrupted");
    }
  }
}
