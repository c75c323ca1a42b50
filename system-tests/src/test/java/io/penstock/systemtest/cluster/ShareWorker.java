package io.penstock.systemtest.cluster;

import static org.apache.kafka.clients.consumer.AcknowledgeType.ACCEPT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.REJECT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.RELEASE;

import io.penstock.client.PenstockShareConsumer;
import io.penstock.systemtest.harness.Machine;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.TopicIdPartition;
import org.apache.kafka.common.errors.InvalidRecordStateException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * A worker in a process of its own. It holds each poll's jobs for a moment, and answers them at
 * random. Its standard output is a journal, which {@link ShareWorkerProcess} reads.
 */
final class ShareWorker {
  static final String STOCK = "stock";

  private static final Duration POLL_TIMEOUT = Machine.scaled(Duration.ofMillis(10));
  private static final Duration LONGEST_HOLD = Machine.scaled(Duration.ofMillis(30));
  private static final Duration COMMIT_TIMEOUT = Machine.scaled(Duration.ofSeconds(5));

  private final ShareConsumer<String, String> consumer;
  private final String kind;
  private final Random random;
  private long idleNs = System.nanoTime();

  private ShareWorker(ShareConsumer<String, String> consumer, String kind, long seed) {
    this.consumer = consumer;
    this.kind = kind;
    random = new Random(seed);
  }

  /** Takes the brokers, a transport or {@link #STOCK}, and a seed. Runs until it is killed. */
  public static void main(String[] arguments) {
    Map<String, Object> settings =
        ClientKind.impatient(
            Map.of(
                "bootstrap.servers",
                arguments[0],
                "penstock.transport",
                arguments[1],
                "group.id",
                ShareLoad.GROUP,
                "share.acknowledgement.mode",
                "explicit",
                "fetch.max.wait.ms",
                (int) POLL_TIMEOUT.toMillis() * 5,
                "enable.metrics.push",
                false));
    var text = new StringDeserializer();
    try (ShareConsumer<String, String> consumer =
        arguments[1].equals(STOCK)
            ? new KafkaShareConsumer<>(settings, text, text)
            : new PenstockShareConsumer<>(settings, text, text)) {
      consumer.subscribe(List.of(ShareLoad.TOPIC));
      var worker = new ShareWorker(consumer, arguments[1], Long.parseLong(arguments[2]));
      while (true) {
        worker.workOnce();
      }
    }
  }

  private void workOnce() {
    long pollNs = System.nanoTime();
    ConsumerRecords<String, String> jobs = consumer.poll(POLL_TIMEOUT);
    long receivedNs = System.nanoTime();
    if (jobs.isEmpty()) {
      idleNs = pollNs;
      return;
    }
    for (ConsumerRecord<String, String> job : jobs) {
      note(
          "got",
          receivedNs,
          idleNs,
          job.partition(),
          job.offset(),
          job.deliveryCount().orElseThrow(),
          job.leaderEpoch().orElseThrow(),
          job.value());
    }
    requireItsTransport();
    LockSupport.parkNanos(random.nextLong(LONGEST_HOLD.toNanos()));
    StringBuilder answers = new StringBuilder();
    for (ConsumerRecord<String, String> job : jobs) {
      int dice = random.nextInt(20);
      AcknowledgeType answer = dice == 0 ? REJECT : dice <= 2 ? RELEASE : ACCEPT;
      consumer.acknowledge(job, answer);
      answers.append(answers.isEmpty() ? "" : " ").append(answer.name());
    }
    note("answered", System.nanoTime(), answers);
    try {
      consumer.commitSync(COMMIT_TIMEOUT).forEach(ShareWorker::noteOutcome);
    } catch (TimeoutException e) {
      note("disconnected", System.nanoTime());
    }
  }

  /** It has none for a moment if its only link has just failed. */
  private void requireItsTransport() {
    for (Metric metric : consumer.metrics().values()) {
      if (metric.metricName().name().equals("penstock-transport")
          && !List.of(kind, "").contains((String) metric.metricValue())) {
        throw new AssertionError("A worker on " + kind + " uses " + metric.metricValue());
      }
    }
  }

  private static void noteOutcome(TopicIdPartition partition, Optional<KafkaException> error) {
    if (error.isEmpty()) {
      note("confirmed", System.nanoTime(), partition.partition());
    } else if (!(error.get() instanceof InvalidRecordStateException)) {
      // That one says only that the lock was gone, which is what the checker has to explain.
      note("disconnected", System.nanoTime(), error.get().getClass().getSimpleName());
    }
  }

  private static void note(Object... words) {
    System.out.println(Stream.of(words).map(Object::toString).collect(Collectors.joining(" ")));
  }
}
