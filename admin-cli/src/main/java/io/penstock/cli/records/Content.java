package io.penstock.cli.records;

import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** What a record holds, apart from where it is stored. Each buffer wraps a whole array. */
public record Content(
    long timestampMs, @Nullable ByteBuffer key, @Nullable ByteBuffer value, List<Header> headers) {

  public static Content of(
      long timestampMs, byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {
    return new Content(
        timestampMs,
        key == null ? null : ByteBuffer.wrap(key),
        value == null ? null : ByteBuffer.wrap(value),
        headers);
  }

  byte @Nullable [] keyBytes() {
    return key == null ? null : key.array();
  }

  byte @Nullable [] valueBytes() {
    return value == null ? null : value.array();
  }
}
