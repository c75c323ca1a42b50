package io.penstock.cli.console;

import java.io.IOException;

/** The reader of standard output has gone, as {@code head} does. The command ends quietly. */
public final class OutputClosedException extends RuntimeException {
  OutputClosedException(IOException cause) {
    super(cause);
  }
}
