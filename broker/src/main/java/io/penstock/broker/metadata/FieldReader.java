package io.penstock.broker.metadata;

import io.penstock.broker.config.HostPort;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * Reads the fields of metadata records, snapshots and requests between brokers. Malformed input
 * gives an {@link IllegalArgumentException}, and allocates no more than its own size suggests.
 *
 * <pre>
 * int8, int32, int64   big-endian            bool       int8, 0 or 1
 * uuid                 two int64             bytes      int32 length, then the bytes
 * text                 bytes, in UTF-8       optional   bool, then the value if true
 * list, map            int32 count, items    struct     bytes holding fields; extra ones are ignored
 * </pre>
 */
public final class FieldReader {
  private final ByteBuffer buffer;

  public FieldReader(byte[] bytes) {
    this(ByteBuffer.wrap(bytes));
  }

  private FieldReader(ByteBuffer buffer) {
    this.buffer = buffer;
  }

  /** Whether fields are left, as they are not when an older version wrote the struct. */
  public boolean hasMore() {
    return buffer.hasRemaining();
  }

  public byte int8() {
    return need(Byte.BYTES).get();
  }

  public boolean bool() {
    return int8() != 0;
  }

  public int int32() {
    return need(Integer.BYTES).getInt();
  }

  public long int64() {
    return need(Long.BYTES).getLong();
  }

  public Uuid uuid() {
    return new Uuid(int64(), int64());
  }

  public byte[] bytes() {
    byte[] bytes = new byte[length()];
    buffer.get(bytes);
    return bytes;
  }

  public String text() {
    return new String(bytes(), StandardCharsets.UTF_8);
  }

  public @Nullable String optionalText() {
    return bool() ? text() : null;
  }

  public @Nullable HostPort optionalAddress() {
    return bool() ? HostPort.parse(text()) : null;
  }

  public <T> List<T> list(Function<FieldReader, T> item) {
    List<T> items = new ArrayList<>();
    for (int left = length(); left > 0; left--) {
      items.add(item.apply(this));
    }
    return items;
  }

  public List<Integer> ints() {
    return list(FieldReader::int32);
  }

  public <K, V> Map<K, V> map(Function<FieldReader, K> key, Function<FieldReader, V> value) {
    Map<K, V> map = new LinkedHashMap<>();
    for (int left = length(); left > 0; left--) {
      map.put(key.apply(this), value.apply(this));
    }
    return map;
  }

  public Map<String, String> texts() {
    return map(FieldReader::text, FieldReader::text);
  }

  /** A reader of the next struct's fields. This reader moves past all of them. */
  public FieldReader struct() {
    int length = length();
    ByteBuffer fields = buffer.slice(buffer.position(), length);
    buffer.position(buffer.position() + length);
    return new FieldReader(fields);
  }

  /** Reads a layout's version, and refuses any but the one given. */
  public FieldReader version(int known, String layout) {
    int version = int8();
    if (version != known) {
      throw new IllegalArgumentException(
          layout
              + " has version "
              + version
              + ", but this Penstock reads version "
              + known
              + "; upgrade it");
    }
    return this;
  }

  private int length() {
    int length = int32();
    need(length);
    return length;
  }

  private ByteBuffer need(int bytes) {
    if (bytes < 0 || bytes > buffer.remaining()) {
      throw new IllegalArgumentException(
          "A field of " + bytes + " bytes does not fit in the " + buffer.remaining() + " left");
    }
    return buffer;
  }
}
