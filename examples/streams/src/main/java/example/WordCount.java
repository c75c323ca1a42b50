package example;

import io.penstock.client.PenstockProducer;
import io.penstock.streams.PenstockClientSupplier;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;

/** Counts the words of one sentence, through a repartition topic and a state store. */
public final class WordCount {
  public static void main(String[] arguments) throws InterruptedException {
    String servers = arguments.length > 0 ? arguments[0] : "127.0.0.1:9092";
    var text = new StringSerializer();
    try (var producer = new PenstockProducer<>(Map.of("bootstrap.servers", servers), text, text)) {
      producer.send(new ProducerRecord<>("sentences", "to be or not to be"));
    }

    var words = new CountDownLatch(6);
    var builder = new StreamsBuilder();
    builder.<String, String>stream("sentences")
        .flatMapValues(sentence -> List.of(sentence.split(" ")))
        .groupBy((key, word) -> word)
        .count()
        .toStream()
        .peek((word, count) -> System.out.println(word + " " + count))
        .foreach((word, count) -> words.countDown());

    var settings = new Properties();
    settings.put("bootstrap.servers", servers);
    settings.put("application.id", "word-count");
    settings.put("processing.guarantee", "exactly_once_v2");
    settings.put("default.key.serde", Serdes.StringSerde.class);
    settings.put("default.value.serde", Serdes.StringSerde.class);
    settings.put("state.dir", "state");
    settings.put("statestore.cache.max.bytes", 0); // So that every count is shown.

    try (var streams = new KafkaStreams(builder.build(), settings, new PenstockClientSupplier())) {
      streams.start();
      if (!words.await(2, TimeUnit.MINUTES)) {
        throw new IllegalStateException(words.getCount() + " words were not counted");
      }
      streams.metrics().values().stream()
          .filter(metric -> metric.metricName().name().equals("penstock-transport"))
          .filter(metric -> !metric.metricValue().equals("")) // A client that has no link.
          .forEach(metric -> System.out.println("transport: " + metric.metricValue()));
    }
  }
}
