package io.penstock.stress;

import io.penstock.protocol.control.Opaque;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.types.BoundField;
import org.apache.kafka.common.protocol.types.Schema;
import org.apache.kafka.common.protocol.types.Struct;
import org.apache.kafka.common.protocol.types.TaggedFields;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Messages with something in every field, so that a new kind or field needs no new seed. */
public final class Specimens {
  private static final Uuid ID = new Uuid(1, 2);

  private Specimens() {}

  /** One of each record that a sealed type permits. */
  public static <T> List<T> ofEachKind(Class<T> sealed) {
    return Arrays.stream(sealed.getPermittedSubclasses()).map(k -> sealed.cast(of(k))).toList();
  }

  /** A message as Kafka writes it. Its texts are "t" and its numbers 0, so it has no error. */
  public static byte[] ofKafka(Schema schema) {
    Object message = valueOf(schema);
    ByteBuffer bytes = ByteBuffer.allocate(schema.sizeOf(message));
    schema.write(bytes, message);
    return bytes.array();
  }

  private static Object of(Type type) {
    if (type instanceof ParameterizedType list) {
      Object item = of(list.getActualTypeArguments()[0]);
      return List.of(item, item);
    }
    Class<?> plain = (Class<?>) type;
    return switch (plain.getSimpleName()) {
      case "boolean" -> true;
      case "byte" -> (byte) 1;
      case "short" -> (short) 2;
      case "int", "Integer" -> 3;
      case "long", "Long" -> 4L;
      case "String" -> "tö";
      case "Uuid" -> ID;
      case "Opaque" -> new Opaque(new byte[] {5, 6});
      default -> construct(plain);
    };
  }

  private static Object construct(Class<?> record) {
    RecordComponent[] parts = record.getRecordComponents();
    try {
      return record
          .getDeclaredConstructor(
              Arrays.stream(parts).map(RecordComponent::getType).toArray(Class<?>[]::new))
          .newInstance(Arrays.stream(parts).map(part -> of(part.getGenericType())).toArray());
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException("Cannot make a " + record, e);
    }
  }

  private static Object valueOf(org.apache.kafka.common.protocol.types.Type type) {
    if (type instanceof Schema schema) {
      var struct = new Struct(schema);
      for (BoundField field : schema.fields()) {
        struct.set(field, valueOf(field.def.type));
      }
      return struct;
    } else if (type.isArray()) {
      return new Object[] {valueOf(type.arrayElementType().orElseThrow())};
    } else if (type instanceof TaggedFields tagged) {
      Map<Integer, Object> values = new TreeMap<>();
      tagged.fields().forEach((tag, field) -> values.put(tag, valueOf(field.type)));
      return values;
    }
    return switch (type.toString().replaceAll("COMPACT_|NULLABLE_", "")) {
      case "BOOLEAN" -> true;
      case "INT8" -> (byte) 0;
      case "INT16" -> (short) 0;
      case "INT32", "UINT16" -> 0;
      case "INT64" -> 0L;
      case "UUID" -> ID;
      case "STRING" -> "t";
      case "BYTES" -> ByteBuffer.allocate(2);
      case "RECORDS" -> MemoryRecords.readableRecords(ByteBuffer.allocate(2));
      default -> throw new IllegalArgumentException("Cannot make a " + type);
    };
  }
}
