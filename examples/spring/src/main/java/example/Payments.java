package example;

import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.KafkaTemplate;

/** Sends payments and waits for its listener to get them. It imports nothing of Penstock's. */
@SpringBootApplication
public class Payments {
  private static final int COUNT = 1000;

  private final CountDownLatch unseen = new CountDownLatch(COUNT);

  public static void main(String[] args) {
    String servers = args.length > 0 ? args[0] : "localhost:9092";
    SpringApplication.run(Payments.class, "--spring.kafka.bootstrap-servers=" + servers).close();
  }

  @KafkaListener(id = "payments", topics = "payments")
  void onPayment(String payment) {
    unseen.countDown();
  }

  @Bean
  ApplicationRunner pay(KafkaTemplate<String, String> kafka, KafkaListenerEndpointRegistry all) {
    return arguments -> {
      for (int i = 0; i < COUNT; i++) {
        kafka.send("payments", "customer-" + i % 10, "payment-" + i);
      }
      if (!unseen.await(1, TimeUnit.MINUTES)) {
        throw new IllegalStateException(unseen.getCount() + " payments did not arrive");
      }
      printTransport("template", kafka.metrics());
      all.getListenerContainer("payments").metrics().forEach(Payments::printTransport);
    };
  }

  private static void printTransport(String client, Map<MetricName, ? extends Metric> metrics) {
    metrics.values().stream()
        .filter(metric -> metric.metricName().name().equals("penstock-transport"))
        .forEach(metric -> System.out.println(client + " transport: " + metric.metricValue()));
  }
}
