package io.penstock.cli.host;

import io.penstock.link.Transport;
import io.penstock.link.TransportUnavailableException;
import io.penstock.link.network.Dialer;
import io.penstock.link.network.Failures;
import io.penstock.link.onesided.OneSidedConnector;
import io.penstock.rdma.TransportException;
import java.util.concurrent.CompletionException;
import org.apache.kafka.common.Node;

/** Opens a session on {@code shm} with a live broker, as a client does. */
final class ShmCheck {
  private static final String NAME = "shm";

  private ShmCheck() {}

  /**
   * Unless it is {@code required}, only a broker that could be reached and isn't draws a warning.
   */
  static Finding run(Dialer dialer, Node broker, boolean required) {
    RuntimeException failure;
    try {
      new OneSidedConnector(Transport.SHM, dialer).openReadLink(broker).join().close();
      return Finding.ok(NAME, "the broker's socket is in reach, and admits this process");
    } catch (CompletionException e) {
      failure = Failures.unwrap(e);
    }
    String message = String.valueOf(failure.getMessage());
    if (!required && isByDesign(failure)) {
      return Finding.ok(NAME, "not used: " + message);
    }
    // A transport's message ends with its fix, where there is one.
    int end = message.lastIndexOf("; ");
    String detail = end < 0 ? message : message.substring(0, end);
    String fix =
        end < 0 ? "change what it names, or use another transport" : message.substring(end + 2);
    return required ? Finding.fail(NAME, detail, fix) : Finding.warn(NAME, detail, fix);
  }

  private static boolean isByDesign(RuntimeException failure) {
    return failure instanceof TransportUnavailableException refusal
        && (refusal.reason() == TransportUnavailableException.Reason.NOT_OFFERED
            || (refusal.getCause() instanceof TransportException cause
                && cause.reason() == TransportException.Reason.OTHER_HOST));
  }
}
