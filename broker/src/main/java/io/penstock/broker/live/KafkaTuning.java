package io.penstock.broker.live;

import static java.util.stream.Collectors.toUnmodifiableMap;

import io.penstock.broker.config.Setting;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What Kafka lets one tune live, and Penstock has no use for. As in a broker's file these are taken
 * with a warning, so that a tool which sets them among others still works.
 */
public final class KafkaTuning {
  private static final String DOC = "Tunes Apache Kafka, and has no effect in Penstock.";

  private static final Map<String, Setting<?>> SETTINGS =
      Stream.<Setting<?>>of(
              count("background.threads", 10, 1),
              count("num.io.threads", 8, 1),
              count("num.replica.fetchers", 1, 1),
              count("log.cleaner.threads", 1, 0),
              count("log.cleaner.io.buffer.size", 512 << 10, 0),
              count("log.index.interval.bytes", 4096, 0),
              count("log.index.size.max.bytes", 10 << 20, 4),
              amount("log.cleaner.dedupe.buffer.size", 128 << 20),
              amount("log.roll.jitter.ms", 0),
              amount("log.segment.delete.delay.ms", 60_000),
              fraction("log.cleaner.io.buffer.load.factor", 0.9),
              fraction("log.cleaner.io.max.bytes.per.second", Double.MAX_VALUE),
              Setting.ofBoolean("log.preallocate", false, DOC))
          .collect(toUnmodifiableMap(Setting::name, setting -> setting.in(Setting.Scope.LIVE)));

  private KafkaTuning() {}

  /** The setting with this name, or null if it is none of these. */
  public static @Nullable Setting<?> find(String key) {
    return SETTINGS.get(key);
  }

  private static Setting<Integer> count(String name, int defaultValue, int min) {
    return Setting.ofInt(name, defaultValue, min, Integer.MAX_VALUE, DOC);
  }

  private static Setting<Long> amount(String name, long defaultValue) {
    return Setting.ofLong(name, defaultValue, 0, Long.MAX_VALUE, DOC);
  }

  private static Setting<Double> fraction(String name, double defaultValue) {
    return Setting.of(name, Double.toString(defaultValue), Double::valueOf, DOC);
  }
}
