package io.penstock.broker.onesided;

import io.penstock.protocol.control.ControlReply.Refused;
import io.penstock.rdma.TransportException;
import java.util.concurrent.CompletionException;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;

/** Says that the transport cannot serve a request, for which Kafka has no error code. */
final class TransportRefusal extends RuntimeException {
  private final short errorCode;

  private TransportRefusal(short errorCode, String message) {
    super(message, null, false, false);
    this.errorCode = errorCode;
  }

  static TransportRefusal notOffered(String why) {
    return new TransportRefusal(Refused.NOT_OFFERED, why);
  }

  static TransportRefusal exhausted(String why) {
    return new TransportRefusal(Refused.EXHAUSTED, why);
  }

  /** The reply for a failed request. A failure that nobody foresaw is thrown on. */
  static Refused toReply(Throwable failure) {
    if (failure instanceof CompletionException && failure.getCause() != null) {
      return toReply(failure.getCause());
    }
    short errorCode =
        switch (failure) {
          case TransportRefusal refusal -> refusal.errorCode;
          case TransportException e ->
              e.reason() == TransportException.Reason.LIMIT
                  ? Refused.EXHAUSTED
                  : Refused.UNREACHABLE;
          case ApiException e -> errorCode(e);
          default -> throw new CompletionException(failure);
        };
    return new Refused(errorCode, String.valueOf(failure.getMessage()));
  }

  /** Kafka's code for a failure. */
  static short errorCode(Throwable failure) {
    return Errors.forException(failure).code();
  }
}
