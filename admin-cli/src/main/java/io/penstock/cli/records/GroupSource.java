package io.penstock.cli.records;

import io.penstock.client.PenstockConsumer;
import io.penstock.client.Transport;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Reads as a member of a group, and commits an offset only once its record is written out. */
final class GroupSource implements RecordSource, ConsumerRebalanceListener {
  private static final int POLL_RECORDS = 10_000;

  private final PenstockConsumer<byte[], byte[]> consumer;
  private final String topic;
  private final Range range;
  private final RecordPrinter printer;
  private final Map<TopicPartition, Long> endOffsets = new HashMap<>();
  private boolean joined;

  /** Whether the consumer's positions are past records that have not been written out. */
  private boolean ahead;

  GroupSource(
      Map<String, Object> base, String topic, String group, Range range, RecordPrinter printer) {
    Map<String, Object> settings = new HashMap<>(base);
    settings.put(ConsumerConfig.GROUP_ID_CONFIG, group);
    settings.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
    settings.putIfAbsent(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, POLL_RECORDS);
    if (range.fromBeginning) {
      settings.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
    }
    var deserializer = new ByteArrayDeserializer();
    this.consumer = new PenstockConsumer<>(settings, deserializer, deserializer);
    this.topic = topic;
    this.range = range;
    this.printer = printer;
  }

  @Override
  public void start() {
    if (consumer.partitionsFor(topic).isEmpty()) {
      throw RecordSource.noSuchTopic(topic);
    }
    consumer.subscribe(List.of(topic), this);
  }

  @Override
  public boolean print(long limit) {
    ConsumerRecords<byte[], byte[]> records = consumer.poll(WAIT);
    if (records.isEmpty()) {
      return false;
    }
    ahead = true;
    long stopCount = printer.count() + limit;
    for (TopicPartition partition : records.partitions()) {
      long endOffset = endOffsets.getOrDefault(partition, Long.MAX_VALUE);
      for (ConsumerRecord<byte[], byte[]> record : records.records(partition)) {
        if (printer.count() == stopCount || record.offset() >= endOffset) {
          consumer.seek(partition, record.offset());
          consumer.pause(List.of(partition));
          break;
        }
        var headers = List.of(record.headers().toArray());
        var content = Content.of(record.timestamp(), record.key(), record.value(), headers);
        printer.print(partition, record.offset(), content);
        printer.confirm();
      }
    }
    printer.flush();
    ahead = false;
    consumer.commitAsync();
    return true;
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    joined = true;
    if (range.untilEnd) {
      consumer.endOffsets(partitions).forEach(endOffsets::putIfAbsent);
    }
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    finish();
    joined = false;
  }

  @Override
  public void onPartitionsLost(Collection<TopicPartition> partitions) {
    joined = false;
  }

  @Override
  public boolean isReady() {
    return joined;
  }

  @Override
  public boolean isAtEnd() {
    return range.untilEnd
        && joined
        && consumer.assignment().stream()
            .allMatch(p -> consumer.position(p) >= endOffsets.getOrDefault(p, Long.MAX_VALUE));
  }

  @Override
  public void finish() {
    if (joined && !ahead) {
      consumer.commitSync();
    }
  }

  @Override
  public Set<Transport> transports() {
    return Set.copyOf(consumer.transports().values());
  }

  @Override
  public void close() {
    consumer.close();
  }
}
