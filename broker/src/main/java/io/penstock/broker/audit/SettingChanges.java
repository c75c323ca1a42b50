package io.penstock.broker.audit;

import static io.penstock.broker.audit.ClientText.list;
import static io.penstock.broker.audit.ClientText.quote;

import io.penstock.broker.config.Setting;
import io.penstock.broker.config.SettingsSchema;
import io.penstock.broker.network.Request;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.AlterClientQuotasRequestData;
import org.apache.kafka.common.message.AlterClientQuotasResponseData;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** The lines for settings and quotas. */
final class SettingChanges {
  private static final Pattern LISTENER = Pattern.compile("^listener\\.name\\.[^.]+\\.");

  /** Only these values of a broker's are shown. A key that is not known may hold a secret. */
  private final Set<String> openBrokerKeys;

  SettingChanges(SettingsSchema schema) {
    openBrokerKeys =
        schema.all().stream()
            .filter(setting -> !setting.isSecret())
            .map(Setting::name)
            .collect(Collectors.toUnmodifiableSet());
  }

  void addTo(ChangeLog log) {
    log.add(ApiKeys.ALTER_CONFIGS, this::onReplace);
    log.add(ApiKeys.INCREMENTAL_ALTER_CONFIGS, this::onEdit);
    log.add(ApiKeys.ALTER_CLIENT_QUOTAS, SettingChanges::onQuotas);
  }

  private void onReplace(
      Request<AlterConfigsRequestData> request, AlterConfigsResponseData response, Lines lines) {
    if (request.body().validateOnly()) {
      return;
    }
    for (var result : response.responses()) {
      var type = ConfigResource.Type.forId(result.resourceType());
      var asked =
          request
              .body()
              .resources()
              .find(
                  new AlterConfigsRequestData.AlterConfigsResource()
                      .setResourceType(result.resourceType())
                      .setResourceName(result.resourceName()));
      lines.add(
          result.errorCode(),
          "Replaced the settings of %s with %s"
              .formatted(
                  owner(type, result.resourceName()),
                  list(asked.configs(), config -> setting(type, config.name(), config.value()))));
    }
  }

  private void onEdit(
      Request<IncrementalAlterConfigsRequestData> request,
      IncrementalAlterConfigsResponseData response,
      Lines lines) {
    if (request.body().validateOnly()) {
      return;
    }
    for (var result : response.responses()) {
      if (!Lines.counts(result.errorCode())) {
        continue; // It may have an operation that does not exist.
      }
      var type = ConfigResource.Type.forId(result.resourceType());
      var asked =
          request
              .body()
              .resources()
              .find(
                  new IncrementalAlterConfigsRequestData.AlterConfigsResource()
                      .setResourceType(result.resourceType())
                      .setResourceName(result.resourceName()));
      lines.add(
          result.errorCode(),
          "Changed the settings of %s: %s"
              .formatted(
                  owner(type, result.resourceName()),
                  list(asked.configs(), config -> edit(type, config))));
    }
  }

  private String edit(
      ConfigResource.Type type, IncrementalAlterConfigsRequestData.AlterableConfig config) {
    OpType operation = OpType.forId(config.configOperation());
    return operation == OpType.DELETE
        ? "delete " + quote(config.name())
        : lowerCase(operation) + " " + setting(type, config.name(), config.value());
  }

  String setting(ConfigResource.Type type, String key, String value) {
    boolean open =
        switch (type) {
          case TOPIC, GROUP, BROKER_LOGGER, CLIENT_METRICS -> true;
          case BROKER, UNKNOWN -> openBrokerKeys.contains(LISTENER.matcher(key).replaceFirst(""));
        };
    return quote(key + "=" + (open ? value : "[hidden]"));
  }

  private static String owner(ConfigResource.Type type, String name) {
    return type == ConfigResource.Type.BROKER && name.isEmpty()
        ? "all brokers"
        : lowerCase(type).replace('_', ' ') + " " + quote(name);
  }

  private static void onQuotas(
      Request<AlterClientQuotasRequestData> request,
      AlterClientQuotasResponseData response,
      Lines lines) {
    if (request.body().validateOnly()) {
      return;
    }
    // The response follows the request item by item.
    for (int i = 0; i < response.entries().size(); i++) {
      var asked = request.body().entries().get(i);
      lines.add(
          response.entries().get(i).errorCode(),
          "Changed the quotas of %s: %s"
              .formatted(
                  list(asked.entity(), SettingChanges::entity),
                  list(asked.ops(), SettingChanges::quota)));
    }
  }

  private static String entity(AlterClientQuotasRequestData.EntityData entity) {
    return entity.entityName() == null
        ? "default " + quote(entity.entityType())
        : quote(entity.entityType() + "=" + entity.entityName());
  }

  private static String quota(AlterClientQuotasRequestData.OpData change) {
    double value = change.value();
    String number = value == (long) value ? Long.toString((long) value) : Double.toString(value);
    return change.remove()
        ? "delete " + quote(change.key())
        : "set " + quote(change.key() + "=" + number);
  }

  private static String lowerCase(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }
}
