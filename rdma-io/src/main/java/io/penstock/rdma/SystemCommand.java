package io.penstock.rdma;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.List;

/** Runs a short system command. */
final class SystemCommand {
  private SystemCommand() {}

  /**
   * Returns what the command prints.
   *
   * @throws IOException if it is missing or fails, with what it printed
   */
  static String run(List<String> command) throws IOException {
    return run(command, "");
  }

  /** The same, with a few lines for its standard input. */
  static String run(List<String> command, String input) throws IOException {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    try (InputStream output = process.getInputStream()) {
      try (OutputStream toCommand = process.getOutputStream()) {
        toCommand.write(input.getBytes(UTF_8));
      }
      String text = new String(output.readAllBytes(), UTF_8);
      if (process.waitFor() != 0) {
        throw new IOException("'" + String.join(" ", command) + "' failed: " + text.strip());
      }
      return text;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while running " + command.get(0));
    }
  }
}
