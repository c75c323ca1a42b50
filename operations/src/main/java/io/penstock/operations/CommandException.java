package io.penstock.operations;

/** A failure whose message is ready for the user: the cause, a semicolon, then the fix. */
public final class CommandException extends RuntimeException {
  public CommandException(String message) {
    super(message);
  }

  public CommandException(String message, Throwable cause) {
    super(message, cause);
  }
}
