package io.penstock.systemtest.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.Uuid;

/** One Apache Kafka node in a process of its own: the reference for what Penstock should do. */
public final class ApacheKafka {
  private static final String QUIET = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn";

  private final Child process;
  private final String bootstrapServers;

  private ApacheKafka(Child process, String bootstrapServers) {
    this.process = process;
    this.bootstrapServers = bootstrapServers;
  }

  /** Formats a folder and starts the node, without waiting for it. It ends with the rig's scope. */
  public static ApacheKafka launch(Rig rig, Map<String, String> overrides) {
    String address = Machine.address() + ":" + Machine.freePort();
    String controller = "127.0.0.1:" + Machine.freePort();
    Path folder = rig.newFolder("kafka");
    Map<String, String> settings = new TreeMap<>();
    settings.put("process.roles", "broker,controller");
    settings.put("node.id", "1");
    settings.put("log.dirs", folder.resolve("data").toString());
    settings.put("listeners", "PLAINTEXT://" + address + ",CONTROLLER://" + controller);
    settings.put("controller.listener.names", "CONTROLLER");
    settings.put("controller.quorum.voters", "1@" + controller);
    settings.put("offsets.topic.replication.factor", "1");
    settings.put("offsets.topic.num.partitions", "2");
    settings.put("transaction.state.log.replication.factor", "1");
    settings.put("transaction.state.log.min.isr", "1");
    settings.put("transaction.state.log.num.partitions", "2");
    settings.put("transaction.abort.timed.out.transaction.cleanup.interval.ms", "200");
    settings.put("share.coordinator.state.topic.replication.factor", "1");
    settings.put("share.coordinator.state.topic.min.isr", "1");
    settings.put("share.coordinator.state.topic.num.partitions", "2");
    settings.put("group.initial.rebalance.delay.ms", "0");
    settings.put("log.initial.task.delay.ms", "0");
    settings.put("log.cleaner.dedupe.buffer.size", "4194304");
    settings.putAll(overrides);
    String file = write(folder.resolve("server.properties"), settings).toString();

    tool(rig, "kafka.tools.StorageTool", "format", "-t", Uuid.randomUuid().toString(), "-c", file)
        .run();
    Launch server =
        tool(rig, "kafka.Kafka", file)
            .jvmOptions("-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info");
    return new ApacheKafka(server.start(), address);
  }

  /** One of Kafka's programs, by its main class. */
  public static Launch tool(Rig rig, String mainClass, String... arguments) {
    return rig.java(Peers.kafka(), mainClass, arguments).jvmOptions(QUIET);
  }

  /** Writes a properties file of plain values. */
  public static Path write(Path file, Map<String, String> settings) {
    try {
      return Files.write(file, settings.entrySet().stream().map(Object::toString).toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public ApacheKafka awaitReady() {
    process.awaitStderr("Kafka Server started");
    return this;
  }

  public String bootstrapServers() {
    return bootstrapServers;
  }
}
