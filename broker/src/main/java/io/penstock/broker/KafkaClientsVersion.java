package io.penstock.broker;

import java.security.CodeSource;
import org.apache.kafka.common.KafkaException;

/** Stops an embedded broker beside too old a kafka-clients, before a class is found missing. */
final class KafkaClientsVersion {
  /** New in 4.4. A version number would mislead, since vendors give their builds their own. */
  private static final String MARK = "org.apache.kafka.common.utils.internals.BufferSupplier";

  private KafkaClientsVersion() {}

  static void check() {
    try {
      var _ = Class.forName(MARK, /* initialize= */ false, KafkaException.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      CodeSource jar = KafkaException.class.getProtectionDomain().getCodeSource();
      throw new KafkaException(
          """
          A broker in this JVM needs kafka-clients 4.4, whose internal classes it uses, but the \
          class path has %s. Depend on kafka-clients 4.4.0, or start the broker with \
          PenstockExtension (io.penstock:penstock-junit), which works beside any version."""
              .formatted(jar == null ? "another version" : jar.getLocation()),
          e);
    }
  }
}
