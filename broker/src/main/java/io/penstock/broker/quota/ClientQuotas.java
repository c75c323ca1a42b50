package io.penstock.broker.quota;

import static io.penstock.broker.metadata.QuotaEntity.DEFAULT;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.penstock.broker.metadata.QuotaEntity;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the quota that binds a client, and the bucket that it shares with others. Any thread. */
public final class ClientQuotas {
  /** Clients choose their ids, and under a default each id has a bucket. */
  private static final int MAX_BUCKETS_BYTES = 16 << 20;

  private static final int BUCKET_BYTES = 256;
  private static final Duration IDLE_BUCKET = Duration.ofHours(1);

  /**
   * Names a bucket. A part of {@code who} is null if clients that differ in it share the bucket.
   */
  record Sharers(Quota quota, QuotaEntity who) {
    int weightBytes() {
      String clientId = who.clientId();
      return BUCKET_BYTES + 2 * (clientId == null ? 0 : clientId.length());
    }
  }

  record Limit(Sharers sharers, double rate) {}

  private final Supplier<Map<QuotaEntity, Map<String, Double>>> rules;
  private final Cache<Sharers, Bucket> buckets =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_BUCKETS_BYTES)
          .weigher((Sharers sharers, Bucket _) -> sharers.weightBytes())
          .expireAfterAccess(IDLE_BUCKET)
          .build();

  /** {@code rules} must give the same map for as long as they do not change. */
  public ClientQuotas(Supplier<Map<QuotaEntity, Map<String, Double>>> rules) {
    this.rules = rules;
  }

  /** For one connection, ring, desk or reader. It follows later changes of the quotas. */
  public Allowance allowance(Quota quota, String user, String clientId) {
    return new Allowance(this, quota, user, clientId);
  }

  /** Counts a new connection, unless its address has made too many of late. */
  public boolean admits(InetAddress address, long nowNs) {
    Map<QuotaEntity, Map<String, Double>> latest = rules();
    if (latest.isEmpty()) {
      return true;
    }
    var own = QuotaEntity.ofAddress(nameOf(address));
    Double rate =
        latest
            .getOrDefault(own, latest.getOrDefault(QuotaEntity.ofAddress(DEFAULT), Map.of()))
            .get(Quota.CONNECT.key());
    return rate == null
        || bucket(new Limit(new Sharers(Quota.CONNECT, own), rate), nowNs).trySpend(1, rate, nowNs);
  }

  /** An address as quotas name it: in one spelling, and without the scope of a link-local one. */
  public static String nameOf(InetAddress address) {
    return address.getHostAddress().replaceFirst("%.*", "");
  }

  Map<QuotaEntity, Map<String, Double>> rules() {
    return rules.get();
  }

  Bucket bucket(Limit limit, long nowNs) {
    return buckets.get(limit.sharers(), _ -> new Bucket(limit.rate(), nowNs));
  }

  /** The first entity that sets the quota, in Kafka's order. */
  static @Nullable Limit limit(
      Map<QuotaEntity, Map<String, Double>> rules, Quota quota, String user, String clientId) {
    for (QuotaEntity entity :
        List.of(
            new QuotaEntity(user, clientId),
            new QuotaEntity(user, DEFAULT),
            new QuotaEntity(user, null),
            new QuotaEntity(DEFAULT, clientId),
            new QuotaEntity(DEFAULT, DEFAULT),
            new QuotaEntity(DEFAULT, null),
            new QuotaEntity(null, clientId),
            new QuotaEntity(null, DEFAULT))) {
      Double rate = rules.getOrDefault(entity, Map.of()).get(quota.key());
      if (rate != null) {
        return new Limit(
            new Sharers(
                quota,
                new QuotaEntity(
                    entity.user() == null ? null : user,
                    entity.clientId() == null ? null : clientId)),
            rate);
      }
    }
    return null;
  }
}
