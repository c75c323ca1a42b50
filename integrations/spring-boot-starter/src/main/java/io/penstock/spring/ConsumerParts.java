package io.penstock.spring;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/** What Spring's two consumer factories do in private subclasses of Kafka's consumers. */
final class ConsumerParts {
  private ConsumerParts() {}

  /** Null if the settings are to name the deserializer. */
  @SuppressWarnings("unchecked") // The field has the factory's type argument.
  static <T> @Nullable Deserializer<T> deserializer(
      Object factory, Map<String, Object> settings, boolean isKey) {
    var supplier =
        (Supplier<@Nullable Deserializer<T>>)
            Mover.field(factory, isKey ? "keyDeserializerSupplier" : "valueDeserializerSupplier");
    Deserializer<T> deserializer = supplier == null ? null : supplier.get();
    if (deserializer != null
        && Boolean.TRUE.equals(Mover.field(factory, "configureDeserializers"))) {
      deserializer.configure(settings, isKey);
    }
    return deserializer;
  }

  /** The id by which a factory's listeners know a consumer, and its meters' {@code spring.id}. */
  static String id(Object factory, Map<MetricName, ?> metrics) {
    return Mover.field(factory, "beanName")
        + "."
        + metrics.keySet().iterator().next().tags().get("client-id");
  }

  /**
   * Wraps a consumer, to hand the wrapper to {@code onClosed} once. A proxy, because the methods of
   * Kafka's interfaces differ from version to version.
   */
  @SuppressWarnings({"unchecked", "ReferenceEquality"}) // The proxy is a C, equal only to itself.
  static <C> C watchClose(Class<? super C> type, C consumer, Consumer<C> onClosed) {
    AtomicBoolean closed = new AtomicBoolean();
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          if (method.getName().equals("equals")) {
            return proxy == arguments[0];
          }
          try {
            Object result = method.invoke(consumer, arguments);
            if (method.getName().equals("close") && !closed.getAndSet(true)) {
              onClosed.accept((C) proxy);
            }
            return result;
          } catch (InvocationTargetException e) {
            throw e.getTargetException();
          }
        };
    return (C) Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler);
  }
}
