import io.penstock.client.PenstockConsumer;
import io.penstock.client.PenstockProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

void main(String[] arguments) throws Exception {
  Map<String, Object> writing = Map.of("bootstrap.servers", arguments[0]);
  try (var producer =
      new PenstockProducer<>(writing, new StringSerializer(), new StringSerializer())) {
    producer.send(new ProducerRecord<>("greetings", "hello")).get();
  }

  Map<String, Object> reading =
      Map.of("bootstrap.servers", arguments[0], "group.id", "app", "auto.offset.reset", "earliest");
  try (var consumer =
      new PenstockConsumer<>(reading, new StringDeserializer(), new StringDeserializer())) {
    consumer.subscribe(List.of("greetings"));
    consumer.poll(Duration.ofMinutes(1)).forEach(record -> IO.println(record.value()));
    IO.println(consumer.transports());
  }
}
