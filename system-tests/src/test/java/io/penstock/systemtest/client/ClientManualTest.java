package io.penstock.systemtest.client;

import static org.assertj.core.api.Assertions.assertThat;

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

  /** Queues a job, which the worker of the sample releases once. */
  private static final String WORKER =
      """
      import io.penstock.client.*;
      import org.apache.kafka.clients.admin.*;
      import org.apache.kafka.clients.consumer.*;
      import org.apache.kafka.clients.producer.*;
      import org.apache.kafka.common.config.ConfigResource;
      import org.apache.kafka.common.serialization.*;

      boolean done;

      boolean running() {
        return !done;
      }

      boolean handle(ConsumerRecord<String, String> job) {
        System.out.println(job.value() + " " + job.deliveryCount().orElseThrow());
        done = job.deliveryCount().orElseThrow() > 1;
        return done;
      }

      void main(String[] arguments) throws Exception {
        String servers = arguments[0];
        Map<String, Object> client = Map.of("bootstrap.servers", servers);
        var text = new StringSerializer();
        try (var admin = Admin.create(client);
            var producer = new PenstockProducer<>(client, text, text)) {
          var earliest = new ConfigEntry("share.auto.offset.reset", "earliest");
          var group = new ConfigResource(ConfigResource.Type.GROUP, "workers");
          var set = List.of(new AlterConfigOp(earliest, AlterConfigOp.OpType.SET));
          admin.incrementalAlterConfigs(Map.of(group, set)).all().get();
          producer.send(new ProducerRecord<>("jobs", "job")).get();
        }
        SAMPLES
      }
      """;

  @Test
  void samplesRun() throws IOException {
    String servers = rig.broker().start().bootstrapServers();

    assertThat(run("docs/client.md", PROGRAM, servers))
        .contains(
            "stored at offset 0", "0 hello", "events-0@1", "committed 2", "embedded at 127.0.0.1:");
    assertThat(run("docs/work-queues.md", WORKER, servers).lines())
        .containsExactly("job 1", "job 2");
  }

  private String run(String page, String frame, String servers) throws IOException {
    String samples =
        Pattern.compile("```java\n(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Machine.checkout().resolve(page)))
            .results()
            .map(sample -> "{" + sample.group(1) + "}")
            .collect(Collectors.joining("\n"));
    Path program = rig.newFolder("manual").resolve("Samples.java");
    Files.writeString(program, frame.replace("SAMPLES", samples));
    return rig.java(System.getProperty("java.class.path"), program.toString(), servers)
        .run()
        .stdout();
  }
}
