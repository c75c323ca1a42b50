package io.penstock.broker.raft;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.ratis.server.raftlog.segmented.SegmentedRaftLogFormat;

/**
 * Tells a Raft log's last entry that was only partly written from one that is damaged. Ratis writes
 * over zeros, and forgives only an entry that the end of its file cuts short.
 *
 * <p>An entry is a length (varint), a protocol buffer, and the CRC-32C of both.
 */
final class TornEntry {
  /** A disk writes this much whole or not at all. */
  private static final int SECTOR_BYTES = 512;

  /** An entry begins with its term. Looking for that spares most positions a CRC. */
  private static final byte TERM_TAG = 0x08;

  private static final int MAX_LENGTH_BYTES = 4;

  private final ByteBuffer bytes;

  private TornEntry(byte[] segment) {
    bytes = ByteBuffer.wrap(segment);
  }

  /**
   * Where the first unreadable entry begins, if one of its sectors is still blank and no whole
   * entry follows. Such a write never ended, so nobody was told of it.
   */
  static OptionalInt in(Path segment) throws IOException {
    return new TornEntry(Files.readAllBytes(segment)).find();
  }

  private OptionalInt find() {
    int start = SegmentedRaftLogFormat.getHeaderLength();
    while (isWhole(start)) {
      start = claimedEnd(start);
    }
    boolean torn =
        !isBlank(start, bytes.limit())
            && hasBlankSector(start, Math.min(claimedEnd(start), bytes.limit()))
            && IntStream.range(start, bytes.limit()).noneMatch(this::isWhole);
    return torn ? OptionalInt.of(start) : OptionalInt.empty();
  }

  private boolean isWhole(int start) {
    int end = claimedEnd(start);
    if (end > bytes.limit() || bytes.get(start) == 0 || bytes.get(bodyStart(start)) != TERM_TAG) {
      return false;
    }
    var crc = new CRC32C();
    crc.update(bytes.array(), start, end - Integer.BYTES - start);
    return (int) crc.getValue() == bytes.getInt(end - Integer.BYTES);
  }

  private int bodyStart(int start) {
    int at = start;
    while (at < bytes.limit() && at - start < MAX_LENGTH_BYTES && bytes.get(at) < 0) {
      at++;
    }
    return at + 1;
  }

  /** Beyond the file if the length can't be read. */
  private int claimedEnd(int start) {
    int body = bodyStart(start);
    if (body > bytes.limit() || body - start > MAX_LENGTH_BYTES) {
      return Integer.MAX_VALUE;
    }
    int length = 0;
    for (int at = body - 1; at >= start; at--) {
      length = (length << 7) | (bytes.get(at) & 0x7f);
    }
    return body + length + Integer.BYTES;
  }

  private boolean hasBlankSector(int start, int end) {
    for (int from = start, to; from < end; from = to) {
      to = Math.min((from / SECTOR_BYTES + 1) * SECTOR_BYTES, bytes.limit());
      if (isBlank(from, to)) {
        return true;
      }
    }
    return false;
  }

  private boolean isBlank(int from, int to) {
    return IntStream.range(from, to).allMatch(at -> bytes.get(at) == 0);
  }
}
