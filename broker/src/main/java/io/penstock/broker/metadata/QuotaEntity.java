package io.penstock.broker.metadata;

import org.jspecify.annotations.Nullable;

/**
 * Whom quotas are set for: a user, a client id, or a pair of them. A part is null if the entity
 * does not have it, and {@link #DEFAULT} if it stands for everyone who has no entry by name.
 */
public record QuotaEntity(@Nullable String user, @Nullable String clientId) {
  /** Kafka refuses the empty name, so it is free to mean this. */
  public static final String DEFAULT = "";
}
