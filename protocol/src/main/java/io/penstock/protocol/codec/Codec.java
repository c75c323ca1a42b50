package io.penstock.protocol.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * How one type is written and read. Most are derived by a {@link Schema}, from these parts:
 *
 * <pre>
 * int8 to int64   big-endian            bool       int8, 0 or 1
 * uuid            two int64             bytes      int32 length, then the bytes
 * text            bytes, in UTF-8       optional   bool, then the value if true
 * list, map       int32 count, items    struct     bytes holding fields; extra ones are ignored
 * </pre>
 */
public record Codec<T extends @Nullable Object>(
    BiConsumer<FieldWriter, T> writer, Function<FieldReader, T> reader) {
  public static final Codec<Byte> INT8 =
      new Codec<>((out, value) -> out.room(1).put(value), in -> in.need(1).get());
  public static final Codec<Short> INT16 =
      new Codec<>((out, value) -> out.room(2).putShort(value), in -> in.need(2).getShort());
  public static final Codec<Integer> INT32 =
      new Codec<>((out, value) -> out.room(4).putInt(value), in -> in.need(4).getInt());
  public static final Codec<Long> INT64 =
      new Codec<>((out, value) -> out.room(8).putLong(value), in -> in.need(8).getLong());
  public static final Codec<Boolean> BOOL = INT8.as(bit -> bit != 0, set -> (byte) (set ? 1 : 0));
  public static final Codec<byte[]> BYTES = new Codec<>(FieldWriter::bytes, FieldReader::bytes);
  public static final Codec<String> TEXT =
      BYTES.as(bytes -> new String(bytes, UTF_8), text -> text.getBytes(UTF_8));
  public static final Codec<Uuid> UUID =
      new Codec<>(
          (out, id) ->
              out.write(INT64, id.getMostSignificantBits())
                  .write(INT64, id.getLeastSignificantBits()),
          in -> new Uuid(in.read(INT64), in.read(INT64)));

  public byte[] encode(T value) {
    return new FieldWriter().write(this, value).toBytes();
  }

  /** Ignores bytes after the value, and refuses malformed ones as {@link FieldReader} does. */
  public T decode(byte[] bytes) {
    return new FieldReader(ByteBuffer.wrap(bytes)).read(this);
  }

  /** Another type, stored as this one. */
  public <U extends @Nullable Object> Codec<U> as(Function<T, U> fromThis, Function<U, T> toThis) {
    return new Codec<>(
        (out, value) -> out.write(this, toThis.apply(value)), in -> fromThis.apply(in.read(this)));
  }

  /** The value behind its length, so that a later version can add fields. */
  public Codec<T> struct() {
    return new Codec<>((out, value) -> out.struct(this, value), in -> in.struct().read(this));
  }

  /** A field that was added at the end of a struct, and its value where it is missing. */
  public Codec<T> orElse(T missing) {
    return new Codec<>(writer, in -> in.hasMore() ? in.read(this) : missing);
  }

  /** As {@link #orElse}, and that value is never written. It must be the last field. */
  public Codec<T> omitting(T missing) {
    return new Codec<T>(
            (out, value) -> {
              if (!Objects.equals(value, missing)) {
                out.write(this, value);
              }
            },
            reader)
        .orElse(missing);
  }

  /** The value behind an int8 version. Any other version is refused, with the layout's name. */
  public Codec<T> versioned(int known, String layout) {
    return new Codec<>(
        (out, value) -> out.write(INT8, (byte) known).write(this, value),
        in -> {
          int version = in.read(INT8);
          if (version != known) {
            throw new IllegalArgumentException(
                "%s has version %d, but this Penstock reads version %d; upgrade it"
                    .formatted(layout, version, known));
          }
          return in.read(this);
        });
  }

  public static <T> Codec<@Nullable T> optional(Codec<T> present) {
    return new Codec<@Nullable T>(
        (out, value) -> {
          out.write(BOOL, value != null);
          if (value != null) {
            out.write(present, value);
          }
        },
        in -> in.read(BOOL) ? in.read(present) : null);
  }

  public static <T> Codec<List<T>> list(Codec<T> item) {
    return new Codec<>(
        (out, items) -> {
          out.count(items.size());
          for (T each : items) {
            out.write(item, each);
          }
        },
        in -> {
          List<T> items = new ArrayList<>();
          for (int left = in.count(); left > 0; left--) {
            items.add(in.read(item));
          }
          return List.copyOf(items);
        });
  }

  /** Written in the keys' natural order, so that equal maps give equal bytes. */
  public static <K, V> Codec<Map<K, V>> map(Codec<K> key, Codec<V> value) {
    return new Codec<>(
        (out, map) -> {
          out.count(map.size());
          for (Map.Entry<K, V> entry : new TreeMap<>(map).entrySet()) {
            out.write(key, entry.getKey()).write(value, entry.getValue());
          }
        },
        in -> {
          Map<K, V> map = new LinkedHashMap<>();
          for (int left = in.count(); left > 0; left--) {
            map.put(in.read(key), in.read(value));
          }
          return Collections.unmodifiableMap(map);
        });
  }
}
