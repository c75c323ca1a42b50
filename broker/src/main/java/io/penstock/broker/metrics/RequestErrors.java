package io.penstock.broker.metrics;

import io.micrometer.core.instrument.Tags;
import io.penstock.broker.network.ErrorCounts;
import io.penstock.broker.onesided.OneSidedService;
import java.util.List;
import org.apache.kafka.common.protocol.ApiMessage;

/** The series of errors by API: Kafka's, and those of control requests and rings. */
final class RequestErrors {
  private final ErrorCounts kafka = new ErrorCounts();

  void addAll(String api, ApiMessage response) {
    ResponseErrors.forEach(response, code -> kafka.add(api, (short) code));
  }

  void addTo(Scrape scrape, OneSidedService oneSided) {
    for (ErrorCounts counts : List.of(kafka, oneSided.errors())) {
      counts.forEach(
          (kind, count) ->
              scrape.counter(
                  "request_errors",
                  "Errors in answers, one for each partition or other item that has one",
                  Tags.of("api", kind.api(), "error", kind.error().name()),
                  count));
    }
  }
}
