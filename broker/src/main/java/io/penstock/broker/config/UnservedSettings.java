package io.penstock.broker.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.common.config.ConfigException;

/**
 * Kafka's broker settings that Penstock does not serve, as {@code kafka-settings.txt} sorts them.
 */
final class UnservedSettings {
  private static final String REFUSED_HEADING = "[refused: ";

  private record Refusal(String reason, List<String> harmlessValues) {}

  private final Set<String> names = new TreeSet<>();
  private final Map<String, Refusal> refusals = new HashMap<>();

  UnservedSettings() {
    String heading = "";
    for (String line : readLines()) {
      if (line.startsWith("[")) {
        heading = line;
        continue;
      }
      List<String> words = List.of(line.split("[=|]"));
      names.add(words.getFirst());
      if (heading.startsWith(REFUSED_HEADING)) {
        String reason = heading.substring(REFUSED_HEADING.length(), heading.length() - 1);
        refusals.put(words.getFirst(), new Refusal(reason, words.subList(1, words.size())));
      }
    }
  }

  Set<String> names() {
    return Collections.unmodifiableSet(names);
  }

  /**
   * Checks that ignoring one of {@link #names} does no harm.
   *
   * @param key the name as it was given, with any prefix
   * @throws ConfigException if the value asks for something that would not happen
   */
  void requireHarmless(String key, String name, String text) {
    Refusal refusal = refusals.get(name);
    if (refusal != null
        && !text.isEmpty()
        && refusal.harmlessValues().stream().noneMatch(text.replace(" ", "")::equalsIgnoreCase)) {
      throw new ConfigException(key + " cannot be honoured: " + refusal.reason() + "; remove it");
    }
  }

  private static List<String> readLines() {
    try (InputStream in = UnservedSettings.class.getResourceAsStream("kafka-settings.txt")) {
      String text = new String(requireNonNull(in).readAllBytes(), UTF_8);
      return text.lines().filter(line -> !line.isEmpty() && !line.startsWith("#")).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
