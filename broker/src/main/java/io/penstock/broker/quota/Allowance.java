package io.penstock.broker.quota;

import io.penstock.broker.metadata.QuotaEntity;
import io.penstock.broker.quota.ClientQuotas.Limit;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One holder's use of a quota: it spends first, and then waits until that is paid for. Where no
 * quota is set, each call only compares two references. One thread at a time.
 */
public final class Allowance {
  private static final int SLICES_PER_S = 4;

  private final ClientQuotas quotas;
  private final Quota quota;
  private final String user;
  private final String clientId;

  private Map<QuotaEntity, Map<String, Double>> rules = Map.of();
  private @Nullable Limit limit;

  /** Null until the holder has a ticket under its present limit. */
  private @Nullable Bucket bucket;

  private double ticket;

  Allowance(ClientQuotas quotas, Quota quota, String user, String clientId) {
    this.quotas = quotas;
    this.quota = quota;
    this.user = user;
    this.clientId = clientId;
  }

  public boolean isLimited() {
    return limit() != null;
  }

  /** The most to hand out at once, so that the wait which follows is short. */
  public int sliceBytes() {
    Limit now = limit();
    return now == null ? Integer.MAX_VALUE : (int) Math.ceil(now.rate() / SLICES_PER_S);
  }

  public void spend(long amount, long nowNs) {
    Limit now = limit();
    if (now != null) {
      bucket = quotas.bucket(now, nowNs); // Looked up each time, which keeps it from expiring.
      ticket = bucket.spend((double) amount, now.rate(), nowNs);
    }
  }

  /**
   * How long the holder must wait. A newcomer waits for the debt, so reconnecting gains nothing.
   */
  public long waitNs(long nowNs) {
    Limit now = limit();
    if (now != null && bucket == null) {
      spend(0, nowNs);
    }
    return now == null || bucket == null ? 0 : bucket.waitNs(ticket, now.rate(), nowNs);
  }

  /** The same wait, rounded up, as Kafka's replies give it. */
  public int throttleMs(long nowNs) {
    long waitMs = Math.ceilDiv(waitNs(nowNs), TimeUnit.MILLISECONDS.toNanos(1));
    return (int) Math.min(waitMs, Integer.MAX_VALUE);
  }

  @SuppressWarnings("ReferenceEquality") // Images share their quotas until those change.
  private @Nullable Limit limit() {
    Map<QuotaEntity, Map<String, Double>> latest = quotas.rules();
    if (latest != rules) {
      rules = latest;
      Limit next = ClientQuotas.limit(latest, quota, user, clientId);
      if (next == null || limit == null || !next.sharers().equals(limit.sharers())) {
        bucket = null;
      }
      limit = next;
    }
    return limit;
  }
}
