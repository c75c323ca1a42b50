package io.penstock.rdma;

/** A transport failed. The message names the cause and, where there is one, the fix. */
public final class TransportException extends RuntimeException {
  /** What the caller can do about a failure. */
  public enum Reason {
    /** The transport does not work here, or not with this peer: use another. */
    UNAVAILABLE,
    /** The peer is on another host, so no setting would let it share memory. */
    OTHER_HOST,
    /** Locked memory or descriptors ran out. Nothing broke: free some and try again. */
    LIMIT,
    /** The peer sent a handshake or a grant that makes no sense. */
    MALFORMED,
    /** The operation failed. An endpoint that throws this is finished: open another. */
    FAILED
  }

  private final Reason reason;

  public TransportException(Reason reason, String message) {
    super(message);
    this.reason = reason;
  }

  public TransportException(Reason reason, String message, Throwable cause) {
    super(message, cause);
    this.reason = reason;
  }

  public Reason reason() {
    return reason;
  }
}
