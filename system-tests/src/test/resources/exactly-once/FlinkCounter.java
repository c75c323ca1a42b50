import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.TransactionNamingStrategy;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Numbers each key's records from Flink's state, and resumes from its latest checkpoint. */
public final class FlinkCounter {
  private FlinkCounter() {}

  /** Takes the brokers, the job's name, a folder for checkpoints, and how to name transactions. */
  public static void main(String[] arguments) throws Exception {
    String servers = arguments[0];
    String name = arguments[1];
    Path checkpoints = Path.of(arguments[2]);
    Configuration settings = new Configuration();
    settings.setString("jobmanager.bind-host", "127.0.0.1");
    settings.setString("rest.bind-address", "127.0.0.1");
    settings.setString("parallelism.default", "2");
    settings.setString("execution.checkpointing.interval", "500 ms");
    settings.setString("execution.checkpointing.dir", checkpoints.toUri().toString());
    settings.setString(
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    latest(checkpoints)
        .ifPresent(file -> settings.setString("execution.state-recovery.path", "" + file.toUri()));

    KafkaSource<String> source =
        KafkaSource.<String>builder()
            .setBootstrapServers(servers)
            .setGroupId(name)
            .setTopics(name + "-in")
            .setValueOnlyDeserializer(new SimpleStringSchema())
            .build();
    KafkaSink<String> sink =
        KafkaSink.<String>builder()
            .setBootstrapServers(servers)
            .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
            .setTransactionalIdPrefix(name)
            .setTransactionNamingStrategy(TransactionNamingStrategy.valueOf(arguments[3]))
            // Flink's default is an hour, and a broker's default limit is 15 minutes.
            .setProperty("transaction.timeout.ms", "900000")
            .setRecordSerializer(
                KafkaRecordSerializationSchema.<String>builder()
                    .setTopic(name + "-out")
                    .setKeySerializationSchema(line -> key(line).getBytes(StandardCharsets.UTF_8))
                    .setValueSerializationSchema(new SimpleStringSchema())
                    .build())
            .build();

    StreamExecutionEnvironment job = StreamExecutionEnvironment.getExecutionEnvironment(settings);
    job.fromSource(source, WatermarkStrategy.noWatermarks(), "source")
        .map(
            line -> Tuple2.of(key(line), 1L),
            Types.<Tuple2<String, Long>>TUPLE(Types.STRING, Types.LONG))
        .keyBy(pair -> pair.f0, Types.STRING)
        .sum(1)
        .map(pair -> pair.f0 + " " + pair.f1, Types.STRING)
        .sinkTo(sink);
    job.execute(name);
  }

  private static String key(String line) {
    return line.split(" ")[0];
  }

  private static Optional<Path> latest(Path checkpoints) throws IOException {
    try (Stream<Path> files = Files.walk(checkpoints)) {
      return files
          .filter(file -> file.endsWith("_metadata"))
          .max(Comparator.comparingLong(file -> file.toFile().lastModified()));
    }
  }
}
