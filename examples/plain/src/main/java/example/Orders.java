package example;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Sends a thousand orders and reads them in a group. Only the two constructors are Penstock's. */
public final class Orders {
  public static void main(String[] arguments) {
    String servers = arguments.length > 0 ? arguments[0] : "127.0.0.1:9092";
    send(servers, 1000);
    System.out.println("received " + receive(servers, 1000) + " orders");
  }

  static void send(String servers, int count) {
    Map<String, Object> settings = Map.of("bootstrap.servers", servers);
    var text = new StringSerializer();
    try (Producer<String, String> producer = new PenstockProducer<>(settings, text, text)) {
      for (int i = 0; i < count; i++) {
        producer.send(new ProducerRecord<>("orders", "customer-" + i % 10, "order-" + i));
      }
      producer.flush();
      printTransport("producer", producer.metrics());
    }
  }

  static int receive(String servers, int count) {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", servers, "group.id", "shop", "auto.offset.reset", "earliest");
    var text = new StringDeserializer();
    try (Consumer<String, String> consumer = new PenstockConsumer<>(settings, text, text)) {
      consumer.subscribe(List.of("orders"));
      int received = 0;
      while (received < count) {
        var orders = consumer.poll(Duration.ofSeconds(30));
        if (orders.isEmpty()) {
          throw new IllegalStateException("Only " + received + " orders came");
        }
        received += orders.count();
      }
      printTransport("consumer", consumer.metrics());
      return received;
    }
  }

  private static void printTransport(String client, Map<MetricName, ? extends Metric> metrics) {
    metrics.values().stream()
        .filter(metric -> metric.metricName().name().equals("penstock-transport"))
        .forEach(metric -> System.out.println(client + " transport: " + metric.metricValue()));
  }
}
