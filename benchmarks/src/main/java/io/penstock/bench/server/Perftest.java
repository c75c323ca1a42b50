package io.penstock.bench.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.protocol.control.PathEnd;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs both ends of a program from the perftest package over the path that Penstock's clients take,
 * with the same MTU, traffic class, service level and partition.
 */
public final class Perftest {
  /** Perftest's own, for the TCP connection on which its ends meet. */
  private static final int PORT = 18515;

  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final Duration RETRY_PAUSE = Duration.ofMillis(200);
  private static final int RUN_SECONDS = 8;
  private static final int FULL_MEMBER = 0x8000;

  /** Bytes and iterations, then the least, most, median, mean, deviation, p99 and p99.9. */
  private static final Pattern LATENCY_ROW =
      Pattern.compile(
          "(?m)^(?:\\h+[\\d.]+){4}\\h+([\\d.]+)(?:\\h+[\\d.]+){2}\\h+([\\d.]+)\\h+[\\d.]+\\h*$");

  private static final Pattern BANDWIDTH_ROW = Pattern.compile("(?m)^\\h*(\\d+\\.\\d+)\\h*$");

  /** How long one read takes, in microseconds. */
  public record Latency(double median, double p99) {}

  private final List<String> brokerShell;
  private final String server;
  private final List<String> clientOptions;
  private final List<String> serverOptions;

  /**
   * Prepares both ends.
   *
   * @param brokerShell the words that run a command on the broker's host; none if that is this one
   * @param server where that host takes TCP connections
   */
  public Perftest(PathEnd client, PathEnd broker, List<String> brokerShell, String server)
      throws IOException, InterruptedException {
    this.brokerShell = brokerShell;
    this.server = server;
    int mtuBytes = Math.min(client.mtuBytes(), broker.mtuBytes());
    clientOptions = options(client, mtuBytes, List.of());
    serverOptions = options(broker, mtuBytes, brokerShell);
  }

  /**
   * One run of {@code ib_read_bw} or {@code ib_write_bw}, in millions of bytes a second. Its
   * messages are as large as a batch, and it warms up by itself.
   */
  public double bandwidth(String program) throws IOException, InterruptedException {
    String output =
        run(program, "--size=262144", "--output=bandwidth", "--duration=" + RUN_SECONDS);
    // It says MB, and means MiB.
    return Double.parseDouble(find(BANDWIDTH_ROW, output).group(1)) * (1 << 20) / 1e6;
  }

  /** One run of {@code ib_read_lat}. */
  public Latency readLatency(int sizeBytes) throws IOException, InterruptedException {
    return parseLatency(run("ib_read_lat", "--size=" + sizeBytes, "--iters=5000"));
  }

  static Latency parseLatency(String output) throws IOException {
    Matcher row = find(LATENCY_ROW, output);
    return new Latency(Double.parseDouble(row.group(1)), Double.parseDouble(row.group(2)));
  }

  private static Matcher find(Pattern row, String output) throws IOException {
    Matcher found = row.matcher(output);
    if (!found.find()) {
      throw new IOException("perftest printed no result that can be read: " + output);
    }
    return found;
  }

  private static List<String> options(PathEnd end, int mtuBytes, List<String> shell)
      throws IOException, InterruptedException {
    // The broker names its device, and a shell will read the name.
    if (!end.device().matches("[\\w.-]+")) {
      throw new IOException("perftest cannot be run on a device named " + end.device());
    }
    List<String> options = new ArrayList<>(List.of("--port=" + PORT, "--CPU-freq"));
    options.addAll(List.of("--ib-dev=" + end.device(), "--ib-port=" + end.port()));
    options.addAll(List.of("--mtu=" + mtuBytes, "--sl=" + end.serviceLevel()));
    if (end.infiniBand()) {
      options.add("--pkey_index=" + partitionIndex(end, shell));
    } else {
      options.addAll(List.of("--gid-index=" + end.gidIndex(), "--tclass=" + end.trafficClass()));
    }
    return options;
  }

  /** The port's table has a file for each index. A limited member lacks the top bit. */
  private static String partitionIndex(PathEnd end, List<String> shell)
      throws IOException, InterruptedException {
    String table = "/sys/class/infiniband/%s/ports/%d/pkeys/".formatted(end.device(), end.port());
    for (int key : List.of(end.partitionKey() | FULL_MEMBER, end.partitionKey() & ~FULL_MEMBER)) {
      Process grep = start(shell, List.of("grep", "-rlx", "0x%04x".formatted(key), table));
      Matcher file = Pattern.compile("/pkeys/(\\d+)").matcher(finish(grep));
      if (file.find()) {
        return file.group(1);
      }
    }
    throw new IOException("%s lacks the partition 0x%04x".formatted(table, end.partitionKey()));
  }

  private String run(String... command) throws IOException, InterruptedException {
    // Ending ssh does not end what it started.
    List<String> bounded = List.of("timeout", String.valueOf(2 * TIMEOUT.toSeconds()));
    Process listener = start(brokerShell, bounded, List.of(command), serverOptions);
    try {
      long startNs = System.nanoTime();
      // The server takes one connection only, so only the client can find out if it listens yet.
      while (!listener.waitFor(RETRY_PAUSE.toMillis(), TimeUnit.MILLISECONDS)) {
        Process client = start(List.of(command), clientOptions, List.of(server));
        String output = finish(client);
        if (client.exitValue() == 0) {
          finish(listener); // The next run needs its port.
          return output;
        } else if (!output.contains("Couldn't connect")) {
          throw new IOException(command[0] + " failed: " + output);
        } else if (System.nanoTime() - startNs > TIMEOUT.toNanos()) {
          throw new IOException(
              "%s cannot reach TCP port %d of %s".formatted(command[0], PORT, server));
        }
      }
      throw new IOException(
          command[0] + " did not start on the broker's host: " + finish(listener));
    } finally {
      listener.destroy();
    }
  }

  @SafeVarargs
  private static Process start(List<String>... parts) throws IOException {
    List<String> command = new ArrayList<>();
    for (List<String> part : parts) {
      command.addAll(part);
    }
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    process.getOutputStream().close();
    return process;
  }

  private static String finish(Process process) throws IOException, InterruptedException {
    if (!process.waitFor(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
      String name = process.info().commandLine().orElse("perftest");
      process.destroyForcibly();
      throw new IOException(name + " did not end within " + TIMEOUT.toSeconds() + " s");
    }
    return new String(process.getInputStream().readAllBytes(), UTF_8).strip();
  }
}
