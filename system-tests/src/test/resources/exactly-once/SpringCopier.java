package copier;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;

/** Copies records in a transactional listener, which throws now and then after it has sent. */
@SpringBootApplication
public class SpringCopier {
  private final KafkaTemplate<String, String> template;
  private final AtomicInteger calls = new AtomicInteger();

  SpringCopier(KafkaTemplate<String, String> template) {
    this.template = template;
  }

  /** Takes Spring's settings. */
  public static void main(String[] arguments) {
    SpringApplication.run(SpringCopier.class, arguments);
  }

  @KafkaListener(id = "spring", topics = "spring-in", batch = "true")
  void copy(List<ConsumerRecord<String, String>> records) {
    records.forEach(record -> template.send("spring-out", record.key(), record.value()));
    if (calls.incrementAndGet() % 20 == 0) {
      template.flush();
      throw new IllegalStateException("A failure on purpose, which rolls the batch back");
    }
  }
}
