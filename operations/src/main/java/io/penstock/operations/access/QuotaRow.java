package io.penstock.operations.access;

import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.nullsLast;
import static org.apache.kafka.common.quota.ClientQuotaEntity.CLIENT_ID;
import static org.apache.kafka.common.quota.ClientQuotaEntity.USER;

import io.penstock.operations.CommandException;
import io.penstock.operations.text.ByteSize;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaAlteration.Op;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.quota.ClientQuotaFilter;
import org.jspecify.annotations.Nullable;

/** The bytes a second that are set for a user, a client id, or the two together. */
public record QuotaRow(
    @Nullable String user,
    @Nullable String clientId,
    @Nullable ByteSize producerByteRate,
    @Nullable ByteSize consumerByteRate) {
  public static final String PRODUCER_RATE = "producer_byte_rate";
  public static final String CONSUMER_RATE = "consumer_byte_rate";

  /** As Kafka's tools show it. */
  private static final String DEFAULT_NAME = "<default>";

  public static List<QuotaRow> all(Admin admin) throws ExecutionException, InterruptedException {
    return describe(admin).entrySet().stream()
        .map(entry -> of(entry.getKey(), entry.getValue()))
        .filter(quota -> quota.producerByteRate != null || quota.consumerByteRate != null)
        .sorted(
            Comparator.comparing(QuotaRow::user, nullsLast(naturalOrder()))
                .thenComparing(QuotaRow::clientId, nullsLast(naturalOrder())))
        .toList();
  }

  /** Sets these rates and leaves any other. Returns what was set. */
  public static QuotaRow set(Admin admin, ClientQuotaEntity entity, Map<String, Double> rates)
      throws ExecutionException, InterruptedException {
    alter(
        admin,
        entity,
        rates.entrySet().stream().map(r -> new Op(r.getKey(), r.getValue())).toList());
    return of(entity, rates);
  }

  /** Returns what went. Kafka would succeed for a mistyped name, and leave the quota in force. */
  public static QuotaRow delete(Admin admin, ClientQuotaEntity entity, Set<String> keys)
      throws ExecutionException, InterruptedException {
    Map<String, Double> going = new HashMap<>(describe(admin).getOrDefault(entity, Map.of()));
    going.keySet().retainAll(keys);
    if (going.isEmpty()) {
      throw new CommandException("there is no such quota; 'penstock quotas list' shows them");
    }
    alter(admin, entity, keys.stream().map(key -> new Op(key, null)).toList());
    return of(entity, going);
  }

  /** Every quota of every kind. In an entity, a null name is the default. */
  public static Map<ClientQuotaEntity, Map<String, Double>> describe(Admin admin)
      throws ExecutionException, InterruptedException {
    return admin.describeClientQuotas(ClientQuotaFilter.all()).entities().get();
  }

  private static void alter(Admin admin, ClientQuotaEntity entity, List<Op> changes)
      throws ExecutionException, InterruptedException {
    admin.alterClientQuotas(List.of(new ClientQuotaAlteration(entity, changes))).all().get();
  }

  private static QuotaRow of(ClientQuotaEntity entity, Map<String, Double> rates) {
    return new QuotaRow(
        name(entity, USER),
        name(entity, CLIENT_ID),
        size(rates.get(PRODUCER_RATE)),
        size(rates.get(CONSUMER_RATE)));
  }

  private static @Nullable String name(ClientQuotaEntity entity, String type) {
    return entity.entries().containsKey(type)
        ? Objects.requireNonNullElse(entity.entries().get(type), DEFAULT_NAME)
        : null;
  }

  private static @Nullable ByteSize size(@Nullable Double bytes) {
    return bytes == null ? null : new ByteSize(bytes.longValue());
  }
}
