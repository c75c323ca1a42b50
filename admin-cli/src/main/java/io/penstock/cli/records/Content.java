package io.penstock.cli.records;

import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/** What a record holds, apart from where it is stored. */
public record Content(
    long timestampMs, @Nullable Bytes key, @Nullable Bytes value, List<Header> headers) {

  public static Content of(
      long timestampMs, byte @Nullable [] key, byte @Nullable [] value, List<Header> headers) {
    return new Content(
        timestampMs,
        key == null ? null : Bytes.wrap(key),
        value == null ? null : Bytes.wrap(value),
        headers);
  }

  byte @Nullable [] keyBytes() {
    return key == null ? null : key.get();
  }

  byte @Nullable [] valueBytes() {
    return value == null ? null : value.get();
  }
}
