package io.penstock.systemtest.memory;

import io.penstock.client.PenstockConsumer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Reads a topic that is several times its heap, and prints the size of its largest polls. */
final class SmallHeapConsumer {
  static final int FETCH_MAX_BYTES = 4 << 20;

  private SmallHeapConsumer() {}

  /** Takes the servers, the transport, the topic, its record count and {@code max.poll.records}. */
  public static void main(String[] arguments) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", arguments[0],
            "penstock.transport", arguments[1],
            "max.poll.records", arguments[4],
            "fetch.max.bytes", FETCH_MAX_BYTES,
            "auto.offset.reset", "earliest");
    var bytes = new ByteArrayDeserializer();
    try (var consumer = new PenstockConsumer<>(settings, bytes, bytes)) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(arguments[2]).stream()
              .map(each -> new TopicPartition(each.topic(), each.partition()))
              .toList();
      consumer.assign(partitions);
      long[] next = new long[partitions.size()];
      long largestPoll = 0;
      long largestOfPartition = 0;
      for (int left = Integer.parseInt(arguments[3]), polls = 0; left > 0; ) {
        ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofSeconds(1));
        for (var record : records) {
          if (record.offset() != next[record.partition()]++) {
            throw new AssertionError("Out of order: " + record);
          }
        }
        left -= records.count();
        largestPoll = Math.max(largestPoll, sizeOf(records));
        for (TopicPartition partition : records.partitions()) {
          largestOfPartition = Math.max(largestOfPartition, sizeOf(records.records(partition)));
        }
        if (++polls % 50 == 0) {
          // As a framework does when its workers are busy.
          consumer.pause(partitions);
          left -= consumer.poll(Duration.ofMillis(10)).count();
          consumer.resume(partitions);
        }
      }
      System.out.println(largestPoll + " " + largestOfPartition);
    }
  }

  private static long sizeOf(Iterable<ConsumerRecord<byte[], byte[]>> records) {
    long bytes = 0;
    for (var record : records) {
      bytes += record.value().length;
    }
    return bytes;
  }
}
