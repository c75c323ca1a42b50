package io.penstock.bench.load;

import io.penstock.bench.load.Driver.Tuning;
import io.penstock.bench.report.Metric;
import io.penstock.bench.report.Samples;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Many partitions and connections at once. Pairs of a producer and a consumer take turns, each
 * moving a burst through each of its partitions. The topic is left behind, to be recovered.
 */
final class Scale {
  private static final int RECORD_BYTES = 1000;
  private static final int PARTITIONS_PER_PAIR = 8;
  private static final int BURST_RECORDS = 250;

  /** Ten megabytes for each partition. */
  private static final int ROUNDS = 40;

  private Scale() {}

  /** Divides the rounds among the runs, the first of which warms up. */
  static void measure(Job job, int partitions, Samples samples) {
    List<Pair> pairs = new ArrayList<>();
    try (var topics = new ScratchTopics(job)) {
      String topic = topics.create(partitions);
      for (int first = 0; first < partitions; first += PARTITIONS_PER_PAIR) {
        pairs.add(new Pair(job, topic, first));
      }
      int rounds = (int) Math.max(1, ROUNDS * job.effort() / (job.runs() + 1));
      for (int run = 0; run <= job.runs(); run++) {
        long startNs = System.nanoTime();
        for (int round = 0; round < rounds; round++) {
          pairs.forEach(Pair::send);
          pairs.forEach(Pair::receive);
        }
        if (run > 0) {
          long count = (long) rounds * partitions * BURST_RECORDS;
          samples.add(Metric.THROUGH, Throughput.millionsPerSecond(count, startNs));
        }
      }
    } finally {
      pairs.forEach(Pair::close);
    }
  }

  private static final class Pair implements Driver.Receiver {
    private final Producer<byte[], byte[]> producer;
    private final Consumer<byte[], byte[]> consumer;
    private final String topic;
    private final int first;
    private final List<Records> records;
    private final List<Records.Check> checks;
    private long sent;

    Pair(Job job, String topic, int first) {
      this.topic = topic;
      this.first = first;
      producer = KafkaClients.producer(job, Tuning.THROUGHPUT);
      consumer = KafkaClients.consumer(job, Tuning.THROUGHPUT);
      consumer.assign(
          IntStream.range(first, first + PARTITIONS_PER_PAIR)
              .mapToObj(partition -> new TopicPartition(topic, partition))
              .toList());
      records =
          Stream.generate(() -> new Records(RECORD_BYTES)).limit(PARTITIONS_PER_PAIR).toList();
      checks =
          Stream.generate(() -> new Records.Check(RECORD_BYTES))
              .limit(PARTITIONS_PER_PAIR)
              .toList();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A lost record is missed by its check.
    void send() {
      for (int i = 0; i < PARTITIONS_PER_PAIR * BURST_RECORDS; i++) {
        int index = i / BURST_RECORDS;
        producer.send(new ProducerRecord<>(topic, first + index, null, records.get(index).next()));
      }
      producer.flush();
      sent += BURST_RECORDS;
    }

    void receive() {
      checks.forEach(check -> check.receiveUpTo(sent, this));
    }

    /** Serves the checks of all partitions, not only the one that is waiting. */
    @Override
    public void poll(Records.Check waiting, Duration timeout) {
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(timeout)) {
        checks.get(record.partition() - first).accept(0, record.value());
      }
    }

    @Override
    public void close() {
      producer.close();
      consumer.close();
    }
  }
}
