package io.penstock.systemtest.tools;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.broker.Broker;
import io.penstock.systemtest.harness.Child;
import io.penstock.systemtest.harness.Peers;
import io.penstock.systemtest.harness.Rig;
import java.io.File;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class EmbeddedBrokerTest {
  @RegisterExtension static final Rig rig = new Rig();

  static final class Application {
    public static void main(String[] arguments) {
      Broker.start(Map.of("log.dirs", arguments[0], "listeners", "PLAINTEXT://127.0.0.1:0"))
          .close();
    }
  }

  @Test
  void besideAnOlderKafkaClientsItNamesTheJarAndTheWayOut() {
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .map(entry -> entry.contains("kafka-clients") ? Peers.olderClient() : entry)
            .collect(Collectors.joining(File.pathSeparator));

    Child application =
        rig.java(classPath, Application.class.getName(), rig.newFolder("data").toString()).start();

    assertThat(application.awaitExit()).isEqualTo(1);
    assertThat(application.stderr())
        .contains("needs kafka-clients 4.4", "older-client/kafka-clients", "PenstockExtension");
  }
}
