package io.penstock.operations.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.protocol.record.RecordCursor;
import java.nio.ByteBuffer;

/**
 * Which records to show: those whose key, value and one header contain some text. The case of ASCII
 * letters doesn't count, and empty text is in everything.
 */
public final class RecordFilter {
  public static final RecordFilter NONE = new RecordFilter("", "", "");

  private final Needle key;
  private final Needle value;
  private final Needle headerName;
  private final Needle headerValue;

  /** The header is {@code NAME}, {@code NAME=VALUE} or {@code =VALUE}. */
  public RecordFilter(String key, String value, String header) {
    String[] parts = header.split("=", 2);
    this.key = new Needle(key);
    this.value = new Needle(value);
    headerName = new Needle(parts[0]);
    headerValue = new Needle(parts.length > 1 ? parts[1] : "");
  }

  public boolean isEmpty() {
    return key.isEmpty() && value.isEmpty() && headerName.isEmpty() && headerValue.isEmpty();
  }

  /** Leaves the cursor before the record's first header. */
  boolean accepts(RecordCursor at) {
    return key.isIn(at.buffer(), at.keyPosition(), at.keyLength())
        && ((headerName.isEmpty() && headerValue.isEmpty()) || hasHeader(at))
        && value.isIn(at.buffer(), at.valuePosition(), at.valueLength());
  }

  private boolean hasHeader(RecordCursor at) {
    boolean found = false;
    while (!found && at.nextHeader()) {
      found =
          headerName.isIn(at.buffer(), at.headerKeyPosition(), at.headerKeyLength())
              && headerValue.isIn(at.buffer(), at.headerValuePosition(), at.headerValueLength());
    }
    at.stepBack();
    at.next();
    return found;
  }

  /** Knuth, Morris and Pratt's search, which reads each byte once whatever the text is. */
  private static final class Needle {
    private final byte[] bytes;

    /** For each length matched, how much still matches when the next byte doesn't. */
    private final int[] fallback;

    Needle(String text) {
      bytes = text.getBytes(UTF_8);
      fallback = new int[bytes.length + 1];
      for (int i = 0; i < bytes.length; i++) {
        bytes[i] = lowerCase(bytes[i]);
        fallback[i + 1] = i == 0 ? 0 : extend(fallback[i], bytes[i]);
      }
    }

    boolean isEmpty() {
      return bytes.length == 0;
    }

    boolean isIn(ByteBuffer buffer, int position, int length) {
      int matched = 0;
      for (int i = 0; i < length && matched < bytes.length; i++) {
        matched = extend(matched, lowerCase(buffer.get(position + i)));
      }
      return matched == bytes.length;
    }

    private int extend(int matched, byte next) {
      while (matched > 0 && bytes[matched] != next) {
        matched = fallback[matched];
      }
      return bytes[matched] == next ? matched + 1 : 0;
    }

    private static byte lowerCase(byte b) {
      return b >= 'A' && b <= 'Z' ? (byte) (b | 0x20) : b;
    }
  }
}
