package io.penstock.spring;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;

/**
 * Moves one kind of bean to Penstock's clients. It sees a bean after Boot's customizers and before
 * any other post-processor, so whoever adds to the bean or wraps it later gets the moved one.
 */
abstract class Mover implements BeanPostProcessor, PriorityOrdered {
  private static final Logger LOG = LoggerFactory.getLogger(PenstockAutoConfiguration.class);

  @Override
  public final int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  /** Another class may make its clients in its own way, which a replacement would lose. */
  static boolean isExactly(Class<?> stock, Object factory, String beanName) {
    if (factory.getClass() != stock) {
      stays(
          beanName, factory.getClass().getName() + " is not Spring's own " + stock.getSimpleName());
    }
    return factory.getClass() == stock;
  }

  /** Asks the field and not a getter, since the bean may be a test's mock. */
  static boolean holdsStock(Object bean, String field, Class<?> stock) {
    Object held = field(bean, field);
    return held != null && held.getClass() == stock;
  }

  /** For a bean whose factory cannot be changed once it is made. */
  static void staysWithItsFactory(String beanName) {
    stays(
        beanName, "it did not get its factory as a bean; declare the factory as one and inject it");
  }

  static void stays(String beanName, String reason) {
    LOG.warn("Bean '{}' is not moved to Penstock's clients: {}", beanName, reason);
  }

  /** A factory's own map. The getter would call a supplier of servers, which may not be ready. */
  @SuppressWarnings("unchecked") // Each of Spring's factories has this field, of this type.
  static Map<String, Object> settingsOf(Object factory) {
    return (Map<String, Object>) requireNonNull(field(factory, "configs"));
  }

  /** Reads a setting that Spring has a setter or a constructor for, and no getter. */
  static @Nullable Object field(Object bean, String name) {
    return new DirectFieldAccessor(bean).getPropertyValue(name);
  }
}
