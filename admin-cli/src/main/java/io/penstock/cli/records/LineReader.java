package io.penstock.cli.records;

import io.penstock.operations.CommandException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/**
 * Splits bytes into lines, in place and without decoding them. Lines end in LF or CRLF, or in CR if
 * no LF ends the first. A last line needs no ending.
 */
final class LineReader {
  private static final int FIRST_CAPACITY_BYTES = 256 << 10;

  private final InputStream in;
  private final int maxLineBytes;
  private final boolean raw;
  private final Runnable beforeWaiting;
  private byte[] buffer = new byte[FIRST_CAPACITY_BYTES];
  private int lineStart;
  private int lineLength;
  private int nextStart;
  private int filled;
  private boolean ended;
  private long number;
  private byte ending = '\n';
  private long firstMixedLine;

  /**
   * @param raw whether a CR alone never ends a line
   * @param beforeWaiting runs whenever more input is needed and none is ready
   */
  LineReader(InputStream in, int maxLineBytes, boolean raw, Runnable beforeWaiting) {
    this.raw = raw;
    this.in = in;
    this.maxLineBytes = maxLineBytes;
    this.beforeWaiting = beforeWaiting;
  }

  /** Moves to the next line, or returns false at the end of the input. */
  boolean next() throws IOException {
    int searched = 0;
    while (true) {
      int end = indexOf(ending, nextStart + searched, filled);
      if (end >= 0) {
        boolean crlf = end > nextStart && buffer[end - 1] == '\r';
        return take(end - nextStart - (crlf ? 1 : 0), end + 1);
      }
      searched = filled - nextStart;
      if ((ended || searched - 1 > maxLineBytes) && looksLikeCrLines()) {
        ending = '\r';
        searched = 0;
        continue;
      } else if (ended) {
        return searched > 0 && take(searched, filled);
      }
      // The last byte may yet turn out to be the CR of an ending.
      checkLength(searched - 1);
      fill();
    }
  }

  /** Holds the current line until the next call of {@link #next}. */
  byte[] bytes() {
    return buffer;
  }

  int position() {
    return lineStart;
  }

  int length() {
    return lineLength;
  }

  /** Counts from 1. */
  long number() {
    return number;
  }

  /** The number of the first line so far that holds a line ending of another kind, or 0. */
  long firstMixedLine() {
    return firstMixedLine;
  }

  private boolean looksLikeCrLines() {
    return !raw && number == 0 && ending == '\n' && indexOf('\r', 0, filled) >= 0;
  }

  private int indexOf(int wanted, int from, int to) {
    byte[] bytes = buffer;
    for (int i = from; i < to; i++) {
      if (bytes[i] == wanted) {
        return i;
      }
    }
    return -1;
  }

  private boolean take(int length, int next) {
    checkLength(length);
    lineStart = nextStart;
    lineLength = length;
    nextStart = next;
    number++;
    int other = ending == '\n' ? '\r' : '\n';
    if (!raw && firstMixedLine == 0 && indexOf(other, lineStart, lineStart + length) >= 0) {
      firstMixedLine = number;
    }
    return true;
  }

  private void checkLength(int length) {
    if (length > maxLineBytes) {
      throw new CommandException(
          "line %d is over %d bytes; split it, or pass -X max.request.size=BYTES"
              .formatted(number + 1, maxLineBytes));
    }
  }

  private void fill() throws IOException {
    if (nextStart > 0) {
      System.arraycopy(buffer, nextStart, buffer, 0, filled - nextStart);
      filled -= nextStart;
      nextStart = 0;
    } else if (filled == buffer.length) {
      buffer = Arrays.copyOf(buffer, Math.toIntExact(Math.min(2L * filled, maxLineBytes + 2L)));
    }
    if (in.available() == 0) {
      beforeWaiting.run();
    }
    int read = in.read(buffer, filled, buffer.length - filled);
    ended = read < 0;
    filled += Math.max(read, 0);
  }
}
