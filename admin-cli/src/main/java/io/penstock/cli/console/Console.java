package io.penstock.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.operations.CommandException;
import io.penstock.operations.text.Text;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.function.IntPredicate;

/** A command's surroundings. Data goes to standard output, and all else to standard error. */
public final class Console {
  private final InputStream in;
  private final OutputStream out;
  private final PrintStream err;
  private final IntPredicate isTerminal;
  private final StopSignal stopSignal;

  private Console(
      InputStream in,
      OutputStream out,
      OutputStream err,
      IntPredicate isTerminal,
      StopSignal stopSignal) {
    this.in = in;
    this.out = out;
    this.err = new PrintStream(err, true, UTF_8);
    this.isTerminal = isTerminal;
    this.stopSignal = stopSignal;
  }

  /** This process's own streams, unbuffered, and its signals. */
  public static Console system() {
    return new Console(
        new FileInputStream(FileDescriptor.in),
        new FileOutputStream(FileDescriptor.out),
        new FileOutputStream(FileDescriptor.err),
        Console::isatty,
        new StopSignal(true));
  }

  /** Streams for a command run inside another program; {@code terminal} describes {@code out}. */
  public static Console of(InputStream in, OutputStream out, OutputStream err, boolean terminal) {
    return new Console(in, out, err, fd -> fd == 1 && terminal, new StopSignal(false));
  }

  public InputStream in() {
    return in;
  }

  public boolean inIsTerminal() {
    return isTerminal.test(0);
  }

  public boolean outIsTerminal() {
    return isTerminal.test(1);
  }

  /** Whether this process's output goes to a file, and so can't end up on the screen. */
  public boolean outIsFile() {
    return out instanceof FileOutputStream && Files.isRegularFile(Path.of("/dev/stdout"));
  }

  /** From this call on, SIGTERM and Ctrl-C ask the command to stop, and give it {@code grace}. */
  public StopSignal stopSignal(Duration grace) {
    return stopSignal.arm(grace);
  }

  /**
   * Writes bytes to standard output as they are.
   *
   * @throws OutputClosedException if nobody reads them any more
   */
  public void write(byte[] bytes, int position, int length) {
    try {
      out.write(bytes, position, length);
    } catch (IOException e) {
      if (isBrokenPipe(e)) {
        throw new OutputClosedException(e);
      }
      throw new CommandException(
          "cannot write the output: " + e.getMessage() + "; check where it is redirected to", e);
    }
  }

  /** Writes text to standard output as it is: pass users' text through {@link Text} first. */
  public void print(String text) {
    if (!text.isEmpty()) {
      byte[] bytes = text.getBytes(UTF_8);
      write(bytes, 0, bytes.length);
    }
  }

  public void println(String line) {
    print(line + "\n");
  }

  /** Writes one line to standard error, with control characters escaped. */
  public void note(String line) {
    err.println(Text.escape(line));
  }

  public void stackTrace(Throwable failure) {
    failure.printStackTrace(err);
  }

  /** Starts a line of progress on standard error. */
  public ProgressLine progress() {
    return new ProgressLine(err, () -> isTerminal.test(2));
  }

  /** Ends the process with the command's status, also when a signal has begun to end it. */
  public void exit(int status) {
    stopSignal.finished(status);
    System.exit(status);
  }

  /** Java reports EPIPE only as a message in the user's language, so provoke one and compare. */
  private static boolean isBrokenPipe(IOException failure) {
    try {
      Pipe pipe = Pipe.open();
      pipe.source().close();
      try (var sink = pipe.sink()) {
        sink.write(ByteBuffer.allocate(1));
      }
      return false;
    } catch (IOException brokenPipe) {
      return Objects.equals(brokenPipe.getMessage(), failure.getMessage());
    }
  }

  /** {@code System.console()} can't tell: it wants input and output both to be terminals. */
  private static boolean isatty(int descriptor) {
    Linker linker = Linker.nativeLinker();
    var signature = FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_INT);
    try {
      var isatty = linker.downcallHandle(linker.defaultLookup().findOrThrow("isatty"), signature);
      return (int) isatty.invokeExact(descriptor) == 1;
    } catch (Throwable e) {
      throw new IllegalStateException("cannot call isatty", e);
    }
  }
}
