package io.penstock.systemtest.resources;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.client.PartitionReader;
import io.penstock.client.PenstockClient;
import io.penstock.client.PenstockProducer;
import io.penstock.client.Transport;
import io.penstock.systemtest.harness.Machine;
import io.penstock.systemtest.harness.Threads;
import io.penstock.systemtest.onesided.Payloads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** An idempotent producer and a reader that checks every record, both on {@code auto}. */
final class Load implements AutoCloseable {
  static final int RECORD_BYTES = 200;

  private static final int BURST = 20;

  private final PenstockProducer<byte[], byte[]> producer;
  private final PenstockClient client;
  private final TopicPartition partition;
  private final FutureTask<Void> running = new FutureTask<>(this::run);
  private final long firstOffset;
  private volatile boolean stopping;

  /** How many bursts in a row both clients have finished on one transport. */
  private record Streak(Transport transport, int bursts) {}

  private volatile Streak streak = new Streak(Transport.SHM, 0);

  Load(Map<String, Object> settings, TopicPartition partition, long firstOffset) {
    this.partition = partition;
    this.firstOffset = firstOffset;
    client = new PenstockClient(settings);
    producer =
        new PenstockProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    Threads.daemon("load", running).start();
  }

  void awaitProgressOn(Transport transport) throws Exception {
    Machine.await("both clients to work on " + transport)
        .until(() -> running.isDone() || (streak.transport() == transport && streak.bursts() > 3));
    if (running.isDone()) {
      running.get();
    }
  }

  /** Stops, and throws whatever went wrong. */
  void finish() throws Exception {
    stopping = true;
    running.get();
  }

  @Override
  public void close() {
    running.cancel(true);
    producer.close(Duration.ZERO);
    client.close();
  }

  private Void run() throws Exception {
    PartitionReader reader = client.openReader(partition, firstOffset);
    long next = firstOffset;
    for (; !stopping; next += BURST) {
      List<Future<RecordMetadata>> sent = new ArrayList<>();
      for (int i = 0; i < BURST; i++) {
        byte[] value = Payloads.of(next + i, RECORD_BYTES);
        sent.add(producer.send(new ProducerRecord<>(partition.topic(), 0, null, value)));
      }
      Payloads.read(reader, next, next + BURST, RECORD_BYTES);
      assertThat(sent.get(sent.size() - 1).get().offset()).isEqualTo(next + BURST - 1);
      reader.transport().filter(producer.transports()::containsValue).ifPresent(this::count);
    }
    PartitionReader atEnd = client.openReader(partition, PartitionReader.LATEST);
    assertThat(atEnd.position()).as("the end of the log").isEqualTo(next);
    return null;
  }

  private void count(Transport transport) {
    streak = new Streak(transport, streak.transport() == transport ? streak.bursts() + 1 : 1);
  }
}
