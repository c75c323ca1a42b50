package io.penstock.broker.metadata;

import org.jspecify.annotations.Nullable;

/**
 * Whom quotas are set for: a user, a client id, a pair of them, or an address. A part is null if
 * the entity does not have it, and {@link #DEFAULT} if it stands for everyone who has no entry by
 * name.
 */
public record QuotaEntity(
    @Nullable String user, @Nullable String clientId, @Nullable String address) {
  /** Kafka refuses the empty name, so it is free to mean this. */
  public static final String DEFAULT = "";

  public QuotaEntity(@Nullable String user, @Nullable String clientId) {
    this(user, clientId, null);
  }

  public static QuotaEntity ofAddress(String address) {
    return new QuotaEntity(null, null, address);
  }
}
