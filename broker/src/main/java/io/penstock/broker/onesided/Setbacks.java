package io.penstock.broker.onesided;

import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlReply.Refused;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Counts each kind of {@link Setback}. Safe for any thread. */
final class Setbacks {
  private final Map<Setback, Long> counts = new ConcurrentHashMap<>();

  void add(Setback setback) {
    counts.merge(setback, 1L, Long::sum);
  }

  /** Counts a reply if it refuses the transport. Kafka's errors would be the same on tcp. */
  void addIfRefusal(ControlReply reply) {
    if (reply instanceof Refused refused) {
      switch (refused.errorCode()) {
        case Refused.NOT_OFFERED -> add(Setback.NOT_OFFERED);
        case Refused.UNREACHABLE -> add(Setback.UNREACHABLE);
        case Refused.EXHAUSTED -> add(Setback.EXHAUSTED);
        default -> {}
      }
    }
  }

  long count(Setback setback) {
    return counts.getOrDefault(setback, 0L);
  }
}
