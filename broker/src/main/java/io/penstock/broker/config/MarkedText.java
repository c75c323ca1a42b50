package io.penstock.broker.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.commons.io.ByteOrderMark.UTF_16BE;
import static org.apache.commons.io.ByteOrderMark.UTF_16LE;
import static org.apache.commons.io.ByteOrderMark.UTF_32BE;
import static org.apache.commons.io.ByteOrderMark.UTF_32LE;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.SequenceInputStream;
import java.nio.charset.Charset;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ReaderInputStream;

/** Text that may begin with a byte-order mark, as Windows programs write it. */
public final class MarkedText {
  private static final int MAX_MARK_BYTES = 4;

  private MarkedText() {}

  /**
   * Marked text as UTF-8 with no mark, and any other input as it is. Reading throws {@link
   * java.nio.charset.CharacterCodingException} where UTF-16 or UTF-32 is malformed.
   */
  public static InputStream unmarked(InputStream in) throws IOException {
    // Only one read: someone who types a short line should not wait for a mark's worth of bytes.
    byte[] head = new byte[MAX_MARK_BYTES];
    int headBytes = in.read(head);
    if (headBytes < 0) {
      return InputStream.nullInputStream();
    }
    var start =
        BOMInputStream.builder()
            .setInputStream(new ByteArrayInputStream(head, 0, headBytes))
            .setByteOrderMarks(ByteOrderMark.UTF_8, UTF_16LE, UTF_16BE, UTF_32LE, UTF_32BE)
            .get();
    Charset charset = start.hasBOM() ? Charset.forName(start.getBOMCharsetName()) : UTF_8;
    var bytes = new SequenceInputStream(start, in);
    return charset.equals(UTF_8)
        ? bytes
        : ReaderInputStream.builder()
            .setReader(new InputStreamReader(bytes, charset.newDecoder()))
            .setCharset(UTF_8)
            .get();
  }
}
