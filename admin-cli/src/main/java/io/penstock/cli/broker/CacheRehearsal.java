package io.penstock.cli.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.protocol.ApiKeys;

/**
 * Runs two JVMs in turn: an empty broker, which lists what it loads and links, and one that writes
 * a class cache from that list.
 *
 * @param wrapper the command that each is started by, if any
 * @param scratch where they work
 */
record CacheRehearsal(List<String> wrapper, Path scratch) {
  /** Nobody asked for this broker, so it admits nobody: it wants a login, and has no users. */
  private static final String SETTINGS =
      """
      listeners=SASL_PLAINTEXT://127.0.0.1:0
      sasl.enabled.mechanisms=SCRAM-SHA-512
      log.dirs=data
      """;

  private static final Pattern READY = Pattern.compile(BrokerCommand.READY + " .*:(\\d+)}");

  /** Each needs seconds, but on a busy machine may get almost no processor time. */
  private static final long LIMIT_MINUTES = 10;

  /** Returns the cache, in the scratch folder. */
  Path run() throws IOException, InterruptedException {
    listClasses();
    Path cache = scratch.resolve("cache");
    Process writer =
        java(
            "-Xshare:dump",
            "-XX:+AOTClassLinking",
            "-XX:SharedClassListFile=classes",
            "-XX:SharedArchiveFile=cache");
    String lastLine = lastLine(writer.inputReader(UTF_8));
    if (writer.waitFor() != 0 || !Files.exists(cache)) {
      throw new IOException("Java wrote no class cache: " + lastLine);
    }
    return cache;
  }

  private void listClasses() throws IOException, InterruptedException {
    Files.writeString(scratch.resolve("broker.properties"), SETTINGS);
    Process broker =
        java(
            "-XX:DumpLoadedClassList=classes",
            "-XX:TieredStopAtLevel=1",
            "-Dio.netty.jfr.enabled=false",
            "io.penstock.cli.Penstock",
            "broker",
            "broker.properties");
    try {
      BufferedReader log = broker.inputReader(UTF_8);
      askForVersions(awaitPort(log));
      // What it has linked is listed only at a clean exit. Process.destroy would close the log.
      broker.toHandle().destroy();
      String lastLine = lastLine(log);
      if (broker.waitFor() != 0) {
        throw new IOException("the rehearsal failed: " + lastLine);
      }
    } finally {
      broker.destroyForcibly().waitFor();
    }
  }

  private Process java(String... arguments) throws IOException {
    List<String> command = new ArrayList<>(wrapper);
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    // A JVM takes a cache only if it was made with the same access rules.
    command.add("--enable-native-access=ALL-UNNAMED");
    command.add("--sun-misc-unsafe-memory-access=allow");
    command.addAll(List.of("-Xmx256m", "-XX:+UseG1GC", "-XX:+PerfDisableSharedMem"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(arguments));
    var builder = new ProcessBuilder(command).directory(scratch.toFile()).redirectErrorStream(true);
    // These are meant for the real broker, and may name its data, its ports or its agents.
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.startsWith("PENSTOCK_") || name.matches(".*JAVA.*_OPTIONS"));
    Process process = builder.start();
    var _ =
        process
            .onExit()
            .orTimeout(LIMIT_MINUTES, MINUTES)
            .exceptionally(_ -> process.destroyForcibly());
    return process;
  }

  private static int awaitPort(BufferedReader log) throws IOException {
    String last = "";
    for (String line; (line = log.readLine()) != null; last = line) {
      Matcher ready = READY.matcher(line);
      if (ready.find()) {
        return Integer.parseInt(ready.group(1));
      }
    }
    throw new IOException("the rehearsal failed: " + last);
  }

  /** The one request that needs no login. It has version 0, and no client id. */
  private static void askForVersions(int port) throws IOException {
    ByteBuffer request = ByteBuffer.allocate(14).putInt(10);
    request.putShort(ApiKeys.API_VERSIONS.id).putShort((short) 0).putInt(0).putShort((short) -1);
    try (var socket = new Socket(InetAddress.ofLiteral("127.0.0.1"), port)) {
      socket.getOutputStream().write(request.array());
      socket.getInputStream().skipNBytes(Integer.BYTES);
    }
  }

  private static String lastLine(BufferedReader output) throws IOException {
    String last = "";
    for (String line; (line = output.readLine()) != null; ) {
      last = line;
    }
    return last;
  }
}
