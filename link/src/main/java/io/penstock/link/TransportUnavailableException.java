package io.penstock.link;

import org.apache.kafka.common.KafkaException;

/** One transport cannot be used with a broker, though another may be. The message says why. */
public final class TransportUnavailableException extends KafkaException {
  /** Few enough to label a metric with. */
  public enum Reason {
    /** The broker does not offer the transport, or is not Penstock. */
    NOT_OFFERED,
    /** This host lacks what the transport needs: Linux, a library or a device. */
    UNSUPPORTED,
    /** The transport does not reach the broker, as with shared memory on another host. */
    UNREACHABLE,
    /** A budget is spent, such as pinned bytes or rings. */
    EXHAUSTED,
    /** The transport worked and then broke, as when a device is removed. */
    LOST
  }

  private final Reason reason;

  public TransportUnavailableException(Reason reason, String message) {
    super(message);
    this.reason = reason;
  }

  public TransportUnavailableException(Reason reason, String message, Throwable cause) {
    super(message, cause);
    this.reason = reason;
  }

  public Reason reason() {
    return reason;
  }
}
