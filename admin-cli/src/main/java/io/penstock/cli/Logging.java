package io.penstock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.cli.broker.AdjustableLogging;
import io.penstock.operations.text.Text;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Sets up slf4j-simple, which reads its properties once, before the first logger is made. */
final class Logging {
  static final String VERBOSE = "--verbose";

  private Logging() {}

  static void configure(String[] args) {
    boolean verbose = List.of(args).contains(VERBOSE);
    boolean broker = args.length > 0 && args[0].equals("broker");
    System.getProperties().putIfAbsent("slf4j.provider", AdjustableLogging.class.getName());
    // Or SLF4J would announce that provider.
    System.getProperties().putIfAbsent("slf4j.internal.verbosity", "warn");
    // Libraries log each failure that a command goes on to report in its own words.
    setDefault("defaultLogLevel", verbose ? "info" : broker ? "warn" : "off");
    setDefault("log.io.penstock", verbose ? "debug" : broker ? "info" : "warn");
    if (broker) {
      // A level of its own, so that who quietens the broker does not also hide what was changed.
      setDefault("log.io.penstock.broker.audit", "info");
    }
    // Ratis warns, with a stack trace, every few seconds for as long as a voter is down.
    setDefault("log.org.apache.ratis", verbose ? "info" : broker ? "error" : "off");
    setDefault("showDateTime", String.valueOf(broker || verbose));
    setDefault("dateTimeFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX");
    setDefault("showThreadName", String.valueOf(verbose));
    setDefault("showLogName", String.valueOf(verbose));
    setDefault("showShortLogName", String.valueOf(broker));
    System.setErr(new EscapingStream());
    if (broker && !verbose && System.getProperty("java.util.logging.config.file") == null) {
      // Ratis's gRPC writes to java.util.logging, whose default lets its start-up notes through.
      Logger.getLogger("").setLevel(Level.WARNING);
    }
  }

  /** A property given in PENSTOCK_OPTS wins. */
  private static void setDefault(String name, String value) {
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger." + name, value);
  }

  /** Keeps a client id or a group's name from forging a log line or steering a terminal. */
  private static final class EscapingStream extends PrintStream {
    EscapingStream() {
      super(new FileOutputStream(FileDescriptor.err), true, UTF_8);
    }

    @Override
    public void println(@Nullable String message) {
      super.println(Text.escape(String.valueOf(message)));
    }

    /** Stack traces come this way, a line at a time, indented by tabs. */
    @Override
    public void println(@Nullable Object line) {
      println(String.valueOf(line).replace("\t", "    "));
    }
  }
}
