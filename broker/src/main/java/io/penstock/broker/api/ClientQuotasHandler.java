package io.penstock.broker.api;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.apache.kafka.common.quota.ClientQuotaEntity.CLIENT_ID;
import static org.apache.kafka.common.quota.ClientQuotaEntity.IP;
import static org.apache.kafka.common.quota.ClientQuotaEntity.USER;
import static org.apache.kafka.common.requests.DescribeClientQuotasRequest.MATCH_TYPE_DEFAULT;
import static org.apache.kafka.common.requests.DescribeClientQuotasRequest.MATCH_TYPE_EXACT;
import static org.apache.kafka.common.requests.DescribeClientQuotasRequest.MATCH_TYPE_SPECIFIED;

import io.penstock.broker.metadata.AccessAdmin;
import io.penstock.broker.metadata.MetadataLevel;
import io.penstock.broker.metadata.QuotaEntity;
import io.penstock.broker.network.Request;
import io.penstock.broker.quota.ClientQuotas;
import io.penstock.broker.quota.Quota;
import io.penstock.broker.security.Authorizer;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.AlterClientQuotasRequestData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.EntityData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.EntryData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.OpData;
import org.apache.kafka.common.message.AlterClientQuotasResponseData;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData.ComponentData;
import org.apache.kafka.common.message.DescribeClientQuotasResponseData;

/** Describes and changes clients' quotas. One that no broker would enforce is refused. */
final class ClientQuotasHandler {
  private static final int MAX_NAME_CHARS = 1024;
  private static final Set<String> TYPES = Set.of(USER, CLIENT_ID, IP);

  private final AccessAdmin metadata;
  private final Authorizer authorizer;

  ClientQuotasHandler(AccessAdmin metadata, Authorizer authorizer) {
    this.metadata = metadata;
    this.authorizer = authorizer;
  }

  CompletableFuture<DescribeClientQuotasResponseData> describe(
      Request<DescribeClientQuotasRequestData> request) {
    authorizer.requireCluster(request.connection(), AclOperation.DESCRIBE_CONFIGS);
    Predicate<Map<String, String>> filter = filterOf(request.body());
    var response = new DescribeClientQuotasResponseData().setEntries(new ArrayList<>());
    metadata
        .image()
        .quotas()
        .forEach(
            (entity, rates) -> {
              Map<String, String> names = namesOf(entity);
              if (filter.test(names)) {
                response.entries().add(describe(names, rates));
              }
            });
    return completedFuture(response);
  }

  CompletableFuture<AlterClientQuotasResponseData> alter(
      Request<AlterClientQuotasRequestData> request) {
    authorizer.requireCluster(request.connection(), AclOperation.ALTER_CONFIGS);
    List<EntryData> entries = request.body().entries();
    Outcomes.checkChangeCount(entries.size());
    Set<Set<EntityData>> repeated = Outcomes.repeated(entries, entry -> Set.copyOf(entry.entity()));
    var response = new AlterClientQuotasResponseData();
    List<CompletableFuture<?>> work = new ArrayList<>();
    for (EntryData entry : entries) {
      var result = new AlterClientQuotasResponseData.EntryData();
      for (EntityData part : entry.entity()) {
        result
            .entity()
            .add(
                new AlterClientQuotasResponseData.EntityData()
                    .setEntityType(part.entityType())
                    .setEntityName(part.entityName()));
      }
      response.entries().add(result);
      work.add(
          Outcomes.attempt(
              () -> {
                require(
                    !repeated.contains(Set.copyOf(entry.entity())),
                    "Alter an entity at most once in a request");
                return alter(entry, request.body().validateOnly());
              },
              result::setErrorCode,
              result::setErrorMessage));
    }
    return Outcomes.after(work, response);
  }

  private CompletableFuture<?> alter(EntryData entry, boolean validateOnly) {
    if (metadata.image().level() < MetadataLevel.SECOND) {
      throw new UnsupportedVersionException(
          "Quotas can be set once every broker of the cluster has been upgraded");
    }
    QuotaEntity entity = entityOf(entry.entity());
    require(Outcomes.repeated(entry.ops(), OpData::key).isEmpty(), "Name each quota at most once");
    Map<String, Double> set = new HashMap<>();
    List<String> unset = new ArrayList<>();
    for (OpData op : entry.ops()) {
      if (!op.remove()) {
        set.put(op.key(), rateOf(entity, op));
      } else if (Quota.named(op.key()).isPresent()) {
        unset.add(op.key());
      }
    }
    return validateOnly ? completedFuture(entity) : metadata.alterQuotas(entity, set, unset);
  }

  private static QuotaEntity entityOf(List<EntityData> parts) {
    require(!parts.isEmpty(), "A quota needs a user, a client id, both, or an ip");
    Map<String, String> names = new HashMap<>();
    for (EntityData part : parts) {
      String type = part.entityType();
      String name = requireNonNullElse(part.entityName(), QuotaEntity.DEFAULT);
      require(TYPES.contains(type), "There is no entity type " + type);
      require(
          part.entityName() == null || (!name.isEmpty() && name.length() <= MAX_NAME_CHARS),
          "A " + type + " has a name of 1 to " + MAX_NAME_CHARS + " characters");
      require(names.put(type, name) == null, "An entity has at most one " + type);
    }
    String ip = names.get(IP);
    if (ip == null) {
      return new QuotaEntity(names.get(USER), names.get(CLIENT_ID));
    }
    require(names.size() == 1, "A quota on an ip can have no other entity type");
    return QuotaEntity.ofAddress(ip.equals(QuotaEntity.DEFAULT) ? ip : addressOf(ip));
  }

  /** Takes no host name: looking one up would block the network thread. */
  private static String addressOf(String text) {
    try {
      return ClientQuotas.nameOf(InetAddress.ofLiteral(text));
    } catch (IllegalArgumentException e) {
      throw new InvalidRequestException(text + " is no IP address", e);
    }
  }

  private static double rateOf(QuotaEntity entity, OpData op) {
    Quota quota =
        Quota.named(op.key())
            .orElseThrow(
                () ->
                    new InvalidRequestException(
                        "Penstock does not enforce %s; its quotas are %s"
                            .formatted(
                                op.key(), Arrays.stream(Quota.values()).map(Quota::key).toList())));
    require(
        (quota == Quota.CONNECT) == (entity.address() != null),
        Quota.CONNECT.key() + " is set on an ip, and no other quota is");
    double rate = op.value();
    if (quota == Quota.MUTATE) {
      require(rate > 0 && Double.isFinite(rate), op.key() + " must be a number above 0");
    } else {
      require(
          rate >= 1 && rate <= 0x1p63 && rate == Math.rint(rate),
          op.key() + " must be a whole number, from 1 to " + Long.MAX_VALUE);
    }
    return rate;
  }

  /** A filter on an entity's names, by type. */
  private static Predicate<Map<String, String>> filterOf(DescribeClientQuotasRequestData request) {
    Map<String, Predicate<String>> wanted = new HashMap<>();
    for (ComponentData component : request.components()) {
      String type = component.entityType();
      require(!type.isEmpty(), "A filter's entity type is empty");
      if (!TYPES.contains(type)) {
        throw new UnsupportedVersionException("There is no entity type " + type);
      }
      require(wanted.put(type, matcherOf(component)) == null, "A filter has at most one " + type);
    }
    require(
        !wanted.containsKey(IP) || wanted.size() == 1,
        "A filter on ip can have no other entity type");
    return names ->
        (!request.strict() || names.size() == wanted.size())
            && wanted.entrySet().stream()
                .allMatch(
                    part ->
                        names.containsKey(part.getKey())
                            && part.getValue().test(names.get(part.getKey())));
  }

  private static Predicate<String> matcherOf(ComponentData component) {
    String given = component.match();
    String match = given != null && component.entityType().equals(IP) ? addressOf(given) : given;
    require(
        (match != null) == (component.matchType() == MATCH_TYPE_EXACT),
        "An exact match has a name, and no other does");
    return switch (component.matchType()) {
      case MATCH_TYPE_EXACT -> name -> !name.equals(QuotaEntity.DEFAULT) && name.equals(match);
      case MATCH_TYPE_DEFAULT -> QuotaEntity.DEFAULT::equals;
      case MATCH_TYPE_SPECIFIED -> _ -> true;
      default ->
          throw new InvalidRequestException("There is no match type " + component.matchType());
    };
  }

  private static Map<String, String> namesOf(QuotaEntity entity) {
    Map<String, String> names = new LinkedHashMap<>();
    if (entity.user() != null) {
      names.put(USER, entity.user());
    }
    if (entity.clientId() != null) {
      names.put(CLIENT_ID, entity.clientId());
    }
    if (entity.address() != null) {
      names.put(IP, entity.address());
    }
    return names;
  }

  private static DescribeClientQuotasResponseData.EntryData describe(
      Map<String, String> names, Map<String, Double> rates) {
    var entry = new DescribeClientQuotasResponseData.EntryData();
    names.forEach(
        (type, name) ->
            entry
                .entity()
                .add(
                    new DescribeClientQuotasResponseData.EntityData()
                        .setEntityType(type)
                        .setEntityName(name.equals(QuotaEntity.DEFAULT) ? null : name)));
    rates.forEach(
        (key, rate) ->
            entry
                .values()
                .add(new DescribeClientQuotasResponseData.ValueData().setKey(key).setValue(rate)));
    return entry;
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new InvalidRequestException(otherwise);
    }
  }
}
