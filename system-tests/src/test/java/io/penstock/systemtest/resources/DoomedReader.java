package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PartitionReader;
import io.penstock.client.PenstockClient;
import io.penstock.client.RecordHandler;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Threads;
import io.penstock.systemtest.onesided.Payloads;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Reads {@link Payloads} from a log that is about to go, and checks every record that it gets. */
final class DoomedReader {
  static final int RECORDS = 400;
  static final int RECORD_BYTES = 10_000;

  private final PartitionReader reader;
  private long nextOffset;

  DoomedReader(PenstockClient client, String topic) {
    reader = client.openReader(new TopicPartition(topic, 0), 0);
  }

  /**
   * For each topic after {@link Site#childArguments}, pauses one reader inside its handler and one
   * between polls. A line of input lets them go on, and each prints how it ended.
   */
  public static void main(String[] arguments) throws Exception {
    var resume = new CompletableFuture<Void>();
    List<String> topics = List.of(arguments).subList(3, arguments.length);
    var paused = new CountDownLatch(2 * topics.size());
    Runnable pause =
        () -> {
          paused.countDown();
          resume.join();
        };
    Map<String, Object> settings = Site.childSettings(arguments, Site.ADMIN);
    settings.put("client.id", "doomed");
    try (var client = new PenstockClient(settings);
        var threads = new Threads()) {
      List<Future<String>> outcomes = new ArrayList<>();
      for (String topic : topics) {
        var inside = new DoomedReader(client, topic);
        var between = new DoomedReader(client, topic);
        outcomes.add(threads.submit(() -> inside.readToError(pause)));
        outcomes.add(
            threads.submit(
                () -> {
                  between.readOne(() -> {});
                  pause.run();
                  return between.readToError(() -> {});
                }));
      }
      paused.await();
      System.out.println("paused");
      System.in.read();
      resume.complete(null);
      for (Future<String> outcome : outcomes) {
        System.out.println(outcome.get());
      }
    }
  }

  long nextOffset() {
    return nextOffset;
  }

  void readOne(Runnable inHandler) {
    RecordHandler handler =
        record -> {
          inHandler.run();
          byte[] value = record.value();
          assertThat(record.offset()).isEqualTo(nextOffset);
          assertThat(Arrays.equals(value, Payloads.of(nextOffset, RECORD_BYTES)))
              .as("record %d is right", nextOffset)
              .isTrue();
          nextOffset++;
        };
    assertThat(reader.poll(handler, 1, Machine.patience())).isOne();
  }

  /** Returns the error that the reading ends with. */
  String readToError(Runnable inHandler) {
    try {
      while (nextOffset < RECORDS) {
        readOne(inHandler);
      }
      return "read a log that is gone to its end";
    } catch (KafkaException e) {
      return e.getClass().getSimpleName() + ": " + e.getMessage();
    }
  }
}
