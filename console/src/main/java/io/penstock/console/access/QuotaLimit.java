package io.penstock.console.access;

import io.penstock.console.groups.GroupPage;
import io.penstock.console.page.Figures;
import io.penstock.console.page.Url;
import io.penstock.console.page.WebRequest;
import io.penstock.operations.CommandException;
import io.penstock.operations.access.QuotaRow;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.jspecify.annotations.Nullable;

/** One limit on some clients. In its entity, a null name is the default. */
public record QuotaLimit(ClientQuotaEntity entity, String key, double value) {
  private static final List<String> TYPES =
      List.of(ClientQuotaEntity.USER, ClientQuotaEntity.CLIENT_ID, ClientQuotaEntity.IP);

  static List<QuotaLimit> all(Admin admin) throws ExecutionException, InterruptedException {
    List<QuotaLimit> limits = new ArrayList<>();
    QuotaRow.describe(admin)
        .forEach(
            (entity, values) ->
                values.forEach((key, value) -> limits.add(new QuotaLimit(entity, key, value))));
    limits.sort(Comparator.comparing(QuotaLimit::clients).thenComparing(QuotaLimit::key));
    return limits;
  }

  /** The one that {@link #url} names, which must still exist. */
  static QuotaLimit existing(WebRequest request) throws ExecutionException, InterruptedException {
    Map<String, @Nullable String> names = new HashMap<>();
    for (String type : TYPES) {
      if (request.query().has("default-" + type)) {
        names.put(type, null);
      } else if (request.query().has(type)) {
        names.put(type, request.query().text(type));
      }
    }
    var entity = new ClientQuotaEntity(names);
    String key = request.query().text("key");
    Double value = QuotaRow.describe(request.admin()).getOrDefault(entity, Map.of()).get(key);
    if (value == null) {
      throw new CommandException("there is no such quota; it may have been removed meanwhile");
    }
    return new QuotaLimit(entity, key, value);
  }

  /** A default has a parameter of its own, so that no name can pass for it. */
  public Url url(String view) {
    Url url = Url.of("quotas", view);
    for (String type : TYPES) {
      if (entity.entries().containsKey(type)) {
        String name = entity.entries().get(type);
        url = name == null ? url.with("default-" + type, 1) : url.with(type, name);
      }
    }
    return url.with("key", key);
  }

  /** "user alice, each client id". */
  public String clients() {
    return TYPES.stream()
        .filter(entity.entries()::containsKey)
        .map(
            type -> {
              String noun = type.equals(ClientQuotaEntity.IP) ? "address" : type.replace('-', ' ');
              String name = entity.entries().get(type);
              return name == null
                  ? "each " + noun + " by default"
                  : noun + " " + GroupPage.label(name);
            })
        .collect(Collectors.joining(", "));
  }

  public boolean isByteRate() {
    return key.equals(QuotaRow.PRODUCER_RATE) || key.equals(QuotaRow.CONSUMER_RATE);
  }

  /** With its unit. */
  public String rate() {
    if (isByteRate()) {
      return Figures.bytes(value) + "/s";
    }
    return exact()
        + switch (key) {
          case "controller_mutation_rate" -> " partitions/s";
          case "connection_creation_rate" -> " connections/s";
          default -> " %";
        };
  }

  /** For a form, where rounding would change the quota. */
  public String exact() {
    return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
  }

  public String inWords() {
    return "%s of %s for %s".formatted(key, rate(), clients());
  }
}
