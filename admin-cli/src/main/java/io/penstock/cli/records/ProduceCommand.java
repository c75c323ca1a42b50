package io.penstock.cli.records;

import io.penstock.broker.config.MarkedText;
import io.penstock.cli.connect.ConnectOptions;
import io.penstock.cli.connect.TransportOption;
import io.penstock.cli.console.Console;
import io.penstock.cli.console.ProgressLine;
import io.penstock.client.PenstockClient;
import io.penstock.operations.CommandException;
import io.penstock.operations.PartlyDoneException;
import io.penstock.operations.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code penstock produce}. */
@Command(name = "produce", description = "Store a record for each line of standard input.")
public final class ProduceCommand implements Callable<Integer> {
  /** Above any usual topic's limit, so that the topic's is the one that counts. */
  private static final int MAX_LINE_BYTES = 16 << 20;

  private static final int BATCH_BYTES = 256 << 10;
  private static final int LINES_PER_PROGRESS = 4096;

  private final Console console;

  @Parameters(paramLabel = "TOPIC", description = "The topic.")
  String topic = "";

  @Option(names = "--partition", paramLabel = "N", description = "Default: by key, or spread.")
  @Nullable Integer partition;

  @Mixin InputFormat format = new InputFormat();
  @Mixin TransportOption transport = new TransportOption();
  @Mixin ConnectOptions connection = new ConnectOptions();

  ProduceCommand(Console console) {
    this.console = console;
  }

  @Override
  public Integer call() throws Exception {
    InputFormat.Parser parser = format.parser();
    Map<String, Object> settings = connection.settings();
    transport.applyTo(settings);
    settings.putIfAbsent(ProducerConfig.BATCH_SIZE_CONFIG, BATCH_BYTES);
    String limitKey = ProducerConfig.MAX_REQUEST_SIZE_CONFIG;
    Object limit = settings.computeIfAbsent(limitKey, _ -> MAX_LINE_BYTES);
    int maxLineBytes = (int) ConfigDef.parseType(limitKey, limit, ConfigDef.Type.INT);

    try (PenstockClient client = new PenstockClient(settings);
        RecordSink sink = open(client, settings)) {
      InputStream in = format.raw ? console.in() : MarkedText.unmarked(console.in());
      // Syncing before each wait for input delivers a typed line, or its refusal, at once.
      var lines = new LineReader(in, maxLineBytes, format.raw, sink::sync);
      copy(lines, parser, sink);
      if (lines.firstMixedLine() > 0) {
        console.note(
            "Line %d has a CR or LF inside, which was stored as part of its record."
                .formatted(lines.firstMixedLine()));
      }
      console.note(ClosingLine.of("Produced", sink.acknowledgedCount(), sink.transports()));
    }
    return 0;
  }

  private RecordSink open(PenstockClient client, Map<String, Object> settings) {
    if (partition == null && client.partitionsFor(topic).size() > 1) {
      return new ProducerSink(settings, topic);
    }
    return new WriterSink(
        client.openWriter(new TopicPartition(topic, partition == null ? 0 : partition)));
  }

  private void copy(LineReader lines, InputFormat.Parser parser, RecordSink sink) {
    try (ProgressLine progress = console.progress()) {
      while (lines.next()) {
        parser.send(lines, sink);
        if (lines.number() % LINES_PER_PROGRESS == 0) {
          progress.update(() -> ClosingLine.of("Produced", sink.acknowledgedCount(), Set.of()));
        }
      }
      sink.sync();
    } catch (CharacterCodingException e) {
      String why =
          "the input is not the text that its byte-order mark announces; save it as UTF-8, or pass"
              + " --raw if it is binary";
      throw new PartlyDoneException(
          new CommandException(why, e), settle(sink) + " stored before that");
    } catch (CommandException | KafkaException | IOException e) {
      throw new PartlyDoneException(e, settle(sink) + " stored before that");
    }
  }

  /** Delivers what came before a failure, so that the user knows where to resume. */
  private static String settle(RecordSink sink) {
    try {
      sink.sync();
      return Text.count(sink.acknowledgedCount(), "record");
    } catch (KafkaException e) {
      // A batch whose acknowledgement was lost may be in the log all the same.
      return "at least " + Text.count(sink.acknowledgedCount(), "record");
    }
  }
}
