package io.penstock.operations.records;

import static java.util.Objects.requireNonNull;

import io.penstock.protocol.record.Batch;
import io.penstock.protocol.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A record of a log, with as much of its contents as a {@link Clip} allows.
 *
 * @param timestampMs negative if the record has no time
 * @param headerCount counts also the headers that were left out
 */
public record StoredRecord(
    int partition,
    long offset,
    long timestampMs,
    @Nullable Snippet key,
    @Nullable Snippet value,
    List<Header> headers,
    int headerCount,
    String compression,
    boolean transactional) {

  public record Header(Snippet name, @Nullable Snippet value) {}

  /** How much of a record to copy, so that memory does not follow the record's size. */
  public record Clip(int keyBytes, int valueFrom, int valueBytes, int headers, int headerBytes) {}

  /** Copies the cursor's record. Walks its headers, which can be done once. */
  static StoredRecord copy(int partition, ByteBuffer batch, RecordCursor at, Clip clip) {
    ByteBuffer buffer = at.buffer();
    List<Header> headers = new ArrayList<>();
    while (headers.size() < clip.headers() && at.nextHeader()) {
      int most = clip.headerBytes();
      headers.add(
          new Header(
              requireNonNull(
                  Snippet.of(buffer, at.headerKeyPosition(), at.headerKeyLength(), 0, most)),
              Snippet.of(buffer, at.headerValuePosition(), at.headerValueLength(), 0, most)));
    }
    return new StoredRecord(
        partition,
        at.offset(),
        at.timestamp(),
        Snippet.of(buffer, at.keyPosition(), at.keyLength(), 0, clip.keyBytes()),
        Snippet.of(
            buffer, at.valuePosition(), at.valueLength(), clip.valueFrom(), clip.valueBytes()),
        headers,
        at.headerCount(),
        Batch.compression(batch, 0).configName(),
        Batch.isTransactional(batch, 0));
  }
}
