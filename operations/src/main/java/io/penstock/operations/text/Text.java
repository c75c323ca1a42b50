package io.penstock.operations.text;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Locale;

/** Makes users' text safe to show: it can neither steer a terminal nor pass for another line. */
public final class Text {
  private static final HexFormat HEX = HexFormat.of();

  private Text() {}

  /** Spells out control characters, the way Java source would. */
  public static String escape(CharSequence text) {
    StringBuilder escaped = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      switch (c) {
        case '\n' -> escaped.append("\\n");
        case '\r' -> escaped.append("\\r");
        case '\t' -> escaped.append("\\t");
        default -> {
          if (isControl(c)) {
            escaped.append("\\u").append(HEX.toHexDigits(c));
          } else {
            escaped.append(c);
          }
        }
      }
    }
    return escaped.toString();
  }

  /** Decodes and escapes UTF-8. A byte that is no part of a character shows as {@code \xff}. */
  public static String escape(byte[] bytes) {
    CharsetDecoder decoder = StandardCharsets.UTF_8.newDecoder();
    ByteBuffer input = ByteBuffer.wrap(bytes);
    CharBuffer decoded = CharBuffer.allocate(bytes.length);
    StringBuilder escaped = new StringBuilder(bytes.length);
    while (input.hasRemaining()) {
      CoderResult result = decoder.decode(input, decoded.clear(), true);
      escaped.append(escape(decoded.flip()));
      for (int i = 0; result.isError() && i < result.length(); i++) {
        escaped.append("\\x").append(HEX.toHexDigits(input.get()));
      }
    }
    return escaped.toString();
  }

  /** A number with its noun: "1 record", "2,000 records". */
  public static String count(long count, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
  }

  /** Line separators and the controls that reorder text count too. */
  public static boolean isControl(char c) {
    return Character.isISOControl(c)
        || c == 0x061c
        || c == 0x200e
        || c == 0x200f
        || (c >= 0x2028 && c <= 0x202e)
        || (c >= 0x2066 && c <= 0x2069);
  }
}
