package io.penstock.cli.broker;

import io.penstock.broker.live.LogLevels;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.SortedMap;
import java.util.TreeMap;
import org.slf4j.ILoggerFactory;
import org.slf4j.Logger;
import org.slf4j.simple.SimpleLogger;
import org.slf4j.simple.SimpleLoggerFactory;
import org.slf4j.simple.SimpleServiceProvider;
import org.slf4j.spi.LocationAwareLogger;

/** slf4j-simple, with levels that can change. Public only so that SLF4J can make one. */
public final class AdjustableLogging extends SimpleServiceProvider {
  private final Loggers loggers = new Loggers(System.getProperties());

  @Override
  public ILoggerFactory getLoggerFactory() {
    return loggers;
  }

  /** As in Kafka, a logger has the level of the nearest name above it that was given one. */
  static final class Loggers extends SimpleLoggerFactory implements LogLevels {
    private final Map<String, String> atStart = new HashMap<>();
    private final Map<String, String> changed = new HashMap<>();
    private final List<AdjustableLogger> made = new ArrayList<>();

    Loggers(Properties properties) {
      atStart.put(ROOT, properties.getProperty(SimpleLogger.DEFAULT_LOG_LEVEL_KEY, "info"));
      for (String key : properties.stringPropertyNames()) {
        if (key.startsWith(SimpleLogger.LOG_KEY_PREFIX)) {
          String logger = key.substring(SimpleLogger.LOG_KEY_PREFIX.length());
          atStart.put(logger, properties.getProperty(key));
        }
      }
      atStart.replaceAll((_, level) -> level.toUpperCase(Locale.ROOT));
    }

    @Override
    protected synchronized Logger createLogger(String name) {
      var logger = new AdjustableLogger(name, thresholdOf(name));
      made.add(logger);
      return logger;
    }

    @Override
    public synchronized SortedMap<String, String> levels() {
      List<String> names = new ArrayList<>(atStart.keySet());
      made.forEach(logger -> names.add(logger.getName()));
      SortedMap<String, String> levels = new TreeMap<>();
      for (String name : names) {
        for (String each = name; !levels.containsKey(each); each = parentOf(each)) {
          levels.put(each, levelOf(each));
        }
      }
      return levels;
    }

    @Override
    public synchronized void set(String logger, String level) {
      changed.put(logger, level);
      adjustAll();
    }

    @Override
    public synchronized void unset(String logger) {
      changed.remove(logger);
      adjustAll();
    }

    private void adjustAll() {
      made.forEach(logger -> logger.threshold = thresholdOf(logger.getName()));
    }

    private String levelOf(String name) {
      String level = changed.getOrDefault(name, atStart.get(name));
      return level == null ? levelOf(parentOf(name)) : level;
    }

    private int thresholdOf(String name) {
      return switch (levelOf(name)) {
        case "TRACE" -> LocationAwareLogger.TRACE_INT;
        case "DEBUG" -> LocationAwareLogger.DEBUG_INT;
        case "WARN" -> LocationAwareLogger.WARN_INT;
        case "ERROR" -> LocationAwareLogger.ERROR_INT;
        case "FATAL", "OFF" -> Integer.MAX_VALUE;
        default -> LocationAwareLogger.INFO_INT;
      };
    }

    private static String parentOf(String name) {
      int dot = name.lastIndexOf('.');
      return dot < 0 ? ROOT : name.substring(0, dot);
    }
  }

  private static final class AdjustableLogger extends SimpleLogger {
    private static final long serialVersionUID = 1;

    /** Volatile, or a thread that spins might never see a change. */
    private volatile int threshold;

    AdjustableLogger(String name, int threshold) {
      super(name);
      this.threshold = threshold;
    }

    @Override
    protected boolean isLevelEnabled(int level) {
      return level >= threshold;
    }
  }
}
