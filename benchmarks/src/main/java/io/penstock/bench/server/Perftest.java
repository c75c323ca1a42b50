package io.penstock.bench.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.rdma.Device;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Runs both ends of a program from the perftest package on one device. */
public final class Perftest {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final String RUN_SECONDS = "8";

  private final InetAddress address;
  private final Device device;

  /** The device carries the address. */
  public Perftest(InetAddress address, Device device) {
    this.address = address;
    this.device = device;
  }

  /**
   * One run of {@code ib_read_bw} or {@code ib_write_bw}, in millions of bytes a second. Its
   * messages are as large as a batch, and it warms up by itself.
   */
  public double bandwidth(String program) throws IOException, InterruptedException {
    int port;
    try (var socket = new ServerSocket(0, 1, address)) {
      port = socket.getLocalPort();
    }
    List<String> command = new ArrayList<>();
    command.addAll(List.of(program, "--size=262144", "--output=bandwidth"));
    command.addAll(List.of("--duration=" + RUN_SECONDS, "--port=" + port));
    command.addAll(List.of("--ib-dev=" + device.name(), "--ib-port=" + device.port()));
    command.add("--gid-index=" + device.gidIndex());
    Process server = new ProcessBuilder(command).redirectErrorStream(true).start();
    try {
      awaitListener(program, server, port);
      command.add(address.getHostAddress());
      Process client = new ProcessBuilder(command).redirectErrorStream(true).start();
      if (!client.waitFor(TIMEOUT)) {
        client.destroyForcibly();
        throw new IOException(program + " did not end within " + TIMEOUT.toSeconds() + " s");
      }
      String output = output(client);
      if (client.exitValue() != 0) {
        throw new IOException(program + " failed: " + output);
      }
      // It says MB, and means MiB.
      return Double.parseDouble(output.substring(output.lastIndexOf('\n') + 1)) * (1 << 20) / 1e6;
    } finally {
      server.destroyForcibly().waitFor();
    }
  }

  /** The server takes one connection only, so it cannot be tried. */
  private static void awaitListener(String program, Process server, int port)
      throws IOException, InterruptedException {
    String listening = ":%04X 00000000:0000 0A".formatted(port);
    long startNs = System.nanoTime();
    while (!Files.readString(Path.of("/proc/net/tcp")).contains(listening)) {
      if (server.waitFor(Duration.ofMillis(20))) {
        throw new IOException(program + " did not start: " + output(server));
      } else if (System.nanoTime() - startNs > TIMEOUT.toNanos()) {
        throw new IOException(program + " did not listen on port " + port);
      }
    }
  }

  private static String output(Process process) throws IOException {
    return new String(process.getInputStream().readAllBytes(), UTF_8).strip();
  }
}
