package io.penstock.cli.console;

import io.penstock.operations.text.Text;
import java.io.PrintStream;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Shows how long work is going: a line that redraws itself on a terminal, and an occasional line
 * elsewhere. Work that ends quickly shows nothing.
 */
public final class ProgressLine implements AutoCloseable {
  private static final long REDRAW_NS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final long LINE_NS = TimeUnit.SECONDS.toNanos(10);
  private static final String ERASE_LINE = "\r\033[K";

  private final PrintStream err;
  private final BooleanSupplier isTerminal;
  private long dueNs = System.nanoTime() + REDRAW_NS;
  private boolean started;
  private boolean redraws;

  ProgressLine(PrintStream err, BooleanSupplier isTerminal) {
    this.err = err;
    this.isTerminal = isTerminal;
  }

  /** Costs a reading of the clock unless a line is due. */
  public void update(Supplier<String> status) {
    long nowNs = System.nanoTime();
    if (nowNs - dueNs < 0) {
      return;
    }
    redraws = started ? redraws : isTerminal.getAsBoolean();
    if (redraws) {
      err.print(ERASE_LINE + Text.escape(status.get()));
    } else if (started) {
      err.println(Text.escape(status.get()));
    }
    started = true;
    dueNs = nowNs + (redraws ? REDRAW_NS : LINE_NS);
  }

  @Override
  public void close() {
    if (redraws) {
      err.print(ERASE_LINE);
    }
  }
}
