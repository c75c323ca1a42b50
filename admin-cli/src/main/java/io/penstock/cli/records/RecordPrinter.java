package io.penstock.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.cli.console.Console;
import io.penstock.client.RecordView;
import io.penstock.operations.text.Text;
import java.time.Instant;
import java.util.Arrays;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Prints a line for each record: exact bytes into a pipe or a file, escaped text on a terminal.
 *
 * <p>Lines are held until {@link #confirm}, since a one-sided reader learns only at the end of a
 * poll that the memory it read was taken away.
 */
final class RecordPrinter {
  private static final int WRITE_BYTES = 128 << 10;

  private final Console console;
  private final OutputFormat format;
  private final boolean terminal;
  private final boolean verbatim;
  private final byte[] separator;
  private byte[] buffer = new byte[2 * WRITE_BYTES];
  private int filled;
  private int confirmed;
  private long count;

  RecordPrinter(Console console, OutputFormat format) {
    this.console = console;
    this.format = format;
    this.terminal = console.outIsTerminal();
    this.verbatim = format.isValueOnly() && !terminal;
    this.separator = InputFormat.separator(Objects.requireNonNullElse(format.separator, "\t"));
  }

  /** Allocates nothing when only the value is printed, and not to a terminal. */
  void print(TopicPartition partition, RecordView record) {
    int length = record.valueLength();
    if (verbatim && length >= 0) {
      reserve(length + 1);
      record.buffer().get(record.valuePosition(), buffer, filled, length);
      buffer[filled + length] = '\n';
      filled += length + 1;
      count++;
    } else {
      var content = Content.of(record.timestamp(), record.key(), record.value(), record.headers());
      print(partition, record.offset(), content);
    }
  }

  void print(TopicPartition partition, long offset, Content content) {
    if (format.json) {
      append(RecordJson.format(partition, offset, content));
    } else {
      appendFields(partition, offset, content);
    }
    append("\n");
    count++;
  }

  long count() {
    return count;
  }

  /** Vouches for the lines so far, which may now be written, and returns the new ones' bytes. */
  int confirm() {
    int bytes = filled - confirmed;
    confirmed = filled;
    if (confirmed >= WRITE_BYTES) {
      flush();
    }
    return bytes;
  }

  /** Writes the confirmed lines, and drops any others. */
  void flush() {
    int length = confirmed;
    filled = 0;
    confirmed = 0;
    if (length > 0) {
      console.write(buffer, 0, length);
    }
  }

  private void appendFields(TopicPartition partition, long offset, Content content) {
    if (format.offset) {
      append(partition.partition() + ":" + offset);
      append(separator);
    }
    if (format.timestamp) {
      append(Instant.ofEpochMilli(content.timestampMs()).toString());
      append(separator);
    }
    if (format.headers) {
      String comma = "";
      for (Header header : content.headers()) {
        appendData((comma + header.key() + "=").getBytes(UTF_8));
        appendData(header.value());
        comma = ",";
      }
      append(separator);
    }
    if (format.printsKey()) {
      appendData(content.keyBytes());
      append(separator);
    }
    appendData(content.valueBytes());
  }

  /** A null prints as nothing; only JSON tells it from an empty value. */
  private void appendData(byte @Nullable [] data) {
    if (data != null) {
      append(terminal ? Text.escape(data).getBytes(UTF_8) : data);
    }
  }

  private void append(String text) {
    append(text.getBytes(UTF_8));
  }

  private void append(byte[] bytes) {
    reserve(bytes.length);
    System.arraycopy(bytes, 0, buffer, filled, bytes.length);
    filled += bytes.length;
  }

  private void reserve(int bytes) {
    if (bytes > buffer.length - filled) {
      buffer = Arrays.copyOf(buffer, Math.toIntExact(Math.max(2L * filled, (long) filled + bytes)));
    }
  }
}
