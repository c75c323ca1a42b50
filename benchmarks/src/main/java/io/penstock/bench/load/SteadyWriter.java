package io.penstock.bench.load;

import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Sends 50 records a second to each partition, and times the gaps between acknowledgements. */
final class SteadyWriter implements AutoCloseable {
  private static final long INTERVAL_MS = 20;
  private static final byte[] VALUE = new byte[100];

  private final Producer<byte[], byte[]> producer;
  private final String topic;
  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();

  // Guarded by this. For each partition, of its last record that was acknowledged.
  private final long[] sentNs;
  private final long[] acknowledgedNs;
  private long pauseNs;
  private @Nullable Exception failure;

  SteadyWriter(Producer<byte[], byte[]> producer, String topic, int partitions) {
    this.producer = producer;
    this.topic = topic;
    sentNs = new long[partitions];
    Arrays.fill(sentNs, System.nanoTime());
    acknowledgedNs = sentNs.clone();
    var unused =
        thread.scheduleWithFixedDelay(
            () -> send(partitions), 0, INTERVAL_MS, TimeUnit.MILLISECONDS);
  }

  /** Whether each partition has acknowledged a record that was sent after this time. */
  synchronized boolean hasStoredSince(long sinceNs) {
    if (failure != null) {
      throw new KafkaException("A record was not stored: " + failure, failure);
    }
    return Arrays.stream(sentNs).allMatch(ns -> ns - sinceNs > 0);
  }

  /** The longest gap of any partition that has ended since the last call. */
  synchronized double takePauseNs() {
    long longestNs = pauseNs;
    pauseNs = 0;
    return (double) longestNs;
  }

  @Override
  public void close() {
    thread.shutdownNow();
    producer.close(Duration.ZERO);
  }

  private void send(int partitions) {
    long nowNs = System.nanoTime();
    for (int i = 0; i < partitions; i++) {
      int partition = i;
      try {
        var unused =
            producer.send(
                new ProducerRecord<>(topic, partition, null, VALUE),
                (stored, error) -> onAnswer(partition, nowNs, error));
      } catch (RuntimeException e) {
        onAnswer(partition, nowNs, e);
      }
    }
  }

  private synchronized void onAnswer(int partition, long recordSentNs, @Nullable Exception error) {
    if (error != null) {
      failure = error;
      return;
    }
    long nowNs = System.nanoTime();
    pauseNs = Math.max(pauseNs, nowNs - acknowledgedNs[partition]);
    acknowledgedNs[partition] = nowNs;
    sentNs[partition] = recordSentNs;
  }
}
