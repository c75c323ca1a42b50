package io.penstock.broker.quota;

import java.util.Arrays;
import java.util.Optional;

/** The quotas that a broker enforces. Each is an amount a second, on each broker. */
public enum Quota {
  PRODUCE("producer_byte_rate"),
  CONSUME("consumer_byte_rate"),
  MUTATE("controller_mutation_rate"),
  CONNECT("connection_creation_rate");

  private final String key;

  Quota(String key) {
    this.key = key;
  }

  public static Optional<Quota> named(String key) {
    return Arrays.stream(values()).filter(quota -> quota.key.equals(key)).findAny();
  }

  /** Kafka's name for it. */
  public String key() {
    return key;
  }
}
