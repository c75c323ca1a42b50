package io.penstock.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.cli.console.Console;
import io.penstock.cli.console.Text;
import io.penstock.client.RecordView;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Prints a line for each record: exact bytes into a pipe or a file, escaped text on a terminal. */
final class RecordPrinter {
  private static final int BUFFER_BYTES = 256 << 10;

  private final Console console;
  private final OutputFormat format;
  private final boolean terminal;
  private final boolean verbatim;
  private final byte[] separator;
  private final byte[] buffer = new byte[BUFFER_BYTES];
  private int filled;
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
    if (!verbatim || length < 0 || length >= BUFFER_BYTES) {
      var content = Content.of(record.timestamp(), record.key(), record.value(), record.headers());
      print(partition, record.offset(), content);
      return;
    }
    if (length >= BUFFER_BYTES - filled) {
      flush();
    }
    ByteBuffer source = record.buffer();
    source.get(record.valuePosition(), buffer, filled, length);
    buffer[filled + length] = '\n';
    filled += length + 1;
    count++;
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

  void flush() {
    int length = filled;
    filled = 0;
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
    if (bytes.length > BUFFER_BYTES - filled) {
      flush();
    }
    if (bytes.length > BUFFER_BYTES) {
      console.write(bytes, 0, bytes.length);
    } else {
      System.arraycopy(bytes, 0, buffer, filled, bytes.length);
      filled += bytes.length;
    }
  }
}
