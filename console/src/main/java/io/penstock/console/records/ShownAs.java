package io.penstock.console.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.console.page.Parameters;
import io.penstock.operations.records.Snippet;
import io.penstock.operations.text.Text;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;

/** The ways to show bytes. Each gives text without control characters, which a template escapes. */
public enum ShownAs {
  AUTO("Auto"),
  TEXT("Text"),
  JSON("JSON"),
  HEX("Hex");

  private static final int HEX_LINE_BYTES = 16;

  private final String label;

  ShownAs(String label) {
    this.label = label;
  }

  static ShownAs of(Parameters query) {
    return Arrays.stream(values())
        .filter(way -> way.word().equals(query.text("show")))
        .findAny()
        .orElse(AUTO);
  }

  public String label() {
    return label;
  }

  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** The way that is taken for these bytes: what is not JSON is shown as what it is. */
  public ShownAs resolve(Snippet snippet) {
    if (this == TEXT || this == HEX) {
      return this;
    }
    return isBinary(snippet) ? HEX : json(snippet).isPresent() ? JSON : TEXT;
  }

  /** For a table's cell. It is one line, unless JSON was asked for. */
  public String brief(Snippet snippet) {
    String more = snippet.isWhole() ? "" : "…";
    return switch (resolve(snippet)) {
      case HEX -> HexFormat.ofDelimiter(" ").formatHex(bytes(snippet)) + more;
      case JSON -> this == JSON ? full(snippet) : Text.escape(bytes(snippet));
      case TEXT, AUTO -> {
        String text = Text.escape(bytes(snippet));
        // The cut may have split a character.
        yield more.isEmpty() ? text : text.replaceFirst("(\\\\x..){1,3}$", "") + more;
      }
    };
  }

  public String full(Snippet snippet) {
    return switch (resolve(snippet)) {
      case HEX -> dump(bytes(snippet), snippet.from());
      case JSON -> lines(json(snippet).orElseThrow().getBytes(UTF_8));
      case TEXT, AUTO -> lines(bytes(snippet));
    };
  }

  private static Optional<String> json(Snippet snippet) {
    return snippet.isWhole()
        ? JsonLayout.indent(new String(bytes(snippet), UTF_8))
        : Optional.empty();
  }

  /** Not UTF-8, or with the low bytes that binary formats are full of. */
  private static boolean isBinary(Snippet snippet) {
    ByteBuffer in = snippet.bytes();
    // Skips the rest of a character that began in the part before.
    while (snippet.from() > 0
        && in.position() < 3
        && in.hasRemaining()
        && (in.get(in.position()) & 0xc0) == 0x80) {
      in.get();
    }
    CharBuffer out = CharBuffer.allocate(in.remaining());
    return UTF_8.newDecoder().decode(in, out, snippet.to() == snippet.totalBytes()).isError()
        || out.flip().chars().anyMatch(c -> c < '\t');
  }

  private static String lines(byte[] bytes) {
    StringBuilder text = new StringBuilder();
    int start = 0;
    for (int i = 0; i <= bytes.length; i++) {
      if (i == bytes.length || bytes[i] == '\n') {
        text.append(Text.escape(Arrays.copyOfRange(bytes, start, i)))
            .append(i < bytes.length ? "\n" : "");
        start = i + 1;
      }
    }
    return text.toString();
  }

  private static String dump(byte[] bytes, int position) {
    HexFormat hex = HexFormat.ofDelimiter(" ");
    StringBuilder text = new StringBuilder();
    for (int from = 0; from < bytes.length; from += HEX_LINE_BYTES) {
      int to = Math.min(from + HEX_LINE_BYTES, bytes.length);
      text.append(hex.toHexDigits(position + from))
          .append("  ")
          .append(hex.formatHex(bytes, from, to));
      text.repeat(' ', 2 + 3 * (from + HEX_LINE_BYTES - to));
      for (int i = from; i < to; i++) {
        text.append(bytes[i] >= ' ' && bytes[i] <= '~' ? (char) bytes[i] : '.');
      }
      text.append('\n');
    }
    return text.toString();
  }

  private static byte[] bytes(Snippet snippet) {
    return snippet.bytes().array();
  }
}
