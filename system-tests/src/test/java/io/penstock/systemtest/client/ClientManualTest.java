package io.penstock.systemtest.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.BrokerProcess;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Compiles and runs the samples of docs/client.md, in order. */
class ClientManualTest {
  @RegisterExtension static final Rig rig = new Rig();

  private static final String PROGRAM =
      """
      import static java.nio.charset.StandardCharsets.UTF_8;
      import io.penstock.broker.Broker;
      import io.penstock.client.*;
      import org.apache.kafka.clients.consumer.*;
      import org.apache.kafka.clients.consumer.Consumer;
      import org.apache.kafka.clients.producer.*;
      import org.apache.kafka.common.TopicPartition;
      import org.apache.kafka.common.serialization.*;

      void main(String[] arguments) throws Exception {
        String servers = arguments[0];
        SAMPLES
      }
      """;

  @Test
  void samplesRun() throws IOException {
    String samples =
        Pattern.compile("```java\n(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Machine.checkout().resolve("docs/client.md")))
            .results()
            .map(sample -> "{" + sample.group(1) + "}")
            .collect(Collectors.joining("\n"));
    Path program = rig.newFolder("manual").resolve("Samples.java");
    Files.writeString(program, PROGRAM.replace("SAMPLES", samples));
    BrokerProcess broker = rig.broker().start();

    String classPath = System.getProperty("java.class.path");
    assertThat(rig.java(classPath, program.toString(), broker.bootstrapServers()).run().stdout())
        .contains(
            "stored at offset 0", "0 hello", "events-0@1", "committed 2", "embedded at 127.0.0.1:");
  }
}
