package io.penstock.cli;

import io.penstock.broker.Broker;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** A broker inside the test's JVM, on a port of the kernel's choosing. */
record TestBroker(Broker broker) implements AutoCloseable {
  static TestBroker start(Path folder) throws Exception {
    Map<String, String> settings =
        Map.of(
            "listeners",
            "PLAINTEXT://127.0.0.1:0",
            "log.dirs",
            folder.toString(),
            "agent.threads",
            "3",
            "group.initial.rebalance.delay.ms",
            "0",
            "offsets.topic.num.partitions",
            "1");
    return new TestBroker(Broker.start(settings));
  }

  Cli cli(String words, String... more) {
    Stream<String> server = Stream.of("--bootstrap-server", broker.bootstrapServers());
    return new Cli(words, Stream.concat(Stream.of(more), server).toArray(String[]::new));
  }

  @Override
  public void close() {
    broker.close();
  }
}
