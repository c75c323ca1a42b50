package io.penstock.client.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.protocol.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Records mostly have the header keys of the record before, which need no decoding again. */
final class HeaderKeys {
  private static final int MAX_KEYS = 16;
  private static final int MAX_KEY_BYTES = 128;

  private static final class Key {
    private final byte[] bytes;
    private final String text;

    Key(byte[] bytes) {
      this.bytes = bytes;
      text = new String(bytes, UTF_8);
    }

    boolean isAt(ByteBuffer buffer, int position, int length) {
      if (length != bytes.length) {
        return false;
      }
      int difference = 0;
      for (int i = 0; i < length; i++) {
        difference |= bytes[i] ^ buffer.get(position + i);
      }
      return difference == 0;
    }
  }

  private final Key[] last = new Key[MAX_KEYS];

  HeaderKeys() {
    Arrays.fill(last, new Key(new byte[0]));
  }

  /** The key of the header that the cursor is at, which has that many before it in its record. */
  String current(RecordCursor records, int index) {
    int length = records.headerKeyLength();
    if (index >= MAX_KEYS || length > MAX_KEY_BYTES) {
      return records.copyHeaderKey();
    }
    if (!last[index].isAt(records.buffer(), records.headerKeyPosition(), length)) {
      byte[] bytes = new byte[length];
      records.buffer().get(records.headerKeyPosition(), bytes);
      last[index] = new Key(bytes);
    }
    return last[index].text;
  }
}
