package io.penstock.cli.records;

import static java.util.Objects.requireNonNull;

import io.penstock.client.PartitionReader;
import io.penstock.client.RecordHandler;
import io.penstock.client.RecordView;
import io.penstock.client.Transport;
import io.penstock.client.cluster.ClusterView;
import io.penstock.client.read.PartitionCursor;
import io.penstock.client.read.ReadEngine;
import io.penstock.client.runtime.ClientRuntime;
import io.penstock.client.runtime.PublicTypes;
import io.penstock.operations.CommandException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** Reads partitions with no group, over one link for each broker, and without copying records. */
final class TopicSource implements RecordSource {
  private static final int MAX_POLL_RECORDS = 256;
  private static final int POLL_BYTES = 4 << 20;
  private static final long TOPIC_CHECK_NS = TimeUnit.SECONDS.toNanos(5);

  private final ClientRuntime runtime;
  private final ReadEngine engine;
  private final String topic;
  private final Range range;
  private final RecordPrinter printer;
  private final List<Reading> readings = new ArrayList<>();
  private final Map<PartitionCursor, Reading> byCursor = new HashMap<>();
  private final Set<Transport> transports = EnumSet.noneOf(Transport.class);
  private int unfinished;
  private long checkedNs = System.nanoTime();

  TopicSource(Map<String, Object> settings, String topic, Range range, RecordPrinter printer) {
    this.runtime = new ClientRuntime(settings);
    this.engine = runtime.newReadEngine();
    this.topic = topic;
    this.range = range;
    this.printer = printer;
  }

  @Override
  public void start() {
    int count = awaitPartitionCount();
    List<Integer> wanted =
        range.partitions.isEmpty() ? IntStream.range(0, count).boxed().toList() : range.partitions;
    for (int partition : new TreeSet<>(wanted)) {
      if (partition < 0 || partition >= count) {
        throw new CommandException(
            "topic %s has no partition %d; give 0 to %d".formatted(topic, partition, count - 1));
      }
      add(partition).cursor.pause(true);
    }
    long[] ends = seekAll(PartitionReader.LATEST);
    if (range.offset != null) {
      seekAllToOffset(range.offset, ends);
    } else if (range.time != null) {
      seekAll(range.time.toEpochMilli());
    } else if (range.fromBeginning) {
      seekAll(PartitionReader.EARLIEST);
    }
    for (int i = 0; i < ends.length; i++) {
      Reading reading = readings.get(i);
      reading.endOffset = range.untilEnd ? ends[i] : Long.MAX_VALUE;
      reading.cursor.pause(false);
      reading.pauseAtEnd();
    }
  }

  @Override
  public boolean print(long limit) {
    engine.service();
    long before = printer.count();
    for (int left = engine.readyCount(); left > 0 && printer.count() - before < limit; left--) {
      requireNonNull(byCursor.get(engine.firstReady())).poll(limit - (printer.count() - before));
      engine.passTurn();
    }
    followNewPartitions();
    if (printer.count() > before) {
      return true;
    }
    printer.flush();
    engine.await(WAIT.toNanos());
    return false;
  }

  @Override
  public boolean isReady() {
    return true;
  }

  @Override
  public boolean isAtEnd() {
    return unfinished == 0;
  }

  @Override
  public void finish() {
    // With no group, there is nothing to commit.
  }

  @Override
  public Set<Transport> transports() {
    return transports;
  }

  @Override
  public void close() {
    try (runtime) {
      engine.close();
    }
  }

  private int awaitPartitionCount() {
    runtime.metadata().watch(topic);
    ClusterView view =
        runtime
            .metadata()
            .await(
                v -> v.partitionCount(topic) > 0 || v.isMissing(topic) || v.refusal(topic) != null,
                runtime.settings().apiTimeoutMs());
    if (view == null) {
      throw new TimeoutException("No broker answered." + runtime.metadata().diagnosis());
    }
    KafkaException refusal = view.refusal(topic);
    if (refusal != null) {
      throw refusal;
    }
    if (view.isMissing(topic)) {
      throw RecordSource.noSuchTopic(topic);
    }
    return view.partitionCount(topic);
  }

  private Reading add(int partition) {
    Reading reading = new Reading(engine.assign(new TopicPartition(topic, partition)));
    readings.add(reading);
    byCursor.put(reading.cursor, reading);
    unfinished++;
    return reading;
  }

  private void followNewPartitions() {
    if (range.untilEnd || !range.partitions.isEmpty()) {
      return;
    }
    while (readings.size() < runtime.metadata().view().partitionCount(topic)) {
      add(readings.size()).cursor.seekToTime(PartitionReader.EARLIEST);
    }
    if (System.nanoTime() - checkedNs > TOPIC_CHECK_NS) {
      checkedNs = System.nanoTime();
      runtime.metadata().refresh();
    }
  }

  private void seekAllToOffset(long offset, long[] ends) {
    long[] starts = seekAll(PartitionReader.EARLIEST);
    for (int i = 0; i < ends.length; i++) {
      PartitionCursor cursor = readings.get(i).cursor;
      if (offset < starts[i] || offset > ends[i]) {
        throw new CommandException(
            "%s has no offset %d; give %d to %d, or choose another --partition"
                .formatted(cursor.partition(), offset, starts[i], ends[i]));
      }
      cursor.seek(offset, -1);
    }
  }

  /** Moves every cursor to a time, or to an end of its log, and returns their offsets. */
  private long[] seekAll(long timestampMs) {
    readings.forEach(reading -> reading.cursor.seekToTime(timestampMs));
    long deadlineNs =
        System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(runtime.settings().apiTimeoutMs());
    engine.service();
    for (Reading reading : readings) {
      while (reading.cursor.position() < 0) {
        KafkaException failure = reading.cursor.failure();
        if (failure != null) {
          throw failure;
        }
        if (System.nanoTime() - deadlineNs > 0) {
          throw new TimeoutException("No leader answered for " + reading.cursor.partition());
        }
        engine.await(WAIT.toNanos());
        engine.service();
      }
    }
    return readings.stream().mapToLong(reading -> reading.cursor.position()).toArray();
  }

  private final class Reading implements RecordHandler {
    private final PartitionCursor cursor;
    private long endOffset = Long.MAX_VALUE;

    /** A poll's lines are held in memory, so large records are taken few at a time. */
    private int pollRecords = 1;

    Reading(PartitionCursor cursor) {
      this.cursor = cursor;
    }

    void poll(long limit) {
      if (cursor.isPaused()) {
        return;
      }
      int records = cursor.poll(this, (int) Math.min(limit, pollRecords));
      if (records > 0) {
        int bytesEach = 1 + printer.confirm() / records;
        pollRecords = Math.clamp(POLL_BYTES / bytesEach, 1, MAX_POLL_RECORDS);
        cursor.transport().map(PublicTypes::transport).ifPresent(transports::add);
      }
      pauseAtEnd();
    }

    void pauseAtEnd() {
      if (cursor.position() >= endOffset) {
        cursor.pause(true);
        unfinished--;
      }
    }

    @Override
    public void onRecord(RecordView record) {
      if (record.offset() < endOffset) {
        printer.print(cursor.partition(), record);
      }
    }
  }
}
