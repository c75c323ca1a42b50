package io.penstock.cli.records;

import io.penstock.cli.connect.ConnectOptions;
import io.penstock.client.PenstockShareConsumer;
import io.penstock.client.Transport;
import io.penstock.operations.ClusterQueries;
import io.penstock.operations.CommandException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/** Works in a share group, and accepts a record only once it is written out. */
final class ShareSource implements RecordSource {
  private static final int POLL_RECORDS = 500;
  private static final Duration LOOK_INTERVAL = Duration.ofMillis(500);

  private final ConnectOptions connection;
  private final PenstockShareConsumer<byte[], byte[]> consumer;
  private final String topic;
  private final String group;
  private final Range range;
  private final RecordPrinter printer;

  /** For {@code --until-end}: the ends that the group has yet to reach. */
  private final Map<TopicPartition, Long> endOffsets = new HashMap<>();

  private long nextLookNs = System.nanoTime();

  /** Why an acceptance was not stored, so that its records will come again. */
  private @Nullable Exception failure;

  ShareSource(
      ConnectOptions connection,
      Map<String, Object> base,
      String topic,
      String group,
      Range range,
      RecordPrinter printer) {
    Map<String, Object> settings = new HashMap<>(base);
    settings.put(ConsumerConfig.GROUP_ID_CONFIG, group);
    settings.put(ConsumerConfig.SHARE_ACKNOWLEDGEMENT_MODE_CONFIG, "explicit");
    if (range.maxMessages != Long.MAX_VALUE) {
      // A record that is taken and not printed uses up one of its deliveries.
      settings.putIfAbsent(ConsumerConfig.SHARE_ACQUIRE_MODE_CONFIG, "record_limit");
      settings.putIfAbsent(
          ConsumerConfig.MAX_POLL_RECORDS_CONFIG, Math.clamp(range.maxMessages, 1, POLL_RECORDS));
    }
    var deserializer = new ByteArrayDeserializer();
    this.consumer = new PenstockShareConsumer<>(settings, deserializer, deserializer);
    this.connection = connection;
    this.topic = topic;
    this.group = group;
    this.range = range;
    this.printer = printer;
  }

  @Override
  public void start() throws Exception {
    connection.tell(
        admin -> {
          List<TopicPartition> all = ClusterQueries.partitions(ClusterQueries.topic(admin, topic));
          if (range.fromBeginning) {
            beginAtTheOldest(admin, all);
          }
          if (range.untilEnd) {
            endOffsets.putAll(ClusterQueries.offsets(admin, all, OffsetSpec.latest()));
          }
        });
    consumer.setAcknowledgementCommitCallback(
        (_, exception) -> failure = exception == null ? failure : exception);
    consumer.subscribe(List.of(topic));
  }

  @Override
  public boolean print(long limit) {
    ConsumerRecords<byte[], byte[]> records = consumer.poll(WAIT);
    long left = limit;
    for (ConsumerRecord<byte[], byte[]> record : records) {
      if (left-- > 0) {
        var headers = List.of(record.headers().toArray());
        var content = Content.of(record.timestamp(), record.key(), record.value(), headers);
        printer.print(new TopicPartition(topic, record.partition()), record.offset(), content);
        printer.confirm();
      }
    }
    printer.flush();
    left = limit;
    for (ConsumerRecord<byte[], byte[]> record : records) {
      consumer.acknowledge(record, left-- > 0 ? AcknowledgeType.ACCEPT : AcknowledgeType.RELEASE);
    }
    return !records.isEmpty();
  }

  /** It has a transport once it has been assigned a partition. */
  @Override
  public boolean isReady() {
    return !transports().isEmpty();
  }

  /**
   * A member has no position, so this asks how far its group has come. Later records that are dealt
   * meanwhile are printed too, since releasing them would use up their deliveries.
   */
  @Override
  public boolean isAtEnd() throws Exception {
    if (!range.untilEnd || System.nanoTime() - nextLookNs < 0) {
      return false;
    }
    commit();
    Map<TopicPartition, Long> starts =
        connection.ask(admin -> ClusterQueries.shareStarts(admin, group));
    endOffsets.entrySet().removeIf(end -> starts.getOrDefault(end.getKey(), -1L) >= end.getValue());
    nextLookNs = System.nanoTime() + LOOK_INTERVAL.toNanos();
    return endOffsets.isEmpty();
  }

  @Override
  public void finish() {
    commit();
    if (failure != null) {
      throw new CommandException(
          "some printed records could not be accepted, and may be delivered again: "
              + failure.getMessage(),
          failure);
    }
  }

  @Override
  public Set<Transport> transports() {
    return consumer.metrics().entrySet().stream()
        .filter(metric -> metric.getKey().name().equals("penstock-transport"))
        .flatMap(metric -> Stream.of(metric.getValue().metricValue().toString().split(",")))
        .filter(name -> !name.isEmpty())
        .map(name -> Transport.valueOf(name.toUpperCase(Locale.ROOT)))
        .collect(Collectors.toSet());
  }

  @Override
  public void close() {
    consumer.close();
  }

  private void commit() {
    consumer.commitSync().values().forEach(result -> result.ifPresent(error -> failure = error));
  }

  /** Where a share group begins is the broker's business, so this is a reset. */
  private void beginAtTheOldest(Admin admin, List<TopicPartition> all)
      throws ExecutionException, InterruptedException {
    try {
      List<TopicPartition> unread = unread(admin, all);
      if (!unread.isEmpty()) {
        var oldest = ClusterQueries.offsets(admin, unread, OffsetSpec.earliest());
        admin.alterShareGroupOffsets(group, oldest).all().get();
      }
    } catch (ExecutionException e) {
      // Another member may have done the same just now.
      if (!(e.getCause() instanceof GroupNotEmptyException) || !unread(admin, all).isEmpty()) {
        throw e;
      }
    }
  }

  private List<TopicPartition> unread(Admin admin, List<TopicPartition> all)
      throws ExecutionException, InterruptedException {
    Set<TopicPartition> begun = ClusterQueries.shareStarts(admin, group).keySet();
    return all.stream().filter(partition -> !begun.contains(partition)).toList();
  }
}
