package io.penstock.operations.topic;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSource;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.jspecify.annotations.Nullable;

/**
 * One of a topic's settings.
 *
 * @param value null for a secret, whatever the broker sent
 * @param inherited what holds without the topic's own value, if the broker says
 */
public record SettingInForce(
    String key, @Nullable String value, Source source, @Nullable String inherited, String meaning) {

  public enum Source {
    TOPIC,
    BROKER,
    DEFAULT
  }

  /** The topic's own first, and then by name. */
  public static List<SettingInForce> all(Admin admin, String topic)
      throws ExecutionException, InterruptedException {
    var options = new DescribeConfigsOptions().includeSynonyms(true).includeDocumentation(true);
    return admin
        .describeConfigs(List.of(TopicEdits.resource(topic)), options)
        .all()
        .get()
        .values()
        .stream()
        .flatMap(config -> config.entries().stream())
        .map(SettingInForce::of)
        .sorted(comparing(SettingInForce::source).thenComparing(SettingInForce::key))
        .toList();
  }

  static SettingInForce of(ConfigEntry entry) {
    Source source =
        switch (entry.source()) {
          case DYNAMIC_TOPIC_CONFIG -> Source.TOPIC;
          case DEFAULT_CONFIG -> Source.DEFAULT;
          default -> Source.BROKER;
        };
    String meaning = requireNonNullElse(entry.documentation(), "");
    if (entry.isSensitive() || entry.type() == ConfigEntry.ConfigType.PASSWORD) {
      return new SettingInForce(entry.name(), null, source, null, meaning);
    }
    String value = requireNonNullElse(entry.value(), "");
    return new SettingInForce(
        entry.name(), value, source, source == Source.TOPIC ? inherited(entry) : value, meaning);
  }

  private static @Nullable String inherited(ConfigEntry entry) {
    for (ConfigEntry.ConfigSynonym synonym : entry.synonyms()) {
      if (synonym.source() != ConfigSource.DYNAMIC_TOPIC_CONFIG && synonym.value() != null) {
        boolean hours = synonym.name().endsWith(".hours");
        if (!hours && !synonym.name().endsWith(".minutes")) {
          return synonym.value();
        }
        long amount = Long.parseLong(synonym.value().strip());
        return String.valueOf(
            amount < 0 ? -1 : (hours ? TimeUnit.HOURS : TimeUnit.MINUTES).toMillis(amount));
      }
    }
    return null;
  }
}
