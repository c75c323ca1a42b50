import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;

/** Numbers each key's records from a state store, behind a repartition topic. */
final class StreamsCounter {
  private StreamsCounter() {}

  /**
   * Takes the brokers, the application's name, a folder for its state and the group protocol. With
   * a transport after them, it runs on Penstock's clients.
   */
  public static void main(String[] arguments) {
    String name = arguments[1];
    Properties settings = new Properties();
    settings.put("bootstrap.servers", arguments[0]);
    settings.put("application.id", name);
    settings.put("state.dir", arguments[2]);
    settings.put("group.protocol", arguments[3]);
    settings.put("processing.guarantee", "exactly_once_v2");
    settings.put("default.key.serde", Serdes.StringSerde.class);
    settings.put("default.value.serde", Serdes.StringSerde.class);
    // So that every count is sent on.
    settings.put("statestore.cache.max.bytes", 0);
    if (arguments[3].equals("classic")) {
      settings.put("session.timeout.ms", 6000);
      settings.put("heartbeat.interval.ms", 500);
    }
    if (arguments.length > 4) {
      settings.put("default.client.supplier", "io.penstock.streams.PenstockClientSupplier");
      settings.put("penstock.transport", arguments[4]);
    }

    StreamsBuilder builder = new StreamsBuilder();
    builder.<String, String>stream(name + "-in")
        .groupBy((key, value) -> value.split(" ")[0])
        .count(Materialized.as("counts"))
        .toStream()
        .mapValues((key, count) -> key + " " + count)
        .to(name + "-out", Produced.with(Serdes.String(), Serdes.String()));
    new KafkaStreams(builder.build(), settings).start();
  }
}
