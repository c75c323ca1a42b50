package io.penstock.systemtest.quota;

import static io.penstock.systemtest.quota.Tenants.CONSUME;
import static io.penstock.systemtest.quota.Tenants.PRODUCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.systemtest.harness.Machine;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * A quota comes and goes under a client that is at work. The only bound on time is that the client
 * is no faster than its quota, which a slow machine can't break.
 */
final class QuotaScenarios {
  /** Each fills a batch. */
  private static final int RECORD_BYTES = 10_000;

  private static final int RECORDS_PER_S = 10;
  private static final double RATE = RECORDS_PER_S * RECORD_BYTES;
  private static final int RECORDS = 200;

  /** Those before the quota, a second's burst, and one slice that is yet to be paid for. */
  private static final int FREE_RECORDS = 2 + RECORDS_PER_S + 3;

  private final Tenants tenants;
  private final String name = "held-" + UUID.randomUUID();

  QuotaScenarios(Tenants tenants) {
    this.tenants = tenants;
  }

  void holdAWriter() throws Exception {
    createTopic(name);
    createTopic(name + "-neighbour");
    var writer = tenants.producer(name);
    write(writer, name, 0, 1);
    writer.flush();

    long setNs = System.nanoTime();
    tenants.setQuota(name, PRODUCE, RATE);
    write(writer, name, 1, RECORDS);
    var neighbour = tenants.producer("neighbour");
    write(neighbour, name + "-neighbour", 0, RECORDS);
    neighbour.flush();
    assertHeld(() -> endOffset(tenants, name), setNs);

    tenants.setQuota(name, PRODUCE, null);
    writer.flush();
    await(new Reader(tenants.consumer("neighbour", name)::poll), RECORDS);
  }

  void holdAConsumer() throws Exception {
    createTopic(name);
    hold(new Reader(tenants.consumer(name, name)::poll));
  }

  void holdAWorker() throws Exception {
    createTopic(name);
    hold(new Reader(tenants.worker(name, name)::poll));
  }

  private void hold(Reader reader) throws Exception {
    var writer = tenants.producer("neighbour");
    write(writer, name, 0, 1);
    await(reader, 1);

    long setNs = System.nanoTime();
    tenants.setQuota(name, CONSUME, RATE);
    write(writer, name, 1, 2); // Ends a fetch that began before the quota.
    await(reader, 2);
    write(writer, name, 2, RECORDS);
    await(new Reader(tenants.consumer("neighbour", name)::poll), RECORDS);
    assertHeld(reader, setNs);

    tenants.setQuota(name, CONSUME, null);
    await(reader, RECORDS);
  }

  private static void assertHeld(LongSupplier records, long setNs) {
    await(records, FREE_RECORDS);
    long moved = records.getAsLong();
    double elapsedS = (System.nanoTime() - setNs) / 1e9;
    assertThat((double) moved).isLessThanOrEqualTo(FREE_RECORDS + RECORDS_PER_S * elapsedS);
  }

  private static void await(LongSupplier records, int count) {
    Machine.await(count + " records").until(() -> records.getAsLong() >= count);
  }

  private void createTopic(String topic) throws Exception {
    tenants.admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
  }

  private static void write(Producer<byte[], byte[]> writer, String topic, int from, int to) {
    for (int i = from; i < to; i++) {
      var _ =
          writer.send(
              new ProducerRecord<>(topic, ByteBuffer.allocate(RECORD_BYTES).putInt(i).array()));
    }
  }

  static long endOffset(Tenants tenants, String topic) {
    var partition = new TopicPartition(topic, 0);
    return tenants
        .admin
        .listOffsets(Map.of(partition, OffsetSpec.latest()))
        .partitionResult(partition)
        .toCompletionStage()
        .toCompletableFuture()
        .join()
        .offset();
  }

  /** Polls, checks that no record is lost or repeated, and says how many have come. */
  private static final class Reader implements LongSupplier {
    private final Function<Duration, ConsumerRecords<byte[], byte[]>> poll;
    private int count;

    Reader(Function<Duration, ConsumerRecords<byte[], byte[]>> poll) {
      this.poll = poll;
    }

    @Override
    public long getAsLong() {
      for (ConsumerRecord<byte[], byte[]> record : poll.apply(Duration.ofMillis(20))) {
        assertThat(ByteBuffer.wrap(record.value()).getInt()).isEqualTo(count++);
      }
      return count;
    }
  }
}
