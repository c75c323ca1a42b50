package io.penstock.broker.network;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ObjLongConsumer;
import org.apache.kafka.common.protocol.Errors;

/** Counts Kafka's errors by API. A client chooses neither name, so they are few. Any thread. */
public final class ErrorCounts {
  /** What is counted apart. */
  public record Kind(String api, Errors error) {}

  private final Map<Kind, LongAdder> counts = new ConcurrentHashMap<>();

  public void add(String api, short errorCode) {
    var kind = new Kind(api, Errors.forCode(errorCode));
    counts.computeIfAbsent(kind, _ -> new LongAdder()).increment();
  }

  public void forEach(ObjLongConsumer<Kind> action) {
    counts.forEach((kind, count) -> action.accept(kind, count.sum()));
  }
}
