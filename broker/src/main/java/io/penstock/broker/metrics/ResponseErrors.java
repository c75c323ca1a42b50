package io.penstock.broker.metrics;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.IntConsumer;
import org.apache.kafka.common.protocol.Message;

/**
 * Finds the errors in any of Kafka's generated responses. Kafka's own counting is in a wrapper
 * class for each API, which has no common way to be made, and allocates a map for every response.
 */
final class ResponseErrors {
  /** The getters of one class: those of its error codes, and those of its lists of items. */
  private record Shape(List<Method> codes, List<Method> items) {}

  private static final ClassValue<Shape> SHAPES =
      new ClassValue<>() {
        @Override
        protected Shape computeValue(Class<?> type) {
          return shapeOf(type);
        }
      };

  private ResponseErrors() {}

  /** Gives the action each code but zero: the response's own, and every topic's or partition's. */
  static void forEach(Object message, IntConsumer action) {
    Shape shape = SHAPES.get(message.getClass());
    try {
      for (Method getter : shape.codes()) {
        short code = (Short) getter.invoke(message);
        if (code != 0) {
          action.accept(code);
        }
      }
      for (Method getter : shape.items()) {
        if (getter.invoke(message) instanceof Collection<?> items) {
          for (Object item : items) {
            forEach(item, action);
          }
        }
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Cannot read " + message.getClass(), e);
    }
  }

  private static Shape shapeOf(Class<?> type) {
    List<Method> codes = new ArrayList<>();
    List<Method> items = new ArrayList<>();
    for (Field field : type.getDeclaredFields()) {
      String name = field.getName();
      if (Modifier.isStatic(field.getModifiers())) {
        continue;
      }
      if (field.getType() == short.class
          && (name.equals("errorCode") || name.endsWith("ErrorCode"))) {
        codes.add(getter(field));
      } else if (holdsMessages(field)) {
        items.add(getter(field));
      }
    }
    return new Shape(List.copyOf(codes), List.copyOf(items));
  }

  /** Items with keys are in a collection class of their own, and others in a list. */
  private static boolean holdsMessages(Field field) {
    return field.getGenericType() instanceof ParameterizedType list
        ? list.getActualTypeArguments()[0] instanceof Class<?> item
            && Message.class.isAssignableFrom(item)
        : Collection.class.isAssignableFrom(field.getType());
  }

  private static Method getter(Field field) {
    try {
      return field.getDeclaringClass().getMethod(field.getName());
    } catch (NoSuchMethodException e) {
      throw new LinkageError(field + " has no getter", e);
    }
  }
}
