package io.penstock.broker.live;

import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.slf4j.LoggerFactory;

/** Kafka's rules for the resource {@code broker-loggers}. A level lasts until the process ends. */
public final class BrokerLoggers {
  private static final List<String> LEVELS =
      List.of("TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL");

  private BrokerLoggers() {}

  /** Each logger's level. */
  public static SortedMap<String, String> describe() {
    return backend().levels();
  }

  /** Makes all of the changes, or none. */
  public static void alter(List<AlterConfigOp> changes, boolean validateOnly) {
    LogLevels backend = backend();
    Set<String> loggers = backend.levels().keySet();
    changes.forEach(change -> check(change, loggers));
    if (validateOnly) {
      return;
    }
    for (AlterConfigOp change : changes) {
      if (change.opType() == OpType.SET) {
        backend.set(change.configEntry().name(), change.configEntry().value());
      } else {
        backend.unset(change.configEntry().name());
      }
    }
  }

  private static void check(AlterConfigOp change, Set<String> loggers) {
    String logger = change.configEntry().name();
    String level = change.configEntry().value();
    if (change.opType() == OpType.APPEND || change.opType() == OpType.SUBTRACT) {
      throw new InvalidRequestException("Can't " + change.opType() + " to a log level");
    } else if (!loggers.contains(logger)) {
      throw new InvalidConfigurationException(
          "This broker has no logger " + logger + "; name a class or a package that has logged");
    } else if (change.opType() == OpType.DELETE && logger.equals(LogLevels.ROOT)) {
      throw new InvalidRequestException("The root logger must have a level; set another");
    } else if (change.opType() == OpType.SET && !LEVELS.contains(level)) {
      throw new InvalidConfigurationException(
          level + " is no log level; there are " + String.join(", ", LEVELS));
    }
  }

  private static LogLevels backend() {
    if (LoggerFactory.getILoggerFactory() instanceof LogLevels levels) {
      return levels;
    }
    throw new InvalidRequestException(
        "This broker logs through the program that embeds it; set levels there");
  }
}
