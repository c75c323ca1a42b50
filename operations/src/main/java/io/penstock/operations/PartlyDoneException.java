package io.penstock.operations;

/** A failure in mid-work. The message says how far the work got, and follows the cause's line. */
public final class PartlyDoneException extends RuntimeException {
  public PartlyDoneException(Throwable cause, String howFar) {
    super(howFar, cause);
  }
}
