package io.penstock.broker.live;

import java.util.SortedMap;

/**
 * The levels of this process's loggers. SLF4J has no way to change them, so its {@code
 * ILoggerFactory} offers one by implementing this. Safe on any thread.
 */
public interface LogLevels {
  /** The name of the logger above all others. */
  String ROOT = "root";

  /** The level in force, by Kafka's name for it, of each logger and each package above one. */
  SortedMap<String, String> levels();

  /** Sets the level of a logger, and of those below it that have none of their own. */
  void set(String logger, String level);

  /** Undoes {@link #set}. */
  void unset(String logger);
}
