package io.penstock.spring;

import io.penstock.client.PenstockClient;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.KafkaException;

/**
 * Finds the clients that must stay Kafka's because of how they log in. An application may also talk
 * to a cluster that takes Kerberos or a plug-in, and the starter must not break that.
 */
final class LoginCheck {
  private final String beanName;
  private final AtomicBoolean told = new AtomicBoolean();

  LoginCheck(String beanName) {
    this.beanName = beanName;
  }

  /** Logs the first refusal. */
  boolean needsKafkasClient(Map<?, ?> settings) {
    // A transport that is named outright never falls back: Penstock's client will say what is
    // wrong.
    if (!text(settings, "security.protocol", "").startsWith("sasl_")
        || !text(settings, "penstock.transport", "auto").equals("auto")) {
      return false;
    }
    try {
      // The client has the rules, and connects to a broker only on first use.
      new PenstockClient(loginOf(settings)).close();
      return false;
    } catch (KafkaException e) {
      if (!told.getAndSet(true)) {
        Mover.stays(beanName, "they cannot log in as it does. " + e.getMessage());
      }
      return true;
    }
  }

  /** Only the login, so that a mistake in another setting is not taken for a reason to stay. */
  private static Map<String, Object> loginOf(Map<?, ?> settings) {
    Map<String, Object> login = new HashMap<>();
    settings.forEach(
        (key, value) -> {
          if (key instanceof String name
              && (name.startsWith("sasl.") || name.startsWith("config.providers"))) {
            login.put(name, value);
          }
        });
    login.put("security.protocol", "SASL_PLAINTEXT");
    login.put("bootstrap.servers", "unused.invalid:0");
    return login;
  }

  private static String text(Map<?, ?> settings, String key, String otherwise) {
    Object value = settings.get(key);
    return value == null ? otherwise : value.toString().trim().toLowerCase(Locale.ROOT);
  }
}
