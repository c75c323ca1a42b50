package io.penstock.broker.onesided;

import io.penstock.broker.network.ErrorCounts;
import io.penstock.protocol.control.ControlReply;
import io.penstock.protocol.control.ControlReply.Refused;
import io.penstock.protocol.control.ControlRequest;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Counts each kind of {@link Setback}, and the errors that are none. Safe for any thread. */
final class Setbacks {
  private final Map<Setback, Long> counts = new ConcurrentHashMap<>();
  private final ErrorCounts errors = new ErrorCounts();

  void add(Setback setback) {
    counts.merge(setback, 1L, Long::sum);
  }

  /** Kafka's errors are no setback, since they would be the same on tcp. */
  void addIfRefusal(ControlRequest request, ControlReply reply) {
    if (reply instanceof Refused refused) {
      switch (refused.errorCode()) {
        case Refused.NOT_OFFERED -> add(Setback.NOT_OFFERED);
        case Refused.UNREACHABLE -> add(Setback.UNREACHABLE);
        case Refused.EXHAUSTED -> add(Setback.EXHAUSTED);
        default -> errors.add(request.getClass().getSimpleName(), refused.errorCode());
      }
    }
  }

  ErrorCounts errors() {
    return errors;
  }

  long count(Setback setback) {
    return counts.getOrDefault(setback, 0L);
  }
}
