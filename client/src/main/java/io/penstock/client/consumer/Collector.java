package io.penstock.client.consumer;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.penstock.client.RecordHandler;
import io.penstock.client.RecordView;
import io.penstock.client.read.PartitionCursor;
import io.penstock.client.read.ReadEngine;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Gathers the records of one poll, giving the partitions that have any their turns. */
final class Collector<K, V> implements RecordHandler {
  /** kafka-clients 3.9 has no {@code nextOffsets}, nor the constructor that takes them. */
  private static final boolean HAS_NEXT_OFFSETS =
      Arrays.stream(ConsumerRecords.class.getConstructors())
          .anyMatch(constructor -> constructor.getParameterCount() == 2);

  /** While every poll is full the links can wait this long; on rdma each look is a round trip. */
  private static final long SERVICE_INTERVAL_NS = MICROSECONDS.toNanos(100);

  private final ReadEngine engine;
  private final Assignment assignment;
  private final Decoder<K, V> decoder;
  private final FetchMetrics metrics;
  private final int maxRecords;
  private final PollAllowance allowance;

  /** Whether the partition whose turn it is has had it, and has only a batch to finish. */
  private boolean overtime;

  private boolean wasFull;
  private long servicedNs;

  // The partition being read, and what it has given.
  private TopicPartition name = new TopicPartition("", 0);
  private List<ConsumerRecord<K, V>> records = List.of();
  private int expectedRecords;

  Collector(
      ReadEngine engine,
      Assignment assignment,
      Decoder<K, V> decoder,
      FetchMetrics metrics,
      int maxRecords,
      PollAllowance allowance) {
    this.engine = engine;
    this.assignment = assignment;
    this.decoder = decoder;
    this.metrics = metrics;
    this.maxRecords = maxRecords;
    this.allowance = allowance;
    engine.preferHeap();
  }

  /** What can be read without waiting, or null. */
  @Nullable ConsumerRecords<K, V> collect(long nowNs) {
    if (wasFull && nowNs - servicedNs < SERVICE_INTERVAL_NS) {
      ConsumerRecords<K, V> buffered = gather(nowNs);
      if (buffered != null) {
        return buffered;
      }
    }
    servicedNs = nowNs;
    engine.service();
    return gather(nowNs);
  }

  private @Nullable ConsumerRecords<K, V> gather(long nowNs) {
    Map<TopicPartition, List<ConsumerRecord<K, V>>> gathered = null;
    int count = 0;
    allowance.startPoll();
    boolean keepsTurn = false;
    for (int left = engine.readyCount(); left > 0 && count < maxRecords && !keepsTurn; left--) {
      PartitionCursor cursor = engine.firstReady();
      AssignedPartition partition = assignment.get(cursor.partition());
      allowance.startTurn(overtime);
      long start = partition.beginTurn();
      boolean failed = !read(partition, gathered != null, count);
      metrics.onTurn(partition, records.size(), nowNs);
      boolean served = !records.isEmpty();
      // Passing markers or empty batches counts too: the application commits by the next offsets.
      if (served || (start >= 0 && cursor.position() > start)) {
        gathered = gathered == null ? new HashMap<>() : gathered;
        gathered.put(name, records);
        count += records.size();
        expectedRecords = records.size();
        records = List.of();
      }
      // Were the turn to pass in the middle of a batch, its bytes would leave the processor's
      // cache, and every partition could come to hold a large one.
      boolean unfinished = count == maxRecords ? cursor.isInBatch() : cursor.holdsLargeBatch();
      overtime = unfinished && served;
      // A partition that failed keeps its turn, so the next poll meets the failure first.
      keepsTurn = failed || unfinished || (allowance.isFull() && !served);
      if (!keepsTurn) {
        engine.passTurn();
      }
    }
    wasFull = count == maxRecords;
    if (gathered == null) {
      return null;
    }
    metrics.onGathered(nowNs);
    return toRecords(gathered);
  }

  /** False after a failure that has to wait: positions have moved past records not yet returned. */
  private boolean read(AssignedPartition partition, boolean hasMoved, int gathered) {
    PartitionCursor cursor = partition.cursor();
    name = partition.name();
    try {
      if (!cursor.isPaused()) {
        cursor.poll(this, maxRecords - gathered, allowance);
      }
    } catch (RuntimeException e) {
      if (hasMoved || !records.isEmpty()) {
        return false;
      } else if (!partition.recover(e)) {
        partition.retry();
        throw e;
      }
    } catch (Throwable e) { // An error, or a checked exception from Kotlin or Scala.
      if (hasMoved || !records.isEmpty()) {
        return false;
      }
      throw e;
    }
    return true;
  }

  @Override
  public void onRecord(RecordView view) {
    ConsumerRecord<K, V> record = decoder.decode(name, view);
    if (records.isEmpty()) {
      // A list made ahead could grow old between polls, and then keep its records from dying young.
      records = new ArrayList<>(expectedRecords);
    }
    records.add(record);
  }

  @SuppressWarnings("removal") // The only constructor of kafka-clients 3.9.
  private ConsumerRecords<K, V> toRecords(Map<TopicPartition, List<ConsumerRecord<K, V>>> all) {
    Map<TopicPartition, OffsetAndMetadata> next = new HashMap<>(2 * all.size());
    for (TopicPartition partition : all.keySet()) {
      next.put(partition, assignment.get(partition).position());
    }
    all.values().removeIf(List::isEmpty);
    return HAS_NEXT_OFFSETS ? new ConsumerRecords<>(all, next) : new ConsumerRecords<>(all);
  }
}
