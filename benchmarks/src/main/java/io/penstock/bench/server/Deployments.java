package io.penstock.bench.server;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.Writer;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;

/**
 * Prepares each system on the same disk, with the same durability: a record is acknowledged once it
 * is in the page cache of every replica.
 */
public final class Deployments {
  /** What Aeron needs, in its driver and in its clients. */
  public static final List<String> AERON_OPTIONS =
      List.of(
          "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
          "--add-opens=java.base/java.util.zip=ALL-UNNAMED");

  /** Those of Kafka's own start script. */
  private static final List<String> KAFKA_OPTIONS =
      List.of(
          "-Xms1g",
          "-Xmx1g",
          "-XX:+UseG1GC",
          "-XX:MaxGCPauseMillis=20",
          "-XX:InitiatingHeapOccupancyPercent=35",
          "-XX:MaxInlineLevel=15");

  private final Path launcher;
  private final PeerJars peers;
  private final Path dataFolder;
  private final String host;

  /** Brokers listen on {@code host}, an address of this machine. */
  public Deployments(Path launcher, PeerJars peers, Path dataFolder, String host) {
    this.launcher = launcher;
    this.peers = peers;
    this.dataFolder = dataFolder;
    this.host = host;
  }

  /**
   * Brokers as {@code penstock broker} runs them, with no class cache, and defaults but for these.
   */
  public Servers penstock(int brokers, Map<String, String> changed) throws IOException {
    return penstock(brokers, changed, dataFolder.resolve("no-class-cache"));
  }

  /** The same with default settings, and the class cache in that folder if there is one. */
  public Servers penstock(int brokers, Path classCache) throws IOException {
    return penstock(brokers, Map.of(), classCache);
  }

  private Servers penstock(int brokers, Map<String, String> changed, Path classCache)
      throws IOException {
    var plan = new Plan(brokers);
    List<ProcessBuilder> commands = new ArrayList<>();
    for (int id = 0; id < brokers; id++) {
      Properties settings = plan.settings(id);
      settings.putAll(changed);
      if (brokers > 1) {
        settings.put("controller.quorum.voters", plan.voters());
      }
      commands.add(launch(classCache, "broker", plan.save(id, settings)));
    }
    return plan.servers(commands);
  }

  /** Runs {@code penstock prepare} into a new folder, and leaves the installation as it is. */
  public Path prepareClassCache() throws IOException, InterruptedException {
    Path folder = Files.createTempDirectory(dataFolder, "penstock-bench-");
    if (launch(folder, "prepare").redirectError(Redirect.INHERIT).start().waitFor() != 0) {
      throw new IOException("penstock prepare failed; the cause is above");
    }
    return folder;
  }

  private ProcessBuilder launch(Path classCache, String... arguments) {
    var command = new ProcessBuilder(launcher.toString());
    command.command().addAll(List.of(arguments));
    command.environment().put("PENSTOCK_CLASS_CACHE", classCache.toString());
    return command;
  }

  /** Combined brokers and controllers, already formatted. */
  public Servers kafka(int brokers) throws IOException, InterruptedException {
    String classPath = peers.kafkaClassPath();
    String clusterId = Uuid.randomUuid().toString();
    var plan = new Plan(brokers);
    List<ProcessBuilder> commands = new ArrayList<>();
    for (int id = 0; id < brokers; id++) {
      Properties settings = plan.settings(id);
      String controller = ",CONTROLLER://" + host + ":" + plan.ports.get(brokers + id);
      settings.put("listeners", settings.get("listeners") + controller);
      settings.put("process.roles", "broker,controller");
      settings.put("controller.listener.names", "CONTROLLER");
      settings.put("controller.quorum.voters", plan.voters());
      settings.put("socket.send.buffer.bytes", "-1");
      settings.put("socket.receive.buffer.bytes", "-1");
      settings.put("replica.socket.receive.buffer.bytes", "-1");
      settings.put("replica.fetch.max.bytes", "4194304");
      settings.put("transaction.state.log.replication.factor", Integer.toString(brokers));
      settings.put("transaction.state.log.min.isr", Integer.toString(brokers / 2 + 1));
      settings.put("offsets.topic.replication.factor", Integer.toString(brokers));
      settings.put("share.coordinator.state.topic.replication.factor", Integer.toString(brokers));
      settings.put("share.coordinator.state.topic.min.isr", Integer.toString(brokers / 2 + 1));
      // At the default, most transactions wait 20 ms for the markers of the one before.
      settings.put("add.partitions.to.txn.retry.backoff.ms", "1");
      settings.put("log.segment.delete.delay.ms", "0");
      String file = plan.save(id, settings);
      ProcessBuilder format =
          java(
              List.of(),
              classPath,
              "kafka.tools.StorageTool",
              "format",
              "-t",
              clusterId,
              "-c",
              file);
      Path log = plan.folder.resolve("format.log");
      if (format.redirectErrorStream(true).redirectOutput(log.toFile()).start().waitFor() != 0) {
        throw new IOException("Kafka could not format its folder: " + Files.readString(log));
      }
      commands.add(java(KAFKA_OPTIONS, classPath, "kafka.Kafka", file));
    }
    return plan.servers(commands);
  }

  /** A media driver with an archive, each on one thread as suits a small machine. */
  public Servers aeron() throws IOException, InterruptedException {
    Path folder = Files.createTempDirectory(dataFolder, "penstock-bench-");
    Path shared = Files.createTempDirectory(Path.of("/dev/shm"), "penstock-bench-");
    List<String> options = new ArrayList<>(AERON_OPTIONS);
    options.addAll(
        List.of(
            "-Daeron.dir=" + shared,
            "-Daeron.dir.delete.on.start=true",
            "-Daeron.threading.mode=SHARED",
            "-Daeron.archive.threading.mode=SHARED",
            "-Daeron.archive.dir=" + folder.resolve("archive"),
            "-Daeron.archive.control.channel.enabled=false",
            "-Daeron.archive.control.response.channel=aeron:ipc",
            "-Daeron.archive.replication.channel=aeron:udp?endpoint=127.0.0.1:0"));
    return new Servers(
        folder,
        List.of(java(options, peers.aeronClassPath(), "io.aeron.archive.ArchivingMediaDriver")),
        () -> Files.exists(folder.resolve("archive/archive.catalog")),
        Map.of("aeron.dir", shared.toString()));
  }

  /** A main class on the JVM that runs the benchmark. */
  public static ProcessBuilder java(List<String> options, String classPath, String... arguments) {
    return java(Path.of(System.getProperty("java.home")), options, classPath, arguments);
  }

  /** The same on the Java that is installed in {@code home}. */
  public static ProcessBuilder java(
      Path home, List<String> options, String classPath, String... arguments) {
    String java = home.resolve("bin/java").toString();
    return new ProcessBuilder(
        Stream.of(List.of(java), options, List.of("-cp", classPath), List.of(arguments))
            .flatMap(List::stream)
            .toList());
  }

  /** The folder and ports of a cluster: first each broker's listener, then each voter's. */
  private final class Plan {
    final int brokers;
    final Path folder = Files.createTempDirectory(dataFolder, "penstock-bench-");
    final List<Integer> ports = new ArrayList<>();

    Plan(int brokers) throws IOException {
      this.brokers = brokers;
      while (ports.size() < 2 * brokers) {
        try (var socket = new ServerSocket(0, 1, InetAddress.getByName(host))) {
          if (!ports.contains(socket.getLocalPort())) {
            ports.add(socket.getLocalPort());
          }
        }
      }
    }

    String voters() {
      return IntStream.range(0, brokers)
          .mapToObj(id -> id + "@" + host + ":" + ports.get(brokers + id))
          .collect(Collectors.joining(","));
    }

    Properties settings(int id) {
      var settings = new Properties();
      settings.put("node.id", Integer.toString(id));
      settings.put("listeners", "PLAINTEXT://" + host + ":" + ports.get(id));
      settings.put("log.dirs", folder.resolve("data-" + id).toString());
      return settings;
    }

    String save(int id, Properties settings) throws IOException {
      Path file = folder.resolve(id + ".properties");
      try (Writer writer = Files.newBufferedWriter(file)) {
        settings.store(writer, null);
      }
      return file.toString();
    }

    Servers servers(List<ProcessBuilder> commands) {
      return new Servers(
          folder,
          commands,
          () -> ports.subList(0, brokers).stream().allMatch(port -> brokersSeen(port) == brokers),
          Map.of("bootstrap.servers", host + ":" + ports.get(0)));
    }

    /** Asks by hand with Metadata v4, since a client's back-off would be timed with the broker. */
    private int brokersSeen(int port) {
      ByteBuffer request = ByteBuffer.allocate(19).putInt(15);
      request.putShort((short) 3).putShort((short) 4).putInt(0).putShort((short) -1).putInt(0);
      try (var socket = new Socket(host, port)) {
        socket.setSoTimeout(60_000);
        socket.getOutputStream().write(request.array());
        var reply = new DataInputStream(socket.getInputStream());
        reply.skipNBytes(3 * Integer.BYTES); // Length, correlation id and throttle time.
        return reply.readInt();
      } catch (IOException notYet) {
        return 0;
      }
    }
  }
}
