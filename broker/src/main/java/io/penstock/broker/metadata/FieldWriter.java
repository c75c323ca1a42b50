package io.penstock.broker.metadata;

import io.penstock.broker.config.HostPort;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** Writes the fields that {@link FieldReader} describes. */
public final class FieldWriter {
  private ByteBuffer buffer = ByteBuffer.allocate(128);

  public FieldWriter int8(int value) {
    room(Byte.BYTES).put((byte) value);
    return this;
  }

  public FieldWriter bool(boolean value) {
    return int8(value ? 1 : 0);
  }

  public FieldWriter int32(int value) {
    room(Integer.BYTES).putInt(value);
    return this;
  }

  public FieldWriter int64(long value) {
    room(Long.BYTES).putLong(value);
    return this;
  }

  public FieldWriter uuid(Uuid value) {
    return int64(value.getMostSignificantBits()).int64(value.getLeastSignificantBits());
  }

  public FieldWriter bytes(byte[] value) {
    int32(value.length).room(value.length).put(value);
    return this;
  }

  public FieldWriter text(String value) {
    return bytes(value.getBytes(StandardCharsets.UTF_8));
  }

  public FieldWriter optionalText(@Nullable String value) {
    return value == null ? bool(false) : bool(true).text(value);
  }

  public FieldWriter optionalAddress(@Nullable HostPort value) {
    return optionalText(value == null ? null : value.toString());
  }

  public <T> FieldWriter list(Collection<T> items, BiConsumer<FieldWriter, T> item) {
    int32(items.size());
    items.forEach(value -> item.accept(this, value));
    return this;
  }

  public FieldWriter ints(List<Integer> values) {
    return list(values, FieldWriter::int32);
  }

  /** Writes a map in order of key, so that equal maps give equal bytes. */
  public <K extends Comparable<K>, V> FieldWriter map(
      Map<K, V> map, BiConsumer<FieldWriter, K> key, BiConsumer<FieldWriter, V> value) {
    int32(map.size());
    new TreeMap<>(map)
        .forEach(
            (k, v) -> {
              key.accept(this, k);
              value.accept(this, v);
            });
    return this;
  }

  public FieldWriter texts(Map<String, String> map) {
    return map(map, FieldWriter::text, FieldWriter::text);
  }

  /** Writes fields behind their length, so that a later version can add more. */
  public FieldWriter struct(Consumer<FieldWriter> fields) {
    int start = int32(0).buffer.position();
    fields.accept(this);
    buffer.putInt(start - Integer.BYTES, buffer.position() - start);
    return this;
  }

  public byte[] toBytes() {
    return Arrays.copyOf(buffer.array(), buffer.position());
  }

  private ByteBuffer room(int bytes) {
    if (buffer.remaining() < bytes) {
      buffer = ByteBuffer.allocate(2 * (buffer.position() + bytes)).put(buffer.flip());
    }
    return buffer;
  }
}
