package io.penstock.client;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** A record header. Kafka's own implementation is internal to it. */
public final class PlainHeader implements Header {
  private final String key;
  private final byte @Nullable [] value;

  /** Keeps the array rather than a copy. */
  public PlainHeader(String key, byte @Nullable [] value) {
    this.key = requireNonNull(key, "A header needs a key");
    this.value = value;
  }

  @Override
  public String key() {
    return key;
  }

  @Override
  public byte @Nullable [] value() {
    return value;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PlainHeader that
        && key.equals(that.key)
        && Arrays.equals(value, that.value);
  }

  @Override
  public int hashCode() {
    return 31 * key.hashCode() + Arrays.hashCode(value);
  }

  @Override
  public String toString() {
    return key + "=" + Arrays.toString(value);
  }
}
