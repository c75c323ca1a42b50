package io.penstock.client.runtime;

import io.penstock.client.Transport;
import io.penstock.client.link.Fallback;
import io.penstock.client.link.TransportUnavailableException;
import io.penstock.client.link.TransportUnavailableException.Reason;
import io.penstock.link.Links;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.KafkaException;

/**
 * Turns the types that links report into the API's own, so that no application depends on links.
 */
public final class PublicTypes {
  private PublicTypes() {}

  public static Transport transport(io.penstock.link.Transport transport) {
    return switch (transport) {
      case SHM -> Transport.SHM;
      case RDMA -> Transport.RDMA;
      case TCP -> Transport.TCP;
    };
  }

  /** Keeps the order of the keys. */
  public static <K> Map<K, Transport> transports(Map<K, io.penstock.link.Transport> transports) {
    Map<K, Transport> result = new LinkedHashMap<>();
    transports.forEach((key, transport) -> result.put(key, transport(transport)));
    return result;
  }

  public static Map<Fallback, Long> fallbacks(Links links) {
    return links.fallbacks().entrySet().stream()
        .collect(
            Collectors.toUnmodifiableMap(
                entry ->
                    new Fallback(
                        transport(entry.getKey().transport()), reason(entry.getKey().reason())),
                Map.Entry::getValue));
  }

  /** A link's failure as the application may catch it. */
  public static KafkaException failure(KafkaException cause) {
    return cause instanceof io.penstock.link.TransportUnavailableException unavailable
        ? new TransportUnavailableException(
            reason(unavailable.reason()), String.valueOf(cause.getMessage()), cause)
        : cause;
  }

  private static Reason reason(io.penstock.link.TransportUnavailableException.Reason reason) {
    return switch (reason) {
      case NOT_OFFERED -> Reason.NOT_OFFERED;
      case UNSUPPORTED -> Reason.UNSUPPORTED;
      case UNREACHABLE -> Reason.UNREACHABLE;
      case EXHAUSTED -> Reason.EXHAUSTED;
      case LOST -> Reason.LOST;
    };
  }
}
