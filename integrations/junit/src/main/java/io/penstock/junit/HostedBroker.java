package io.penstock.junit;

import io.penstock.broker.Broker;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.KafkaException;

/**
 * Starts the broker that standard input asks for, and ends the JVM when that input ends, as it does
 * however the test's JVM dies. Only the broker's JVM can load this class.
 */
final class HostedBroker {
  private HostedBroker() {}

  static void run(Path folder) {
    try {
      var plan = (BrokerPlan) new ObjectInputStream(System.in).readObject();
      new Thread(HostedBroker::haltWhenInputEnds, "penstock-lifeline").start();
      Broker broker = Broker.start(settings(plan, folder));
      for (BrokerPlan.Topic topic : plan.topics()) {
        broker.createTopic(topic.name(), topic.partitions(), topic.settings());
      }
      System.out.println(BrokerMain.READY + broker.bootstrapServers());
      broker.stopped().join();
    } catch (KafkaException e) {
      System.out.println(e.getMessage());
    } catch (IOException | ClassNotFoundException | RuntimeException | Error e) {
      // Only the last lines reach the test's exception, so the cause goes after its trace.
      e.printStackTrace(System.out);
      System.out.println(e);
    } finally {
      Runtime.getRuntime().halt(1);
    }
  }

  private static Map<String, String> settings(BrokerPlan plan, Path folder) {
    Map<String, String> settings = new HashMap<>(plan.settings());
    settings.putIfAbsent("listeners", "PLAINTEXT://127.0.0.1:0");
    if (!settings.containsKey("log.dir")) {
      settings.putIfAbsent("log.dirs", folder.resolve("data").toString());
    }
    return settings;
  }

  private static void haltWhenInputEnds() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      // A broken pipe means the same as its end.
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }
}
