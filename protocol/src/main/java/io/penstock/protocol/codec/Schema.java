package io.penstock.protocol.codec;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * Derives codecs from records: the bytes of a record are those of its components, in the order
 * declared. Numbers, booleans, strings, ids, byte arrays, lists, maps and other records need no
 * more said. Declare any other type, and any component that may be null, before its first use.
 *
 * <p>The kinds of a sealed type are derived as they are met, so a process pays only for those that
 * it uses.
 */
public final class Schema {
  private final Map<Type, Codec<?>> types = new ConcurrentHashMap<>();
  private final Map<Class<?>, Map<String, Codec<?>>> components = new ConcurrentHashMap<>();

  public Schema() {
    type(byte.class, Codec.INT8).type(short.class, Codec.INT16).type(boolean.class, Codec.BOOL);
    type(int.class, Codec.INT32).type(Integer.class, Codec.INT32);
    type(long.class, Codec.INT64).type(Long.class, Codec.INT64);
    type(String.class, Codec.TEXT).type(Uuid.class, Codec.UUID).type(byte[].class, Codec.BYTES);
  }

  /** Says how a type is stored wherever it occurs. */
  public <T> Schema type(Class<T> type, Codec<T> codec) {
    types.put(type, codec);
    return this;
  }

  /** Stores a record as a {@link Codec#struct} wherever it occurs. */
  public <T extends Record> Schema struct(Class<T> type) {
    return type(type, of(type).struct());
  }

  /** Says how one component is stored, whatever its type. */
  public Schema component(Class<? extends Record> owner, String name, Codec<?> codec) {
    if (types.containsKey(owner)
        || Arrays.stream(owner.getRecordComponents()).noneMatch(c -> c.getName().equals(name))) {
      throw new IllegalStateException(owner + " has no component " + name + ", or is in use");
    }
    components.computeIfAbsent(owner, type -> new HashMap<>()).put(name, codec);
    return this;
  }

  /**
   * Declares a sealed type: the number of the value's kind, and then the value.
   *
   * @param number how that number is stored
   * @param structs whether the value is a {@link Codec#struct}
   * @param unknown makes the exception for a number that is not among the kinds
   * @param kinds every permitted subclass, by its number
   */
  @SafeVarargs
  public final <T> Schema sealed(
      Class<T> type,
      Codec<Integer> number,
      boolean structs,
      IntFunction<RuntimeException> unknown,
      Map.Entry<Integer, Class<? extends T>>... kinds) {
    Map<Integer, Class<?>> byNumber = new HashMap<>();
    Map<Class<?>, Integer> numbers = new HashMap<>();
    for (var kind : kinds) {
      byNumber.put(kind.getKey(), kind.getValue());
      numbers.put(kind.getValue(), kind.getKey());
    }
    if (byNumber.size() != numbers.size()
        || !numbers.keySet().equals(Set.of(type.getPermittedSubclasses()))) {
      throw new IllegalStateException("Each kind of " + type + " needs a number of its own");
    }
    return type(
        type,
        new Codec<T>(
            (out, value) -> {
              Codec<Object> codec = derive(value.getClass());
              out.write(number, requireNonNull(numbers.get(value.getClass())));
              out.write(structs ? codec.struct() : codec, value);
            },
            in -> {
              int found = in.read(number);
              FieldReader fields = structs ? in.struct() : in;
              Class<?> kind = byNumber.get(found);
              if (kind == null) {
                throw unknown.apply(found);
              }
              return type.cast(fields.read(derive(kind)));
            }));
  }

  /** The codec that was declared for a type, or else the one derived from its components. */
  public <T> Codec<T> of(Class<T> type) {
    return derive(type);
  }

  @SuppressWarnings("unchecked") // Each codec is filed under the type that it reads.
  private <T> Codec<T> derive(Type type) {
    Codec<?> codec = types.get(type);
    if (codec == null) { // Not computeIfAbsent, which must not recurse.
      codec = infer(type);
      types.put(type, codec);
    }
    return (Codec<T>) codec;
  }

  private Codec<?> infer(Type type) {
    if (type instanceof Class<?> record && record.isRecord()) {
      return new RecordLayout(record).codec();
    } else if (type instanceof ParameterizedType generic) {
      Type[] arguments = generic.getActualTypeArguments();
      if (generic.getRawType().equals(List.class)) {
        return Codec.list(derive(arguments[0]));
      } else if (generic.getRawType().equals(Map.class)) {
        return Codec.map(derive(arguments[0]), derive(arguments[1]));
      }
    }
    throw new IllegalStateException("No codec is declared for " + type);
  }

  /** A record's accessors and canonical constructor, and a codec for each component. */
  private final class RecordLayout {
    private final Method[] accessors;
    private final List<Codec<@Nullable Object>> codecs = new ArrayList<>();
    private final Constructor<?> constructor;

    @SuppressWarnings("unchecked") // A wrong codec fails the first value that is written or read.
    RecordLayout(Class<?> type) {
      RecordComponent[] parts = type.getRecordComponents();
      Map<String, Codec<?>> declared = components.getOrDefault(type, Map.of());
      Class<?>[] parameters = new Class<?>[parts.length];
      accessors = new Method[parts.length];
      for (int i = 0; i < parts.length; i++) {
        Codec<?> codec = declared.get(parts[i].getName());
        codecs.add(
            (Codec<@Nullable Object>) (codec != null ? codec : derive(parts[i].getGenericType())));
        parameters[i] = parts[i].getType();
        accessors[i] = parts[i].getAccessor();
        accessors[i].setAccessible(true);
      }
      try {
        constructor = type.getDeclaredConstructor(parameters);
      } catch (NoSuchMethodException e) {
        throw unwrap(e);
      }
      constructor.setAccessible(true);
    }

    Codec<Object> codec() {
      return new Codec<>(this::write, this::read);
    }

    private void write(FieldWriter out, Object record) {
      try {
        for (int i = 0; i < accessors.length; i++) {
          out.write(codecs.get(i), accessors[i].invoke(record));
        }
      } catch (ReflectiveOperationException e) {
        throw unwrap(e);
      }
    }

    private Object read(FieldReader in) {
      @Nullable Object[] values = new Object[accessors.length];
      for (int i = 0; i < values.length; i++) {
        values[i] = in.read(codecs.get(i));
      }
      try {
        return constructor.newInstance(values);
      } catch (ReflectiveOperationException e) {
        throw unwrap(e);
      }
    }
  }

  /** A constructor that refuses its values throws as it would without reflection. */
  private static RuntimeException unwrap(ReflectiveOperationException e) {
    if (e.getCause() instanceof Error error) {
      throw error;
    }
    return e.getCause() instanceof RuntimeException refusal
        ? refusal
        : new IllegalStateException(e);
  }
}
