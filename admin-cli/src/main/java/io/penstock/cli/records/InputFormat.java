package io.penstock.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.operations.CommandException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how {@code produce} turns a line into a record. */
final class InputFormat {
  @Option(names = "--key", paramLabel = "KEY", description = "The key of every record.")
  @Nullable String key;

  @Option(
      names = "--key-separator",
      paramLabel = "TEXT",
      description = "Each line is a key, this text, then the value. Write \\t for a tab.")
  @Nullable String keySeparator;

  @Option(
      names = {"-H", "--header"},
      paramLabel = "KEY=VALUE",
      description = "A header for every record.")
  List<String> headers = new ArrayList<>();

  @Option(names = "--json", description = "Each line is a record as 'consume --json' prints it.")
  boolean json;

  @Option(
      names = "--raw",
      description = "The input is binary: keep a byte-order mark, and end no line at a CR alone.")
  boolean raw;

  /** Sends the current line to a sink. */
  @FunctionalInterface
  interface Parser {
    void send(LineReader line, RecordSink sink);
  }

  static byte[] separator(String text) {
    if (text.isEmpty()) {
      throw new CommandException("--key-separator is empty; give some text, such as : or \\t");
    }
    return text.replace("\\t", "\t").getBytes(UTF_8);
  }

  Parser parser() {
    if ((key != null ? 1 : 0) + (keySeparator != null ? 1 : 0) + (json ? 1 : 0) > 1) {
      throw new CommandException("--key, --key-separator and --json each give the key; pass one");
    }
    List<Header> common = headers.stream().map(InputFormat::header).toList();
    if (json) {
      return (line, sink) -> sendJson(line, common, sink);
    }
    if (keySeparator != null) {
      byte[] separator = separator(keySeparator);
      return (line, sink) -> sendKeyed(line, separator, common, sink);
    }
    if (key == null && common.isEmpty()) {
      return (line, sink) -> sink.send(line.bytes(), line.position(), line.length());
    }
    byte[] keyBytes = key == null ? null : key.getBytes(UTF_8);
    return (line, sink) -> {
      byte[] value = Arrays.copyOfRange(line.bytes(), line.position(), end(line));
      sink.send(Content.of(System.currentTimeMillis(), keyBytes, value, common));
    };
  }

  private static Header header(String option) {
    String[] parts = option.split("=", 2);
    if (parts.length < 2) {
      throw new CommandException("--header '%s' has no '='; write KEY=VALUE".formatted(option));
    }
    return new RecordHeader(parts[0], parts[1].getBytes(UTF_8));
  }

  private static void sendJson(LineReader line, List<Header> common, RecordSink sink) {
    if (isBlank(line)) {
      return;
    }
    Content content;
    try {
      var bytes = ByteBuffer.wrap(line.bytes(), line.position(), line.length());
      content = RecordJson.parse(bytes, System.currentTimeMillis());
    } catch (IllegalArgumentException e) {
      throw new CommandException("line " + line.number() + " " + e.getMessage(), e);
    }
    content.headers().addAll(common);
    sink.send(content);
  }

  private static void sendKeyed(
      LineReader line, byte[] separator, List<Header> headers, RecordSink sink) {
    int start = line.position();
    for (int i = start; i < end(line); i++) {
      if (holds(line, i, separator)) {
        sink.send(
            Content.of(
                System.currentTimeMillis(),
                Arrays.copyOfRange(line.bytes(), start, i),
                Arrays.copyOfRange(line.bytes(), i + separator.length, end(line)),
                headers));
        return;
      }
    }
    if (isBlank(line)) {
      return;
    }
    throw new CommandException(
        "line %d has no '%s' after its key; mend the line, or change --key-separator"
            .formatted(line.number(), new String(separator, UTF_8)));
  }

  private static boolean isBlank(LineReader line) {
    for (int i = line.position(); i < end(line); i++) {
      if (line.bytes()[i] != ' ' && line.bytes()[i] != '\t') {
        return false;
      }
    }
    return true;
  }

  private static boolean holds(LineReader line, int position, byte[] text) {
    int to = position + text.length;
    return to <= end(line) && Arrays.equals(line.bytes(), position, to, text, 0, text.length);
  }

  private static int end(LineReader line) {
    return line.position() + line.length();
  }
}
