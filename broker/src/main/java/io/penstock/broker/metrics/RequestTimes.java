package io.penstock.broker.metrics;

import io.micrometer.core.instrument.Timer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.penstock.broker.network.RequestObserver;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.apache.kafka.common.protocol.ApiMessage;

/** A histogram for each Kafka API that has been called. Records on shm and rdma never come here. */
final class RequestTimes implements RequestObserver {
  private static final Duration[] BUCKETS =
      LongStream.of(
              100,
              250,
              500,
              1_000,
              2_500,
              5_000,
              10_000,
              25_000,
              100_000,
              250_000,
              1_000_000,
              10_000_000)
          .mapToObj(micros -> Duration.of(micros, ChronoUnit.MICROS))
          .toArray(Duration[]::new);

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final Map<String, Timer> timers = new ConcurrentHashMap<>();
  private final Function<String, Timer> newTimer = this::newTimer;
  private final RequestErrors errors;

  RequestTimes(RequestErrors errors) {
    this.errors = errors;
  }

  @Override
  public void onAnswered(String api, long durationNs) {
    timers.computeIfAbsent(api, newTimer).record(durationNs, TimeUnit.NANOSECONDS);
  }

  @Override
  public void onResponse(String api, ApiMessage response) {
    errors.addAll(api, response);
  }

  String text() {
    return registry.scrape();
  }

  private Timer newTimer(String api) {
    return Timer.builder(Scrape.PREFIX + "request_duration")
        .description("Time to answer a Kafka request, with any wait that the client asked for")
        .tag("api", api)
        .serviceLevelObjectives(BUCKETS)
        .register(registry);
  }
}
